import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsosr import UserError
from fsosr.features import Features
from fsosr.features.cache import Cache, CacheLost, feature_key
from fsosr.features.space import FeatureSpace
from fsosr.images.region import Region

SPACE = FeatureSpace("int8", "abc")
KEYS = [f"{number:032x}" for number in range(600)]
RANDOM = np.random.default_rng(0)
ROWS = Features(
    RANDOM.normal(size=(600, 3, 2, 384)).astype("f2"), RANDOM.normal(size=(600, 2, 3, 4)).astype("f2")
)


def fill(cache, rows, features=ROWS):
    cache.add_pictures({}, {KEYS[row]: b"thumbnail" for row in rows})
    cache.add_features(SPACE, {KEYS[row]: features[row : row + 1] for row in rows})


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    cache = Cache(tmp_path_factory.mktemp("cache") / "a #1 100%.fsgui-cache")
    fill(cache, range(600))
    return cache


@pytest.fixture
def cache(tmp_path):
    cache = Cache(tmp_path / "cache")
    fill(cache, range(20))
    return cache


@settings(max_examples=15)
@given(st.lists(st.integers(0, 599), min_size=1) | st.just(list(range(600))))
def test_rows_come_back_in_the_order_asked(full, rows):
    found = full.features(SPACE, [KEYS[row] for row in rows], patches=True)
    assert np.array_equal(found.tokens, ROWS.tokens[rows])
    assert np.array_equal(found.patches, ROWS.patches[rows])


def test_features_take_little_more_room_than_their_values(full):
    assert (full.folder / "tokens-int8-abc.sqlite").stat().st_size < 1.2 * ROWS.tokens.nbytes


def test_spaces_regions_and_patches_are_kept_apart(cache):
    fill(cache, [20], Features(ROWS.tokens))
    assert cache.keys(SPACE) == set(KEYS[:21])
    assert cache.keys(SPACE, patches=True) == set(KEYS[:20])
    assert cache.keys(SPACE.cropped()) == set()
    assert cache.features(SPACE, KEYS[:2]).patches is None
    with pytest.raises(CacheLost):
        cache.features(SPACE, [feature_key(KEYS[0], Region(0, 0, 0.5, 1))])


def test_reading_creates_nothing(tmp_path):
    cache = Cache(tmp_path / "cache")
    assert (cache.keys(SPACE), cache.thumbnail(KEYS[0]), len(cache.features(SPACE, []))) == (set(), None, 0)
    assert not cache.folder.exists()


def replace_with_junk(folder):
    for path in folder.iterdir():
        path.write_bytes(b"junk" * 3000)


def cut_short(folder):
    for path in folder.iterdir():
        os.truncate(path, path.stat().st_size // 2)


def flip_one_value(folder):
    path = folder / "tokens-int8-abc.sqlite"
    path.write_bytes(path.read_bytes().replace(ROWS.tokens[3].tobytes()[20:36], bytes(16)))


@pytest.mark.parametrize("damage", [shutil.rmtree, replace_with_junk, cut_short, flip_one_value])
@pytest.mark.parametrize("read_first", [True, False])
def test_an_open_cache_heals(cache, damage, read_first):
    damage(cache.folder)
    if read_first:
        with pytest.raises(CacheLost):
            cache.features(SPACE, KEYS[:20])
        assert KEYS[3] not in cache.keys(SPACE)
    fill(cache, range(20))
    assert np.array_equal(cache.features(SPACE, KEYS[:20]).tokens, ROWS.tokens[:20])
    assert cache.thumbnail(KEYS[3]) == b"thumbnail"


def test_a_scrambled_index_does_not_promise_what_it_cannot_find(cache):
    path = cache.folder / "tokens-int8-abc.sqlite"
    data = path.read_bytes()
    first, last = KEYS[0].encode(), KEYS[19].encode()
    path.write_bytes(data.replace(first, b"?" * 32).replace(last, first).replace(b"?" * 32, last))
    with pytest.raises(CacheLost):
        cache.features(SPACE, KEYS[:20])
    assert cache.keys(SPACE) == set()


def test_a_full_disk_is_told_and_loses_nothing(cache, monkeypatch):
    connect = sqlite3.connect

    def cramped(*arguments):
        database = connect(*arguments)
        database.execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", cramped)
    with pytest.raises(UserError, match="disk is full"):
        fill(cache, range(20, 60))
    assert cache.keys(SPACE) == set(KEYS[:20])


def test_a_folder_that_cannot_be_made_is_told(tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    with pytest.raises(UserError, match="cannot be written"):
        fill(Cache(tmp_path / "cache"), [0])


def test_other_threads_and_processes_read_during_writes(cache):
    script = f"""
import pathlib, sys
from fsosr.features.cache import Cache
print(all(Cache(pathlib.Path(sys.argv[1])).thumbnail("{KEYS[0]}") == b"thumbnail" for _ in range(100)))
"""
    with ThreadPoolExecutor() as pool:
        other = pool.submit(subprocess.check_output, [sys.executable, "-c", script, cache.folder], text=True)
        reads = []
        while not other.done():
            reads.append(pool.submit(cache.features, SPACE, KEYS[:20]))
            fill(cache, range(20))
            assert np.array_equal(reads[-1].result().tokens, ROWS.tokens[:20])
    assert other.result().strip() == "True"
