"""An export appears whole or not at all, stays in its destination, and costs the user no file."""

import errno
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fsosr.errors import Cancelled, UserError
from fsosr.exchange.export import export
from fsosr.exchange.registry import FORMATS
from fsosr.images.find import find_images
from fsosr.results import Result, Status

LABELLED_SETS = [name for name in FORMATS if name != "csv"]

DIE_HALF_WAY = """
import os, pickle, sys
from fsosr.exchange.export import export
export(pickle.load(sys.stdin.buffer), lambda at: (at.stage, at.done) == ("Copying images", 2) and os._exit(9))
"""


@pytest.fixture(autouse=True)
def three_images(album):
    for number in range(3):
        album.add(f"{number}.png")


@pytest.mark.parametrize("format", FORMATS)
def test_a_cancel_at_any_point_leaves_nothing(album, tmp_path, format):
    steps = []
    export(album.request(tmp_path / "whole", format), steps.append)
    assert steps
    before = set(tmp_path.rglob("*"))
    for last in steps:

        def cancel(progress, last=last):
            if progress == last:
                raise Cancelled

        with pytest.raises(Cancelled):
            export(album.request(tmp_path / "out", format), cancel)
        assert set(tmp_path.rglob("*")) == before


def test_a_full_disk_is_one_sentence_and_leaves_nothing(album, tmp_path, monkeypatch):
    def fill(source, target):
        Path(target).write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", fill)
    with pytest.raises(UserError, match="No space left"):
        album.export(tmp_path / "out", "folders")
    assert list(tmp_path.iterdir()) == [album.root]


def test_what_a_killed_export_leaves_is_not_scanned_and_the_next_clears_it(album):
    out = album.root / "labelled"
    request = pickle.dumps(album.request(out, "folders"))
    assert subprocess.run([sys.executable, "-c", DIE_HALF_WAY], input=request).returncode == 9
    assert not out.exists()
    assert len(find_images(album.root).files) == 3

    album.export(out, "folders")
    assert sorted(path.name for path in album.root.iterdir()) == ["0.png", "1.png", "2.png", "labelled"]
    assert len(list(out.glob("cat/*"))) == 3


def test_a_second_export_to_the_same_place_is_refused_while_the_first_runs(album, tmp_path):
    def try_again(progress):
        with pytest.raises(UserError, match="Another export"):
            album.export(tmp_path / "out", "folders")

    assert export(album.request(tmp_path / "out", "folders"), try_again).written == {"confirmed": 3}
    assert len(list(tmp_path.glob("out/cat/*"))) == 3


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "xmp"])
@pytest.mark.parametrize("destination", ["", "0.png"])
def test_a_destination_in_use_is_refused_untouched(album, files_in, format, destination):
    before = files_in(album.root)
    with pytest.raises(UserError, match="new"):
        album.export(album.root / destination, format)
    assert files_in(album.root) == before


def test_a_file_that_appears_at_the_destination_meanwhile_is_kept(album, tmp_path):
    out = tmp_path / "out.zip"
    with pytest.raises(UserError, match="exists"):
        export(album.request(out, "cvat"), lambda progress: out.write_text("mine"))
    assert out.read_text() == "mine"


def test_an_empty_folder_is_filled(album, tmp_path):
    (tmp_path / "out").mkdir()
    album.export(tmp_path / "out", "folders")
    assert {path.name for path in tmp_path.glob("out/*")} == {"cat", "mapping.json"}


def test_the_working_folder_is_filled_where_it_stands(album, tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    album.export(Path(), "folders")
    assert {path.name for path in Path().iterdir()} == {"cat", "mapping.json"}


@pytest.mark.parametrize("format", LABELLED_SETS)
def test_a_strangers_session_copies_only_images_and_writes_only_in_the_destination(
    album, tmp_path, files_in, format
):
    album.add("../above.png")
    album.add(str(tmp_path / "absolute.png"))
    album.add("gone.png").path.unlink()
    album.add("climbs.png", "../../escaped")
    (album.root / "diary.jpg").write_text("Dear diary")
    album.results.append(Result(album.root, "diary.jpg", Status.CONFIRMED, "cat"))
    before = files_in(tmp_path)
    out = tmp_path / "exports/out"

    report = album.export(out, format)

    assert report.left_out == {"outside their folder": 2, "missing": 1, "unreadable": 1}
    new = dict(files_in(tmp_path).items() - before.items())
    assert all(path.is_relative_to(out) or path == out.with_name("out.mapping.json") for path in new)
    assert not any(b"Dear diary" in content for content in new.values())
