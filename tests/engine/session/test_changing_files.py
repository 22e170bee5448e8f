"""A label follows its picture, whatever happens to the files."""

import os
import shutil
import sys
import time
from types import SimpleNamespace

import pytest
from PIL import Image

from fsosr import Cancelled, Session, UserError
from fsosr.images.find import find_images
from fsosr.session.operations.library import Library


def labels(session):
    return {(r.path, r.missing): r.label for r in session.results() if r.status == "confirmed"}


def present(session):
    return {result.path: result for result in session.results() if not result.missing}


def with_comment(path):
    """Edit a JPEG's metadata as a photo manager does, leaving the picture's bytes alone."""
    data = path.read_bytes()
    path.write_bytes(data[:2] + b"\xff\xfe\x00\x09keyword" + data[2:])


def test_a_corrupt_file_is_listed_with_its_cause_and_stops_nothing(session, job):
    (job.photos / "broken.jpg").write_bytes(b"<html>")
    report = session.scan(job.photos)
    broken = present(session)[job.photos / "broken.jpg"]
    assert report.unreadable == {broken.path: broken.note}
    assert (broken.status, broken.confidence, bool(broken.note)) == ("unreadable", None, True)
    shutil.copy(job.of("fish")[0], broken.path)
    session.scan(job.photos)
    assert [r.best_class for r in session.results() if r.path == broken.path] == ["fish"]


def test_a_metadata_edit_keeps_the_label(session, job):
    path = job.of("snail")[0]
    session.confirm(path, "snail")
    with_comment(path)
    assert session.scan(job.photos).read == 1
    assert labels(session)[path, False] == "snail"


def test_a_replaced_picture_starts_unlabelled_and_the_old_label_waits_for_its_own(session, job):
    path = job.of("snail")[0]
    original = path.read_bytes()
    session.confirm(path, "snail")
    Image.new("RGB", (64, 64), "teal").save(path)
    assert session.scan(job.photos).missing == 1
    assert labels(session)[path, True] == "snail"
    assert present(session)[path].status != "confirmed"
    path.write_bytes(original)
    session.scan(job.photos)
    assert [(r.label, r.missing) for r in session.results() if r.path == path] == [("snail", False)]


def test_an_export_notices_a_picture_replaced_since_the_scan(session, job, tmp_path):
    session.confirm(job.of("snail")[:2], "snail")
    Image.new("RGB", (64, 64), "teal").save(job.of("snail")[0])
    session.export(tmp_path / "out", "folders")
    assert [path.name for path in (tmp_path / "out" / "snail").iterdir()] == [job.of("snail")[1].name]


def test_labels_follow_files_that_swap_names(session, job):
    fish, snail = job.of("fish")[0], job.of("snail")[0]
    session.confirm([fish, snail], ["fish", "snail"])
    fish.rename(job.photos / "x")
    snail.rename(fish)
    (job.photos / "x").rename(snail)
    session.scan(job.photos)
    assert (labels(session)[fish, False], labels(session)[snail, False]) == ("snail", "fish")


def test_an_unplugged_drive_keeps_its_labels_until_it_is_back(job):
    path = job.of("snail")[0]
    with job.start() as session:
        session.confirm(path, "snail")
        before = session.results()
    away = job.photos.rename(job.photos.with_name("away"))
    with Session.open(job.file) as session:
        assert labels(session)[path, True] == "snail"
        assert len(session.results()) == 10
    away.rename(job.photos)
    with Session.open(job.file) as session:
        assert session.results() == before


@pytest.mark.parametrize("call", ["relink", "scan"])
def test_a_moved_folder_is_found_by_content(session, job, tmp_path, call):
    for site, snail in zip("abc", job.of("snail"), strict=False):
        (job.photos / site).mkdir()
        snail.rename(job.photos / site / "IMG_1.jpg")
    session.scan(job.photos)
    session.confirm([job.photos / "b/IMG_1.jpg", job.photos / "c/IMG_1.jpg"], ["b", "c"])
    moved = shutil.copytree(job.photos, tmp_path / "moved", copy_function=shutil.copy)
    shutil.rmtree(job.photos)
    shutil.copy(moved / "a/IMG_1.jpg", moved / "0 another copy.jpg")
    with_comment(moved / "c/IMG_1.jpg")
    getattr(session, call)(moved)
    confirmed = {r.relative: r.label for r in session.results(moved) if r.status == "confirmed"}
    assert confirmed == {"b/IMG_1.jpg": "b", "c/IMG_1.jpg": "c"}
    assert len(session.results()) == 9 + 32 + (call == "scan")


