"""An export appears whole or not at all, stays in its destination, and costs the user no file."""

import errno
import io
import itertools
import os
import pickle
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from fsosr.errors import Cancelled, UserError
from fsosr.exchange.export import check_destination, export
from fsosr.exchange.registry import FORMATS
from fsosr.images.find import IN_AN_EXPORT, find_images
from fsosr.images.identity import file_digest
from fsosr.results import Result, Status

OF_RESULTS = [name for name, entry in FORMATS.items() if not entry.of_recogniser]
LABELLED_SETS = [name for name in OF_RESULTS if FORMATS[name].suffix not in (".csv", ".json", ".html")]
LABELLED_SETS.remove("survey")

DIE_HALF_WAY = """
import os, pickle, sys
from fsosr.exchange.export import export
export(pickle.load(sys.stdin.buffer), lambda at: (at.stage, at.done) == ("Copying images", 2) and os._exit(9))
"""


@pytest.fixture(autouse=True)
def three_images(album):
    for number in range(3):
        album.add(f"{number}.png")


@pytest.mark.parametrize("format", OF_RESULTS)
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
    def fill(target, content):
        target.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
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


@pytest.mark.parametrize("format", ["folders", "huggingface", "ultralytics", "fiftyone", "label-studio"])
def test_a_finished_export_is_scanned_only_by_name(album, format):
    album.export(album.root / "sets/labelled", format)
    found = find_images(album.root)
    assert (len(found.files), found.left_out) == (3, {IN_AN_EXPORT: 3})
    assert len(find_images(album.root / "sets/labelled").files) == 3


@pytest.mark.parametrize("name", ["copied.png", "converted.tif"])
def test_a_file_that_is_replaced_meanwhile_does_not_go_out_under_its_old_label(album, tmp_path, name):
    path = album.add(name, "dog").path
    album.results = [
        replace(each, digest=file_digest(io.BytesIO(each.path.read_bytes()))) for each in album.results
    ]

    def swap(progress):
        if (progress.stage, progress.done) == ("Copying images", 3):
            Image.new("RGB", (16, 12), "red").save(path)

    report = export(album.request(tmp_path / "out", "folders"), swap)

    assert (report.written, report.left_out) == ({"confirmed": 3}, {"changed during the export": 1})
    assert {path.name for path in tmp_path.glob("out/*")} == {"cat", "mapping.json"}


@pytest.fixture
def hold(monkeypatch):
    """Has renames fail as on Windows, while `is_held` says that a program has one of the paths open."""

    def start(is_held):
        rename = os.replace

        def guarded(*paths):
            if any(is_held(Path(path)) for path in paths):
                raise PermissionError(errno.EACCES, "Access is denied")
            rename(*paths)

        monkeypatch.setattr(os, "replace", guarded)

    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    return start


@pytest.mark.parametrize("format", OF_RESULTS)
@pytest.mark.parametrize("refusals", [3, 10_000], ids=["for a moment", "for good"])
def test_antivirus_software_does_not_cost_an_export(album, tmp_path, files_in, hold, format, refusals):
    def exported(folder):
        album.export(folder / "out", format)
        return {path.relative_to(folder): len(content) for path, content in files_in(folder).items()}

    undisturbed, tries = exported(tmp_path / "first"), itertools.count()
    hold(lambda path: next(tries) < refusals)
    assert exported(tmp_path / "second") == undisturbed


def test_while_a_table_is_open_in_excel_the_new_one_goes_beside_it(album, tmp_path, hold):
    table, spare = tmp_path / "out.csv", tmp_path / "out.new-1.csv"
    album.export(table, "csv")
    before, held = table.read_bytes(), {table}
    hold(lambda path: path in held)

    for label in ("robin", "wren"):
        album.add(f"{label}.png", label)
        report = album.export(table, "csv")
        assert (report.destination, table.read_bytes()) == (spare, before)
        assert label.encode() in spare.read_bytes()
        assert "out.csv is open in another program" in str(report)
    held.clear()
    album.export(table, "csv")

    assert list(tmp_path.glob("*.csv")) == [table]
    assert b"wren" in table.read_bytes()


def test_a_second_export_to_the_same_place_is_refused_while_the_first_runs(album, tmp_path):
    def try_again(progress):
        with pytest.raises(UserError, match="Another export"):
            album.export(tmp_path / "out", "folders")

    assert export(album.request(tmp_path / "out", "folders"), try_again).written == {"confirmed": 3}
    assert len(list(tmp_path.glob("out/cat/*"))) == 3


@pytest.mark.parametrize("format", [name for name in OF_RESULTS if name != "xmp"])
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


def test_a_place_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    check_destination(tmp_path / "new" / "out.csv", "csv")
    assert not (tmp_path / "new").exists()
    (tmp_path / "a file").touch()
    with pytest.raises(UserError, match="Nothing was exported"):
        check_destination(tmp_path / "a file" / "out.csv", "csv")
