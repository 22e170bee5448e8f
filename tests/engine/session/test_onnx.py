"""The recogniser as an ONNX file, against a frozen scan."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image

from fsosr.errors import UserError
from fsosr.images.region import Region
from fsosr.onnx_export import graph
from fsosr.session import recogniser_export
from tests.engine.cards import FRAMES, VISITS

MANUAL = Path(__file__).parents[3] / "docs" / "onnx.md"
WITHOUT_US = "import sys; sys.modules.update(dict.fromkeys(['fsosr', 'fsgui', 'torch', 'onnx']))\n"


def run_the_manual(folder, paths):
    [program] = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    command = [sys.executable, "-c", WITHOUT_US + program, *paths]
    lines = subprocess.run(
        command, cwd=folder, check=True, capture_output=True, text=True
    ).stdout.splitlines()
    return [line.removeprefix(f"{path} ") for path, line in zip(paths, lines, strict=True)]


def load(path):
    model = onnxruntime.InferenceSession(path)
    return model, {name: json.loads(text) for name, text in model.get_modelmeta().custom_metadata_map.items()}


def test_the_manual_s_lines_give_a_scan_s_labels_with_the_tuned_backbone(session, job, tuned, tmp_path):
    session.library.set_region(job.photos, Region(0.05, 0, 0.9, 0.95))
    session.retraining.adopt(tuned)
    session.classes.rename("fir", 'a "fir"')
    report = session.export(tmp_path / "recogniser.onnx", "onnx")
    assert str(report).endswith(
        "with 3 classes and the tuned backbone. It gave a scan's verdict on 41 of 41 images."
    )
    results = session.results(job.photos)
    expected = [result.label or "unknown" for result in results]
    assert set(expected) == {'a "fir"', "fish", "flower", "unknown"}
    assert run_the_manual(tmp_path, [job.photos / result.path for result in results]) == expected


def test_the_close_look_and_the_background_class_go_into_the_file(card_session, card, tmp_path, monkeypatch):
    monkeypatch.setattr(recogniser_export, "_CHECKED_CLOSELY", 2)
    session, frames, singles = card_session, sorted(card.photos.rglob("*.JPG")), tmp_path / "singles"
    session.confirm([frame for number, frame in enumerate(frames) if not VISITS[number // FRAMES]], "empty")
    session.settings.set_threshold(0.999)
    assert "each image alone" in str(session.export(tmp_path / "recogniser.onnx", "onnx"))
    singles.mkdir()
    # Without their times and in sizes of their own, they are in no event.
    for number in (0, 4, 6, 10, 13):
        Image.open(frames[number]).resize((300 + 40 * number, 230)).save(singles / f"{number}.png")
    session.hold()
    session.scan(singles)
    results = session.results(singles)
    expected = [result.label or "unknown" for result in results]
    assert "empty" in expected
    assert set(expected) - {"empty", "unknown"}
    model, about = load(tmp_path / "recogniser.onnx")
    for result, label in zip(results, expected, strict=True):
        chances, unknown = model.run(None, {"image": np.asarray(Image.open(singles / result.path))})
        assert label == ("unknown" if unknown > about["threshold"] else about["classes"][chances.argmax()])
        if label not in ("empty", "unknown"):
            assert (chances.max(), unknown) == pytest.approx(
                (result.confidence, result.unknown_score), abs=2e-3
            )


def test_nothing_is_written_unless_the_file_passes_its_check(session, job, tmp_path, monkeypatch):
    monkeypatch.setattr(recogniser_export, "_CHECKED", 6)
    monkeypatch.setattr(graph, "reduced", lambda image, _: image // 8)
    with pytest.raises(UserError, match="failed its check"):
        session.export(tmp_path / "recogniser.onnx", "onnx")
    session.settings.freeze()
    shutil.rmtree(job.photos)
    shutil.rmtree(job.support)
    with pytest.raises(UserError, match="none of the session's images is at hand"):
        session.export(tmp_path / "recogniser.onnx", "onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["job"]


def test_what_cannot_be_exported_says_so(session, tmp_path):
    with pytest.raises(UserError, match="exported whole"):
        session.export(tmp_path / "recogniser.onnx", "onnx", classes=["fir"])
    session.settings.use_method("pmal")
    with pytest.raises(UserError, match="pmal cannot be exported as ONNX; switch to auto"):
        session.export(tmp_path / "recogniser.onnx", "onnx")
