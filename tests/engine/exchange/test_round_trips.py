"""Rank, item and fields survive every export that can be imported again."""

import csv
import json
import shutil
from zipfile import ZipFile

import pytest

from fsosr import Session
from fsosr.errors import UserError
from fsosr.labels import Rank
from tests.engine.slides import fractions

SETS = "folders", "ultralytics", "huggingface", "fiftyone", "label-studio", "cvat", "crops", "xmp"
OF_BOXES = "coco", "yolo", "megadetector"
FIELDS = {"count": 3, "length": 2.5, "note": "=1+1", "ring": "007"}


def stored(session):
    """What the session holds of each image without objects, and of each object."""
    whole = [each for each in session.results() if "object" not in each.note and each.scanned]
    return {
        (each.relative, each.box if each.is_object else None): (*each.answer, dict(each.fields))
        for each in whole + session.objects.results()
        if each.answer
    }


def export(session, format, images, **options):
    """Where the export can be imported from."""
    suffix = {"cvat": ".zip", "csv": ".csv", "objects": ".csv", "megadetector": ".json"}.get(format, "")
    destination = images if format == "xmp" else images.with_name(f"out{suffix}")
    return session.export(destination, format, **options).destination


def bring_back(session, format, source):
    return session.import_boxes(source) if format in OF_BOXES else session.import_labels(source)


def fresh(session, images):
    other = Session.open(session.path.with_name("fresh.fsgui"), create=True)
    other.scan(images)
    return other


def rewrite(file, edit):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    edit(rows)
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def boxed(slides, slide_session):
    """Objects of every rank, with fields and a class that looks like a formula, and one empty slide."""
    session = slide_session
    session.settings.set_job("objects")
    found = [
        [(0, "1", 0.9), (1, "1", 0.8), (2, "2", 0.7)],
        [(0, "1", 0.6), (1, "1", 0.5)],
        [(0, "1", 0.4)],
        [],
    ]
    session.import_boxes(slides.megadetector(found))
    ids = [each.object_id for each in session.objects.results()]
    session.confirm([ids[0], ids[1], ids[3]], ["fir", "'=q", "'=q"])
    session.settings.set_threshold(0.999)
    session.accept(ids[4:])
    session.labelling.set_fields([ids[0], ids[4]], FIELDS)
    assert {rank for rank, *_ in stored(session).values()} == {Rank.ANSWERED, Rank.ACCEPTED, Rank.GUESSED}
    return session


@pytest.mark.parametrize("format", [*SETS, "csv", "megadetector"])
def test_whole_images_come_back_as_they_were(job, session, format):
    session.confirm(job.of("snail")[:2], "'=q")
    session.accept(job.of("fish")[3:6])
    session.labelling.set_fields([job.of("snail")[0], job.of("fish")[3]], FIELDS)
    before = stored(session)
    assert {rank for rank, *_ in before.values()} == {Rank.ANSWERED, Rank.ACCEPTED}
    source = export(session, format, job.photos, include="all")
    bring_back(session, format, source)
    assert stored(session) == before
    with fresh(session, job.photos) as other:
        bring_back(other, format, source)
        assert stored(other) == before


@pytest.mark.parametrize("format", [*SETS, *OF_BOXES, "objects"])
def test_objects_come_back_as_they_were(slides, boxed, format):
    before = stored(boxed)
    source = export(boxed, format, slides.images)
    bring_back(boxed, format, source)
    assert stored(boxed) == before
    with fresh(boxed, slides.images) as other:
        bring_back(other, format, source)
        assert stored(other) == {key: each for key, each in before.items() if key[1] or format != "objects"}
        other.undo()
        assert not stored(other)


@pytest.mark.parametrize("format", [*SETS, "megadetector"])
def test_an_images_own_label_stays_beside_its_objects(slides, slide_session, format):
    slide_session.confirm(slides.path(0), "meadow")
    slide_session.import_boxes(slides.coco())
    source = export(slide_session, format, slides.images)
    with fresh(slide_session, slides.images) as other:
        bring_back(other, format, source)
        assert stored(other) == stored(slide_session)
        assert other.results()[0].label == "meadow"


@pytest.mark.parametrize("format", ["folders", "coco"])
def test_the_objects_of_a_copy_come_back_with_those_of_its_original(slides, boxed, format):
    shutil.copy(slides.path(0), slides.images / "copy.jpg")
    boxed.scan(slides.images)
    with fresh(boxed, slides.images) as other:
        bring_back(other, format, export(boxed, format, slides.images))
        assert stored(other) == stored(boxed)
        assert len(other.objects.results()) == 9


def test_the_table_of_objects_brings_every_box_when_it_is_imported_as_boxes(slides, boxed):
    boxed.unlabel([boxed.objects.results()[1].object_id])
    boxed.reject([boxed.objects.results()[3].object_id])
    boxed.objects.finish(slides.path(1), False)
    with fresh(boxed, slides.images) as other:
        other.import_boxes(export(boxed, "objects", slides.images))
        ours, theirs = (
            [(each.box, each.answer, each.fields, each.finished) for each in session.objects.results()]
            for session in (boxed, other)
        )
    assert theirs == ours


def test_the_table_of_images_changes_no_object(slides, boxed):
    before = stored(boxed)
    plan = boxed.import_labels(export(boxed, "csv", slides.images), overwrite=True)
    assert plan.skipped == {"summing up objects": 3}
    assert stored(boxed) == before