def test_relinking_to_namesakes_with_other_pictures_moves_no_label(session, job, tmp_path):
    path = job.of("snail")[0]
    session.confirm(path, "snail")
    (tmp_path / "other card").mkdir()
    Image.new("RGB", (64, 64), "teal").save(tmp_path / "other card" / path.name)
    shutil.rmtree(job.photos)
    report = session.relink(tmp_path / "other card")
    assert (report.found, report.still_missing) == (0, 1)


def test_relinking_is_not_fooled_by_a_name_a_size_and_a_time(session, job, tmp_path):
    path, other = job.photos / "frame.bmp", tmp_path / "other card" / "frame.bmp"
    other.parent.mkdir()
    for file, colour in ((path, "teal"), (other, "orange")):
        Image.new("RGB", (64, 64), colour).save(file)
        os.utime(file, (1e9, 1e9))
    session.scan(job.photos)
    session.confirm(path, "snail")
    shutil.rmtree(job.photos)
    assert session.relink(other.parent).found == 0


def test_relinking_prefers_an_edited_namesake_to_an_exact_copy(session, job, tmp_path):
    name = job.of("snail")[0].name
    session.confirm(job.photos / name, "snail")
    moved = job.photos.rename(tmp_path / "moved")
    shutil.copy(moved / name, moved / f"a copy of {name}")
    with (moved / name).open("ab") as file:
        file.write(b"metadata")
    assert session.relink(moved).still_missing == 0
    assert labels(session)[moved / name, False] == "snail"


def test_folders_inside_each_other_share_their_images(session, job):
    top = job.photos.parent
    shutil.rmtree(job.cache)
    session.scan(top)
    assert len(session.results()) == 41
    assert {r.relative.split("/")[0] for r in session.results(top)} == {"photos", "support"}
    assert all(r.root == job.photos and "/" not in r.relative for r in session.results(job.photos))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux allows such a name")
def test_a_name_that_is_not_utf8_survives_reopening(job):
    path = job.photos / os.fsdecode(b"caf\xe9.jpg")
    job.of("snail")[0].rename(path)
    with job.start() as session:
        session.confirm(path, "'; DROP TABLE labels; --")
    with Session.open(job.file) as session:
        assert labels(session)[path, False] == "'; DROP TABLE labels; --"


def test_a_region_hides_what_lies_outside_it(session, job):
    picture = Image.open(job.of("fish")[0])
    for name, colour in (("a.png", "black"), ("b.png", "red")):
        framed = Image.new("RGB", (192, 384), colour)
        framed.paste(picture)
        framed.save(job.photos / name)
    session.settings.use_method("prototype")
    session.scan(job.photos)

    def gap():
        results = present(session)
        return abs(results[job.photos / "a.png"].unknown_score - results[job.photos / "b.png"].unknown_score)

    assert gap() > 1e-4
    session.library.set_region(job.photos, (0, 0, 1, 0.45))
    assert gap() < 1e-6


def watch(session, folder, script):
    """Watch a folder until the script ends. It is a generator, which is sent each report of progress."""

    def advance(progress):
        try:
            script.send(progress)
        except StopIteration:
            raise Cancelled from None
        time.sleep(0.002)

    next(script)
    with pytest.raises(Cancelled):
        session.run(Library.watch(folder), advance)


def until(condition):
    while not condition((yield)):
        pass


