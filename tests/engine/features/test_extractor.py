import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
import timm
from safetensors.numpy import save_file
from safetensors.torch import save_model

from fsosr import Cancelled, UserError
from fsosr.features.backbones import PRESETS
from fsosr.features.extractor import Extractor, extract_files
from fsosr.features.weights import find_weights
from fsosr.progress import silent


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("FSGUI_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def local_model(tmp_path):
    save_model(timm.create_model("test_resnet"), str(tmp_path / "model.safetensors"))
    (tmp_path / "config.json").write_text(json.dumps({"architecture": "test_resnet"}))
    return tmp_path


def test_each_backbone_has_its_own_kind():
    assert len({Extractor(name, "cpu").space for name in [*PRESETS, "resnet18", "resnet50"]}) == 5
    assert Extractor(device="cpu").description == "DINOv2-S, CPU, int8"


def test_local_weights_are_known_by_content_not_by_place(local_model, tmp_path_factory):
    kind = Extractor(str(local_model), "cpu").space
    moved = shutil.copytree(local_model, tmp_path_factory.mktemp("elsewhere") / "model")
    assert Extractor(str(moved / "model.safetensors"), "cpu").space == kind
    save_model(timm.create_model("test_resnet"), str(moved / "model.safetensors"))
    assert Extractor(str(moved), "cpu").space != kind


def test_a_copy_of_the_default_weights_needs_no_config():
    weights = find_weights(PRESETS["balanced"], silent)
    assert Extractor(str(weights), "cpu").description == "DINOv2-S, CPU, int8"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("resnet19", "no backbone"),
        ("resnet18.no_such_tag", "no backbone"),
        ("hf-hub:someone/model", "no backbone"),
        ("absent.safetensors", "no weights at"),
        ("pickle.pth", "not a whole safetensors file"),
        ("bare.safetensors", "config.json"),
    ],
)
def test_a_wrong_backbone_is_refused(name, message, models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pickle.pth").write_bytes(b"PK\3\4 as torch.save writes")
    save_file({"weight": np.zeros(3)}, "bare.safetensors")
    with pytest.raises(UserError, match=message):
        Extractor(name, "cpu").prepare()


def test_a_wrong_device_is_refused():
    with pytest.raises(UserError, match="no device"):
        Extractor(device="tpu")


def test_a_conversion_recovers_from_a_cancel_and_from_a_damaged_file(local_model, models, drawn):
    extractor = Extractor(str(local_model), "cpu")
    others = set(psutil.Process().children())

    def cancel_once_started(progress):
        if set(psutil.Process().children()) - others:
            raise Cancelled

    with pytest.raises(Cancelled):
        extractor.prepare(cancel_once_started)
    assert set(psutil.Process().children()) <= others
    assert {path.suffix for path in models.iterdir()} <= {".lock"}

    (models / f"{extractor.space.key}.onnx").write_bytes(b"damaged")
    features = extract_files(sorted(drawn.images.glob("*.jpg"))[:2], extractor, patches=True)
    assert (features.tokens.shape, features.patches.shape) == ((2, 1, 2, 96), (2, 5, 5, 96))
    assert not np.array_equal(*features.tokens)


ABANDON = """
import os, sys, psutil
from fsosr.features.extractor import Extractor

def die_once_started(progress):
    if children := psutil.Process().children():
        print(children[0].pid, flush=True)
        os._exit(0)

Extractor(sys.argv[1], "cpu").prepare(die_once_started)
"""


def test_a_conversion_ends_with_the_program_that_wanted_it(local_model, models):
    pid = int(subprocess.check_output([sys.executable, "-c", ABANDON, local_model]))
    with suppress(psutil.NoSuchProcess):
        orphan = psutil.Process(pid)
        while orphan.is_running() and orphan.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    assert not list(models.rglob("*.onnx"))
