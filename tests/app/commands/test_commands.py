"""The commands that work on a session, as a script would call them."""

import csv
import io
import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from fsgui.__main__ import cli
from fsosr import Session


def fsgui(*arguments, code=0):
    outcome = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == code, outcome.output
    return outcome


def rows(outcome):
    return {row["path"]: row for row in csv.DictReader(io.StringIO(outcome.stdout))}


def test_scan_prints_one_row_per_file_and_lists_the_unreadable(job):
    (job.photos / "site").mkdir()
    (job.photos / "site" / "broken.png").touch()
    outcome = fsgui("scan", job.photos, "--support", job.support, "--session", job.file)
    table = rows(outcome)
    assert outcome.stdout.splitlines()[0] == (
        "path,status,label,best_class,confidence,unknown_score,note,root,taken,subject_score,box,camera,event"
        ",rank,exported_label"
    )
    assert len(table) == 33
    assert table["site/broken.png"]["status"] == "unreadable"
    assert table[job.of("fish")[0].name]["best_class"] == "fish"
    assert "broken.png" in outcome.stderr
    assert "1 unreadable" in outcome.stderr


def test_a_session_is_continued_and_its_method_switched(job, tmp_path):
    first = fsgui("scan", job.photos, "--support", job.support, "--session", job.file)
    again = fsgui("scan", job.photos, "--support", job.support, "--session", job.file)
    assert again.stdout == first.stdout
    for _ in range(2):
        fsgui(
            "scan", job.photos, "--session", job.file, "--method", "prototype", "--out", tmp_path / "out.csv"
        )
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 33
    with Session.open(job.file) as session:
        assert session.snapshot().method == "prototype"


def test_a_frozen_scan_says_when_its_folder_is_unlike_the_old_one(job, strange_batch):
    job.start().close()
    old, new = (
        fsgui("scan", each, "--session", job.file, "--frozen") for each in (job.photos, strange_batch)
    )
    assert "unlike" not in old.stderr
    assert "unlike those that the recogniser learnt from" in new.stderr


def test_frozen_gives_an_image_the_same_result_in_any_batch_from_the_session_file_alone(job, tmp_path):
    job.start().close()
    everything, snails = shutil.copytree(job.photos, tmp_path / "all"), tmp_path / "snails"
    snails.mkdir()
    for path in job.of("snail"):
        shutil.copy(path, snails)
    for folder in (job.photos, job.support, job.cache):
        shutil.rmtree(folder)
    before = job.file.read_bytes()
    alone, mixed = (
        rows(fsgui("scan", each, "--session", job.file, "--frozen")) for each in (snails, everything)
    )
    assert job.file.read_bytes() == before
    assert {row["status"] for row in mixed.values()} == {"suggested", "unknown"}
    for name, row in alone.items():
        assert (row["status"], row["best_class"]) == (mixed[name]["status"], mixed[name]["best_class"])
        assert float(row["unknown_score"]) == pytest.approx(float(mixed[name]["unknown_score"]), abs=1e-5)


def test_export_works_beside_an_open_session_and_import_reads_it_back(session, job, tmp_path):
    session.confirm(job.of("snail")[:2], "=snail")
    session.reject(job.of("snail")[2])
    fsgui("export", job.file, tmp_path / "labels.csv", "--format", "csv")
    expected = [(result.path, result.status, result.label) for result in session.results()]
    session.undo()
    session.undo()
    session.close()
    fsgui("import", job.file, tmp_path / "labels.csv")
    with Session.open(job.file) as session:
        assert [(result.path, result.status, result.label) for result in session.results()] == expected
        session.undo()
        assert "=snail" not in session.classes.names()


def test_relink_finds_moved_examples_without_adding_their_neighbours(job, tmp_path):
    job.start().close()
    moved = job.support.rename(tmp_path / "moved")
    shutil.copy(job.of("snail")[0], moved)
    assert "Found 9 images" in fsgui("relink", job.file, tmp_path).stderr
    fsgui("export", job.file, tmp_path / "out", "--format", "folders")
    assert len(list((tmp_path / "out").rglob("*.jpg"))) == 9


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["scan", "nowhere", "--support", "."], 1, "no folder at nowhere"),
        (["scan", __file__, "--support", "."], 1, "is a file; give a folder"),
        (["scan", "."], 2, "--support"),
        (["scan", ".", "--support", ".", "--method", "magic"], 2, "magic"),
        (["scan", ".", "--support", ".", "--frozen"], 2, "--session"),
        (["export", "none.fsgui", "out", "--format", "csv"], 1, "no session file"),
        (["sacn"], 2, "No such command"),
    ],
)
def test_a_mistake_gets_a_sentence_and_leaves_nothing_behind(tmp_path, monkeypatch, arguments, code, words):
    monkeypatch.chdir(tmp_path)
    assert words in fsgui(*arguments, code=code).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display")
@pytest.mark.parametrize(
    ("sample", "look", "labels"),
    [
        ([], "whole images", {"fish": "fish", "snail": "unknown"}),
        (["camera-trap"], "closely", {"empty": "empty", "snail": "snail", "butterfly": "unknown"}),
    ],
)
def test_with_no_display_the_demo_runs_in_the_terminal(monkeypatch, sample, look, labels):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    outcome = fsgui("demo", *sample)
    assert "synthetic" in outcome.stderr
    assert look in outcome.stderr.rpartition("Ran ")[2]
    lines = {line.split()[0]: line.split()[1:] for line in outcome.stdout.splitlines()}
    for kind, label in labels.items():
        has_examples, _, commonest, *_ = lines[kind]
        assert (has_examples, commonest.strip(",")) == ("none" if label == "unknown" else "yes", label)


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "fsgui", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "scan" in done.stdout
    assert not imported & {"numpy", "torch", "PySide6", "sqlalchemy"}


def test_redirected_output_is_in_utf_8_whatever_the_code_page(job):
    with job.start() as session:
        session.classes.rename("fish", "魚")
    command = [sys.executable, "-m", "fsgui", "report", job.file]
    code_page = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "魚" in subprocess.check_output(command, env=code_page).decode()
    refusal = subprocess.run([*command[:-1], "魚.fsgui"], env=code_page, capture_output=True)
    assert "魚" in refusal.stderr.decode()