def test_watching_takes_a_file_only_once_it_is_whole(session, job):
    data, path = job.of("fish")[0].read_bytes(), job.photos / "arriving.jpg"
    path.write_bytes(data[: len(data) // 2])

    def script():
        yield from until(lambda progress: progress.stage == "Scanning")
        yield from until(lambda progress: progress.idle)
        assert "arriving.jpg" not in session.files().relative
        path.write_bytes(data)
        yield from until(lambda _: "arriving.jpg" in session.files().relative)

    watch(session, job.photos, script())
    assert present(session)[path].best_class == "fish"


def test_watching_outlasts_a_folder_that_is_away_for_a_while(session, job):
    def script():
        yield from until(lambda _: not session.snapshot().behind)
        (job.photos / "first.jpg").write_bytes(job.of("fir")[0].read_bytes())
        yield from until(lambda _: "first.jpg" in session.files().relative)
        away = job.photos.rename(job.photos.with_name("away"))
        yield from until(lambda progress: "come back" in progress.stage)
        shutil.copy(away / "first.jpg", away / "second.jpg")
        away.rename(job.photos)
        yield from until(lambda _: "second.jpg" in session.files().relative)

    watch(session, job.photos, script())
    assert len(session.results(job.photos)) == 34
    with pytest.raises(UserError, match="cannot be opened"):
        session.run(Library.watch(job.photos / "typo"))


def test_watching_a_folder_that_is_slow_to_list_notices_an_arrival_early(session, job, monkeypatch):
    now, listings = 0.0, []

    def slow_listing(*arguments):
        nonlocal now
        listings.append(now)
        now += 100
        return find_images(*arguments)

    def tick():
        nonlocal now
        now += 1
        yield

    def script():
        for _ in range(300):
            yield from tick()
        assert len(listings) == 1
        shutil.copy(job.of("fish")[0], job.photos / "late.jpg")
        while "late.jpg" not in session.files().relative:
            yield from tick()

    monkeypatch.setattr("fsosr.session.intake.watching.time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr("fsosr.session.intake.reader.find_images", slow_listing)
    os.utime(job.photos, (0, 0))
    watch(session, job.photos, script())
    assert listings[1] - listings[0] < 500


def test_a_file_deleted_during_a_scan_is_not_listed(job):
    doomed = job.of("snail")[0]
    with Session.open(job.file, create=True) as session:
        report = session.scan(
            job.photos, lambda progress: progress.stage == "Scanning" and doomed.unlink(True)
        )
        assert (report.unreadable, len(session.results())) == ({}, 31)


def test_a_removed_folder_leaves_its_labelled_images_unless_they_are_to_go_too(session, job):
    session.confirm(job.of("snail")[:2], "snail")
    session.library.remove(job.photos)
    assert len(session.results()) == 9 + 2
    assert session.scan(job.photos).read == 0
    session.library.remove(job.photos, keep_labels=False)
    assert len(session.results()) == 9
    session.undo()
    assert len(session.results()) == 9 + 2
    with pytest.raises(UserError, match="not one of"):
        session.library.remove(job.photos)


def test_labels_come_back_with_a_drive_that_was_away_while_the_cache_was_rebuilt(job):
    with job.start() as session:
        session.confirm(job.of("snail"), "snail")
        before = labels(session)
    shutil.rmtree(job.cache)
    away = job.photos.with_name("away")

    def unplug(progress):
        if progress.stage == "Reading images" and not away.exists():
            job.photos.rename(away)

    with Session.open(job.file) as session:
        session.settle(unplug)
    away.rename(job.photos)
    with Session.open(job.file) as session:
        assert labels(session) == before


def test_relinking_moves_labels_to_a_copy_that_was_scanned_first(session, job, tmp_path):
    name = job.of("snail")[0].name
    session.confirm(job.photos / name, "snail")
    session.scan(copy := shutil.copytree(job.photos, tmp_path / "copy"))
    shutil.rmtree(job.photos)
    assert session.relink(copy).still_missing == 0
    assert labels(session)[copy / name, False] == "snail"
    assert len(session.results(copy)) == 32


def test_the_recogniser_outlives_its_examples_and_its_cache(job):
    with job.start() as session:
        before = [result.label for result in session.results(job.photos)]
    shutil.rmtree(job.cache)
    shutil.rmtree(job.support / "fish")
    for _ in range(2):
        with Session.open(job.file) as session:
            session.scan(job.photos)
            assert [result.label for result in session.results(job.photos)] == before
            assert len(session.snapshot().stranded) == 1
    with Session.open(job.file) as session:
        session.confirm(job.of("fish")[0], "fish")
        assert session.snapshot().stranded == ()


def test_a_method_that_must_read_the_examples_again_waits_for_their_files(session, job, tmp_path):
    away = (job.support / "fish").rename(tmp_path / "away")
    with pytest.raises(UserError, match=r"“fish”.*relink"):
        session.settings.use_method("fdol")
    assert session.snapshot().method == "auto"
    away.rename(job.support / "fish")
    session.settings.use_method("fdol")
    session.settle()

    # Now the cache has their patch maps.
    session.settings.use_method("auto")
    shutil.rmtree(job.support / "fish")
    session.settings.use_method("fdol")
    assert {result.best_class for result in session.results()} == {"fir", "fish", "flower"}
    assert session.snapshot().answering == "fdol"


def test_a_file_dated_centuries_ahead_is_read_once(session, job):
    os.utime(job.of("fish")[0], (0, 10_000_000_000))
    assert (session.scan(job.photos).read, session.scan(job.photos).read) == (1, 0)
