import io
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fsosr.arrays import unit
from fsosr.features.cache import Cache, feature_key
from fsosr.features.extractor import Extractor, extract_files
from fsosr.features.reading import Extraction, FileParts, read_images
from fsosr.features.workers import Placement, in_order
from fsosr.images.decode import Source, UnreadableImage
from fsosr.images.region import Region


@pytest.fixture(scope="module")
def extractor():
    return Extractor(device="cpu")


@pytest.fixture
def paths(drawn):
    return sorted(drawn.images.glob("*.jpg"))[:6]


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


def read(paths, extractor, cache, region=None, patches=False):
    files = [FileParts(path, (region,)) for path in paths]
    return [
        reading for batch in read_images(files, [Extraction(extractor, patches)], cache) for reading in batch
    ]


def test_good_and_bad_files_come_back_in_order(paths, extractor, cache, tmp_path):
    (tmp_path / "empty.jpg").touch()
    given = [paths[0], tmp_path / "empty.jpg", tmp_path / "gone.jpg", *paths]
    readings = read(given, extractor, cache)
    assert [reading.path for reading in readings] == given
    assert [bool(reading.error) for reading in readings] == [False, True, True, *[False] * 6]
    assert readings[0] == readings[3]
    assert readings[0].size == paths[0].stat().st_size
    assert cache.keys(extractor.space) == {reading.digest for reading in readings[3:]}
    assert cache.keys(extractor.space, patches=True) == set()
    assert max(Image.open(io.BytesIO(cache.thumbnail(readings[0].digest))).size) <= 160
    with pytest.raises(UnreadableImage, match=r"empty\.jpg"):
        extract_files(given[:2], extractor)


def test_features_do_not_depend_on_the_other_images(paths, extractor, cache):
    digests = [reading.digest for reading in read(paths, extractor, cache, patches=True)]
    together = cache.features(extractor.space, digests, patches=True)
    alone = extract_files(paths[2:3], extractor, patches=True)
    assert (alone.tokens.shape, alone.patches.shape) == ((1, 3, 2, 384), (1, 11, 11, 384))
    assert np.array_equal(together.tokens[2:3], alone.tokens)
    assert np.array_equal(together.patches[2:3], alone.patches)


def test_a_file_is_decoded_once_for_all_its_parts_and_spaces(paths, extractor, cache, monkeypatch):
    decoded, decode = [], Source.decode
    monkeypatch.setattr(Source, "decode", lambda *arguments: decoded.append(1) or decode(*arguments))
    regions, extractors = (None, Region(0, 0, 0.5, 0.5)), [extractor, Extractor("fast", "cpu")]
    batches = read_images([FileParts(paths[0], regions)], list(map(Extraction, extractors)), cache)
    [reading] = [reading for batch in batches for reading in batch]
    keys = {feature_key(reading.digest, region) for region in regions}
    assert (len(decoded), [cache.keys(each.space) for each in extractors]) == (1, [keys, keys])


def test_cached_content_is_not_decoded_again(paths, extractor, cache, tmp_path, monkeypatch):
    [first] = read(paths[:1], extractor, cache)
    copy = Path(shutil.copy2(paths[0], tmp_path / "copy.jpg"))
    monkeypatch.delattr(Source, "decode")
    assert read([copy], extractor, cache) == [first._replace(path=copy)]


def test_a_region_has_the_features_of_its_crop(paths, extractor, cache, tmp_path):
    pair = Image.new("RGB", (400, 200))
    for index, path in enumerate(paths[:2]):
        pair.paste(Image.open(path).resize((200, 200)), (200 * index, 0))
    pair.save(tmp_path / "pair.png")
    pair.crop((200, 0, 400, 200)).save(tmp_path / "right.png")
    region = Region(0.5, 0, 1, 1)
    [whole] = read([tmp_path / "pair.png"], extractor, cache)
    assert read([tmp_path / "pair.png"], extractor, cache, region) == [whole]
    seen = cache.features(extractor.space, [feature_key(whole.digest, region), whole.digest]).class_token
    with_region, without = unit(seen) @ unit(
        extract_files([tmp_path / "right.png"], extractor).class_token[0]
    )
    assert with_region > max(0.95, without)


def test_work_waits_for_its_consumer_and_holds_up_no_other():
    started, release = [], threading.Event()

    def blocked(run):
        started.extend(run)
        release.wait()
        return run

    workers = Placement(cluster=None, on_gpu=False)
    older = in_order(blocked, range(100_000), workers)
    assert next(older) == []
    assert [item for batch in in_order(list, range(9), workers) for run in batch for item in run] == [
        *range(9)
    ]
    release.set()
    for thread in threading.enumerate():
        if thread.name.startswith("fsosr-reader"):
            thread.join(0.05)
    assert 0 < len(started) < 10_000
    older.close()


def test_a_warm_script_needs_no_main_guard_torch_or_network(paths, extractor, tmp_path):
    extractor.prepare()
    (tmp_path / "script.py").write_text("""
import os, pathlib, sys
# On Windows, `platform` asks for the computer's own name, which sends nothing.
sys.addaudithook(lambda event, _: event.startswith("socket.") and "gethostname" not in event and print(event))
from fsosr.features.extractor import Extractor, extract_files
features = extract_files([pathlib.Path(sys.argv[1])], Extractor(device="cpu"))
print(len(features), "torch" in sys.modules, os.environ["ORT_DISABLE_TELEMETRY"])
""")
    assert subprocess.check_output([sys.executable, tmp_path / "script.py", paths[0]]).split() == [
        b"1",
        b"False",
        b"1",
    ]
