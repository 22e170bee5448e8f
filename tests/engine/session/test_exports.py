"""What a session adds to an export: choosing, numbering, and living with the result."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from PIL import Image


def names_in(folder):
    return sorted(path.name for path in folder.glob("*/*"))


def test_an_export_is_narrowed_to_images_and_classes(session, job, tmp_path):
    fir, fish = job.of("fir")[0], job.of("fish")[0]
    session.confirm([fir, fish], ["fir", "fish"])
    session.export(tmp_path / "a", "folders", images=[fir, fish], skip_classes=["fir"])
    session.export(tmp_path / "b", "folders", classes="flower")
    assert names_in(tmp_path / "a") == [fish.name]
    assert names_in(tmp_path / "b") == sorted(path.name for path in job.support.glob("flower/*"))


def test_unique_keeps_one_of_a_picture_and_its_copies(session, job, tmp_path):
    original = job.of("fir")[0]
    shutil.copy(original, job.photos / "copy.jpg")
    with Image.open(original) as image:
        image.save(job.photos / "saved again.png")
    session.scan(job.photos)
    images = [original, job.photos / "copy.jpg", job.photos / "saved again.png", job.of("fish")[0]]
    session.confirm(images, ["fir", "fir", "fir", "fish"])
    report = session.export(tmp_path / "out", "folders", images=images, unique=True)
    assert (report.written, report.left_out["duplicates"]) == ({"confirmed": 2}, 2)
    assert not report.notes
    assert "repeats 1 image" in str(session.export(tmp_path / "all", "folders", images=images))


def test_a_class_keeps_its_number_whatever_happens_to_the_others(session, job, tmp_path):
    def number_of_flower(name):
        session.export(tmp_path / name, "fiftyone")
        return json.loads((tmp_path / name / "labels.json").read_text())["classes"].index("flower")

    first = number_of_flower("first")
    session.unlabel(sorted(job.support.glob("fish/*")))
    session.classes.delete("fir")
    session.confirm(job.of("snail")[0], "a snail")
    assert number_of_flower("second") == first == 2


def test_an_export_inside_the_scanned_folder_is_not_scanned(session, job):
    exported = session.export(job.photos / "sorted", "folders", include="all")
    report = session.scan(job.photos)
    assert (report.found, report.read) == (32, 0)
    assert f"{sum(exported.written.values())} left out: in an export" in str(report)


def test_examples_in_splits_join_their_classes_and_a_loose_one_is_named(session, job, tmp_path):
    for path, place in zip(
        job.of("snail"), ["train/snail/1.jpg", "val/snail/2.jpg", "loose.jpg"], strict=False
    ):
        (tmp_path / "set" / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "set" / place)
    report = session.add_support(tmp_path / "set")
    assert session.classes.names() == ["fir", "fish", "flower", "snail"]
    assert str(report) == "Added 2 examples; 1 left out, such as loose.jpg: not in a class's folder."


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names do not depend on the locale")
def test_a_locale_that_cannot_spell_a_name_is_named(session, job, tmp_path):
    job.of("fir")[0].rename(job.photos / "café.jpg")
    session.scan(job.photos)
    command = [sys.executable, "-m", "fsgui", "export", job.file, tmp_path / "out.csv", "--format", "csv"]
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = subprocess.run(command, env=ascii_only, capture_output=True, text=True)
    assert run.stderr.splitlines()[-1].startswith("Error: This locale")
