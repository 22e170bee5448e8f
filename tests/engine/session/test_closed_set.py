"""A session in which every class has examples."""

import csv
import json

import numpy as np
import onnxruntime
import pytest
from click.testing import CliRunner
from PIL import Image

from fsgui.__main__ import cli
from fsosr.results import Status
from fsosr.session.recognising import flagged_answers
from tests.engine.cards import FRAMES, VISITS


def flagged(session):
    return [result.path for result in session.results() if result.status == "unknown"]


def test_nothing_is_flagged_until_it_is_undone(session, job):
    before = flagged(session)
    assert set(before) & set(job.of("snail"))
    session.settings.set_closed_set()
    assert (flagged(session), session.snapshot().closed_set) == ([], True)
    assert min(result.confidence for result in session.results()) >= 1 / 3
    session.undo()
    assert (flagged(session), session.snapshot().closed_set) == (before, False)


def test_nothing_is_flagged_by_a_frozen_scan_or_the_onnx_file(job, strange_batch, tmp_path):
    def scan(*arguments):
        arguments = ["scan", *arguments, "--session", job.file, "--out", tmp_path / "out.csv"]
        assert CliRunner().invoke(cli, list(map(str, arguments))).exit_code == 0
        with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    assert {row["status"] for row in scan(job.photos, "--support", job.support, "--closed-set")} == {
        "suggested"
    }
    rows = scan(strange_batch, "--frozen")
    assert {row["status"] for row in rows} == {"suggested"}
    CliRunner().invoke(cli, ["export", str(job.file), str(tmp_path / "closed.onnx"), "--format", "onnx"])
    model = onnxruntime.InferenceSession(tmp_path / "closed.onnx")
    about = {name: json.loads(text) for name, text in model.get_modelmeta().custom_metadata_map.items()}
    for row in rows[:4]:
        chances, unknown = model.run(None, {"image": np.asarray(Image.open(strange_batch / row["path"]))})
        assert (about["classes"][chances.argmax()], unknown <= about["threshold"]) == (row["label"], True)
    assert "unknown" in {row["status"] for row in scan(job.photos, "--open-set")}


def test_what_is_not_safely_background_gets_another_class(card_session, card):
    frames = sorted(card.photos.rglob("*.JPG"))
    empty = [frame for number, frame in enumerate(frames) if not VISITS[number // FRAMES]]
    card_session.confirm(empty[:FRAMES], "empty")
    card_session.subjects.set_missed_share(0)
    assert set(flagged(card_session)) & set(empty[FRAMES:])
    card_session.settings.set_closed_set()
    results = [result for result in card_session.results() if result.path in empty[FRAMES:]]
    assert {(result.status, result.is_background) for result in results} == {("suggested", False)}
    assert max(result.confidence for result in results) < 0.5


def test_no_negative_is_mined_from_the_folder(session):
    session.settings.use_method("pmal")
    session.settings.set_closed_set()
    assert session.retraining.retrain().mined == []


@pytest.mark.parametrize("last", ["known", "rejected", "new"])
def test_the_switch_is_suggested_once_flagged_images_keep_being_known(session, job, monkeypatch, last):
    monkeypatch.setattr(flagged_answers, "_IN_A_ROW", 4)
    session.settings.set_threshold(0)
    for path in job.of("fir")[4:]:
        assert not session.snapshot().seems_closed
        session.confirm([path], "fir")
    assert session.snapshot().seems_closed
    if last == "rejected":
        session.reject(job.of("snail")[:1])
    else:
        session.confirm(job.of("snail")[:1], "fir" if last == "known" else "snail")
    snapshot = session.snapshot()
    assert (snapshot.seems_closed, snapshot.has(Status.UNKNOWN).any()) == (last == "known", True)
