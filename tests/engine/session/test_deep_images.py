"""Images of more than eight bits share a range in a session, so that brightness can tell classes apart."""

import io
import shutil
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from fsosr import Session
from fsosr.features.cache import Cache
from fsosr.images.decode import open_image
from fsosr.images.ranges import Scale

DIM, BRIGHT = 300, 3500


def write(folder, level, seeds, ending="tif"):
    """Blotches of up to that level. With the same seed, two levels differ in nothing else."""
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        blotches = np.random.default_rng(seed).integers(0, 6, (8, 8)).repeat(8, 0).repeat(8, 1)
        samples, path = (blotches * (level // 5)).astype(np.uint16), folder / f"{level}-{seed}.{ending}"
        if ending == "png":
            path.write_bytes(imagecodecs.png_encode(samples))
        else:
            tifffile.imwrite(path, samples)
    return folder


def brightest(picture):
    return np.asarray(picture).max()


@pytest.fixture
def wells(tmp_path):
    """The dim examples come first, so the bright ones change the range."""
    with Session.open(tmp_path / "wells.fsgui", create=True) as session:
        session.settings.set_job("images")
        session.add_examples("dim", write(tmp_path / "dim", DIM, range(3)))
        session.settle()
        session.add_examples("bright", write(tmp_path / "bright", BRIGHT, range(3)))
        session.settle()
        yield session


def test_classes_that_differ_only_in_brightness_are_told_apart(wells, tmp_path):
    write(tmp_path / "plate", DIM, range(3, 6), "png")
    wells.scan(write(tmp_path / "plate", BRIGHT, range(3, 6)))
    results = wells.results(tmp_path / "plate")
    assert [each.best_class for each in results] == ["dim"] * 3 + ["bright"] * 3
    assert {each.ranges for each in wells.results()} == {((0, 4095),)}
    assert sorted(each.label for each in wells.results() if not each.scanned) == ["bright"] * 3 + ["dim"] * 3


def test_thumbnails_exports_and_a_colleague_s_session_have_the_same_range(wells, tmp_path):
    cache = Cache(tmp_path / "wells.fsgui-cache")
    thumbnails = [Image.open(io.BytesIO(cache.thumbnail(key))) for key in wells.files().digest]
    assert [brightest(each) > 100 for each in thumbnails] == [False] * 3 + [True] * 3
    wells.export(tmp_path / "out", "folders")
    assert {brightest(Image.open(path)) for path in (tmp_path / "out").rglob("*.png")} == {19, 218}
    wells.share(list((tmp_path / "dim").iterdir()), tmp_path / "shared")
    with Session.open(tmp_path / "shared" / "shared.fsgui") as shared:
        assert {each.ranges for each in shared.results()} == {((0, 4095),)}


def test_a_frozen_verdict_does_not_depend_on_the_batch(wells, tmp_path):
    wells.settings.freeze()
    wells.scan(write(tmp_path / "alone", DIM, [7]))
    [alone] = wells.results(tmp_path / "alone")
    shutil.copytree(tmp_path / "alone", tmp_path / "mixed")
    wells.scan(write(tmp_path / "mixed", 60000, range(4)))
    mixed = wells.results(tmp_path / "mixed")[0]
    assert (mixed.ranges, mixed.confidence) == (alone.ranges, alone.confidence)


def test_a_microscope_s_channels_each_share_a_range(tmp_path):
    (tmp_path / "plate").mkdir()
    ramp = np.linspace(0, 1, 64 * 64).reshape(64, 64)
    for name, levels in [("marked", (4000, 1000)), ("plain", (4000, 100))]:
        samples = np.multiply.outer(levels, ramp).astype(np.uint16)
        tifffile.imwrite(tmp_path / "plate" / f"{name}.tif", samples, imagej=True, metadata={"axes": "CYX"})
    with Session.open(tmp_path / "plate.fsgui", create=True) as session:
        session.scan(tmp_path / "plate")
        pictures = [open_image(each.path, ranges=each.ranges) for each in session.results()]
    assert [np.asarray(each).max(axis=(0, 1)).tolist() for each in pictures] == [[249, 249, 0], [249, 25, 0]]


def test_an_overexposed_frame_does_not_darken_the_others_but_a_brighter_batch_widens_the_range():
    scale = Scale().extended([((100, 900),)] * 60 + [((200, 65535),)])
    assert scale.ranges == ((0, 1023),)
    assert scale.extended([((100, 1100),)]).ranges == scale.ranges
    assert scale.extended([((100, 16000),)] * 20).ranges == ((0, 16383),)


def test_the_close_look_reads_them_in_the_shared_range(wells, tmp_path):
    wells.subjects.set_background("dim")
    wells.subjects.set_look("close")
    wells.scan(write(tmp_path / "plate", BRIGHT, [9]))
    [result] = wells.results(tmp_path / "plate")
    assert (result.best_class, result.box is not None) == ("bright", True)


def test_a_session_of_an_earlier_release_goes_on_scaling_each_on_its_own(tmp_path):
    file = shutil.copy(Path(__file__).with_name("format-1") / "prototype.fsgui", tmp_path)
    with Session.open(file) as session:
        session.library.scan(write(tmp_path / "plate", DIM, [0]))
        assert [each.ranges for each in session.results(tmp_path / "plate")] == [()]