def test_a_correction_in_label_studio_goes_to_the_object_that_was_shown(slides, slide_session, tmp_path):
    slide_session.import_boxes(slides.megadetector([[(0, "1", 0.9), (1, "2", 0.5)]]))
    tasks = json.loads((export(slide_session, "label-studio", slides.images) / "tasks.json").read_text())
    tasks[0]["annotations"][0]["result"][0]["value"]["choices"] = ["fox"]
    (saved := tmp_path / "project-1.json").write_text(json.dumps(tasks))
    slide_session.import_labels(saved)
    assert [each.answer for each in slide_session.objects.results()] == [None, (Rank.ANSWERED, "fox")]

    slide_session.objects.remove([slide_session.objects.results()[1].object_id])
    assert "moved or removed" in slide_session.import_labels(saved).problems[0]
    assert [each.answer for each in slide_session.objects.results()] == [None]


def test_an_image_that_is_moved_to_another_class_folder_is_confirmed_there(job, session):
    session.accept(job.of("fish")[3:5])
    moved, kept = job.of("fish")[3:5]
    archive = export(session, "cvat", job.photos)
    with ZipFile(archive) as packed:
        names = packed.namelist()
    with ZipFile(archive, "w") as packed:
        for name in names:
            packed.writestr(name.replace(f"fish/{moved.name}", f"fir/{moved.name}"), b"")
    folder = export(session, "folders", job.photos)
    shutil.move(folder / "fish" / moved.name, folder / "fir")
    for source in (archive, folder, folder / "mapping.json"):
        session.import_labels(source)
        answers = {each.path: each.answer for each in session.results()}
        assert (answers[moved], answers[kept]) == ((Rank.ANSWERED, "fir"), (Rank.ACCEPTED, "fish"))
        session.undo()


def test_a_category_that_is_changed_in_a_detection_set_is_confirmed(slides, boxed):
    file = export(boxed, "coco", slides.images) / "annotations.json"
    content = json.loads(file.read_text())
    content["annotations"][2]["category_id"] = content["annotations"][0]["category_id"]
    file.write_text(json.dumps(content))
    assert boxed.import_boxes(file).added == 0
    assert boxed.objects.results()[2].answer == (Rank.ANSWERED, "fir")


def test_an_edited_field_replaces_the_users_only_with_an_overwrite(job, session):
    session.labelling.set_fields(job.of("fir")[0], {"count": 2})
    table = export(session, "csv", job.photos)
    rewrite(table, lambda rows: next(row for row in rows if row["field.count"]).update({"field.count": "5"}))
    for overwrite, count in ((False, 2), (True, 5)):
        plan = session.import_labels(table, overwrite=overwrite)
        assert ("differ from yours" in str(plan)) is not overwrite
        assert [each.fields for each in session.results() if each.fields] == [{"count": count}]


@pytest.mark.parametrize("answer", ["empty", None])
def test_a_false_detection_is_no_object_in_any_export(slides, boxed, tmp_path, answer):
    false = [boxed.objects.results()[2].object_id]
    boxed.confirm(false, answer) if answer else boxed.reject(false)
    for format in ("counts", "coco", "yolo", "megadetector"):
        boxed.export(tmp_path / format, format)
    first = next(csv.DictReader((tmp_path / "counts").read_text("utf-8-sig").splitlines()))
    assert (first["total"], first["rejected"], "empty" in first) == ("2", "1", False)
    coco = json.loads((tmp_path / "coco" / "annotations.json").read_text())
    assert sum(each["image_id"] == 1 for each in coco["annotations"]) == 2
    assert "empty" not in [each["name"] for each in coco["categories"]]
    assert len(next((tmp_path / "yolo").rglob("slide0.txt")).read_text().splitlines()) == 2
    assert len(json.loads((tmp_path / "megadetector").read_text())["images"][0]["detections"]) == 2


@pytest.mark.parametrize("include", ["confirmed", "all"])
def test_a_half_drawn_image_does_not_pass_as_complete(slides, slide_session, tmp_path, include):
    session = slide_session
    session.confirm([session.objects.draw(slides.path(slide), fractions(0)) for slide in (0, 1)], "fir")
    with pytest.raises(UserError, match="no image is finished"):
        session.export(tmp_path / "coco", "coco", include)
    session.objects.finish([slides.path(1), slides.path(2)])
    assert (
        session.export(tmp_path / "coco", "coco", include).left_out["in an image that is not finished"] == 1
    )
    assert sorted(file.name for file in (tmp_path / "coco" / "images").iterdir()) == [
        "slide1.jpg",
        "slide2.jpg",
    ]
    session.export(tmp_path / "counts", "counts")
    rows = csv.DictReader((tmp_path / "counts").read_text("utf-8-sig").splitlines())
    assert [(row["total"], row["finished"]) for row in rows] == [("1", "FALSE"), ("1", "TRUE"), ("0", "TRUE")]


def test_a_count_of_some_of_an_images_objects_is_not_finished(boxed, tmp_path):
    boxed.export(
        tmp_path / "counts", "counts", images=[each.object_id for each in boxed.objects.results()[1:]]
    )
    rows = csv.DictReader((tmp_path / "counts").read_text("utf-8-sig").splitlines())
    assert [row["finished"] for row in rows] == ["FALSE", "TRUE", "TRUE"]


def test_no_animal_is_invented_for_a_rejected_failed_or_human_frame(slides, slide_session):
    source = slides.megadetector([[(0, "1", 0.9)]])
    content = json.loads(source.read_text())
    content["images"].append({"file": "images/slide1.jpg", "failure": "Failure inference"})
    source.write_text(json.dumps(content))
    slide_session.import_boxes(source)
    slide_session.reject(slides.path(2))
    slide_session.confirm(slides.path(3), "Human")
    _, failed, rejected, human = json.loads(export(slide_session, "megadetector", slides.images).read_text())[
        "images"
    ]
    assert (failed["detections"], rejected["detections"]) == (None, [])
    assert [each["category"] for each in human["detections"]] == ["2"]
