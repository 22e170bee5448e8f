"""What a CPU can show of the GPU's code."""

import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode

from fsosr import Session, UserError
from fsosr.arrays import unit
from fsosr.features.backbones import PRESETS
from fsosr.features.branches import BranchedNetwork
from fsosr.features.devices import gpu_trouble
from fsosr.features.extractor import Extractor, extract_files
from fsosr.features.feature_maps import FeatureMaps
from fsosr.features.gpu import GpuRuntime
from fsosr.features.network import Network, load_network
from fsosr.features.tuning import update_shape
from fsosr.features.weights import find_weights
from fsosr.progress import silent
from tests.gpus import Gpu

PIXELS = np.random.default_rng(0).integers(0, 256, (7, 8, 8, 3), np.uint8)


@pytest.fixture
def gpu(monkeypatch):
    earlier = set(threading.enumerate())
    yield Gpu(monkeypatch)
    # Work that fails does not wait for its other readers, and they would go on to use the next test's GPU.
    for thread in set(threading.enumerate()) - earlier:
        if thread.name.startswith("fsosr-reader"):
            thread.join()


def test_auto_takes_a_gpu_that_works(gpu):
    assert Extractor().description == "DINOv2-S, CUDA, float16"
    assert gpu_trouble() == ""


def test_the_environment_can_say_what_auto_stands_for(gpu, monkeypatch):
    monkeypatch.setenv("FSGUI_DEVICE", "cpu")
    assert (Extractor().device, Extractor(device="cuda").device) == ("cpu", "cuda")


def test_auto_passes_over_a_gpu_that_cannot_calculate_and_says_why_once(gpu, caplog):
    gpu.lasts = 0
    assert {Extractor().description, Extractor().description} == {"DINOv2-S, CPU, int8"}
    reason = "The GPU cannot be used (CUDA error: unspecified launch failure), so the CPU does the work."
    assert caplog.messages == [gpu_trouble()] == [reason]


def test_a_gpu_that_was_asked_for_is_refused_if_it_cannot_calculate(gpu):
    gpu.lasts = 0
    with pytest.raises(UserError, match=r"launch failure.*--device auto or cpu"):
        Extractor(device="cuda")


def test_a_gpu_that_was_asked_for_stops_the_work_if_it_fails_later(gpu, job):
    extractor, gpu.lasts = Extractor(device="cuda"), 1
    with pytest.raises(UserError, match=r"GPU failed.*--device auto or cpu"):
        extract_files(job.of("fish") * 5, extractor)


def test_the_detectors_maps_are_those_of_the_cpu_and_outlast_a_failing_gpu(gpu):
    crops = list(np.random.default_rng(0).integers(0, 256, (3, 32, 48, 3), np.uint8))
    maps, on_cpu = FeatureMaps("auto"), np.stack(list(map(FeatureMaps("cpu"), crops)))
    assert maps.batch > len(crops)
    assert np.allclose(maps.of_many(crops), on_cpu, atol=1e-3)
    assert gpu.images == len(crops)
    gpu.lasts = 0
    assert np.allclose(maps.of_many(crops), on_cpu, atol=1e-3)
    assert "The GPU failed" in gpu_trouble()


def test_two_networks_never_use_the_gpu_at_once(gpu):
    running, seen = [], []

    class Watched(Cramped):
        def forward(self, pictures):
            running.append(self)
            time.sleep(0.01)
            seen.append(len(running))
            running.pop()
            return super().forward(pictures)

    runtimes = [GpuRuntime(lambda: Network(Watched()), "cuda") for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda runtime: runtime.embed(PIXELS, False), runtimes * 4))
    assert seen == [1] * 8


def test_the_features_after_a_failure_are_those_of_half_precision(gpu, job):
    extractor, paths = Extractor(), job.of("fish")[:1]
    half = extract_files(paths, extractor, patches=True)
    gpu.lasts = 1
    full = extract_files(paths, pickle.loads(pickle.dumps(extractor)), patches=True)
    assert (gpu.images, extractor.description) == (1, "DINOv2-S, CPU, float16")
    for one, other in ((half.tokens, full.tokens), (half.patches, full.patches)):
        assert not np.array_equal(one, other)
        assert (unit(one) * unit(other)).sum(axis=-1).min() > 0.999


def test_a_scan_outlasts_its_gpu_and_reads_nothing_twice(gpu, job):
    for path in sorted(job.photos.iterdir())[6:]:
        path.unlink()
    for path in sorted(job.support.glob("*/*"))[1::3]:
        path.unlink()
    gpu.lasts = 7
    with job.start() as session:
        results, snapshot = session.results(job.photos), session.snapshot()
    assert 7 <= gpu.images < 12
    assert [bool(result.best_class) for result in results] == [True] * 6
    assert (snapshot.runtime, snapshot.behind) == ("DINOv2-S, CPU, float16", 0)
    assert "launch failure" in snapshot.gpu_trouble
    with Session.open(job.file) as session:
        stages = []
        session.settle(lambda progress: stages.append(progress.stage))
    assert "Reading images" not in stages


class Cramped(torch.nn.Module):
    """An encoder that multiplies by `gain`, and has room for only so many images in half precision."""

    size = 8

    def __init__(self, room=7, gain=1.0):
        super().__init__()
        self.room, self.gain = room, gain

    def forward(self, pictures):
        if len(pictures) > self.room and torch.is_autocast_enabled("cpu"):
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 MiB.")
        pictures = pictures @ (self.gain * torch.eye(8)) / self.gain
        return pictures[:, :, :2], pictures


@pytest.mark.parametrize(
    ("encoder", "trouble"),
    [
        (Cramped(room=2), ""),
        (Cramped(room=0), "CUDA out of memory"),
        (Cramped(gain=1e6), "the backbone overflows in half precision"),
    ],
)
def test_a_batch_is_split_or_else_left_to_the_cpu(gpu, encoder, trouble):
    features = GpuRuntime(lambda: Network(encoder), "cuda").embed(PIXELS, True)
    assert features.tokens.dtype == np.float16
    assert np.allclose(features.patches, np.moveaxis(PIXELS, -1, 1) / 255, atol=1e-3)
    assert gpu_trouble().partition("(")[2].partition(")")[0] == trouble


@pytest.mark.parametrize("tuned", [False, True])
def test_no_tensor_of_the_backbone_is_left_behind_on_the_cpu(tuned):
    network = load_network(PRESETS["fast"], find_weights(PRESETS["fast"], silent))
    if tuned:
        network = BranchedNetwork(network, np.zeros(update_shape(384), np.float32))
    network.to("meta")
    # Fake tensors refuse to mix devices, as a GPU's do.
    with FakeTensorMode(allow_non_fake_inputs=True), torch.no_grad():
        outputs = network(torch.zeros(2, 112, 112, 3, dtype=torch.uint8, device="meta"))
    assert {output.device.type for output in outputs} == {"meta"}
