"""Objects in a session: drawing them, their files, their scenes and their exports."""

import csv
import json
import shutil

import numpy as np
import pytest
import yaml
from PIL import Image

from fsosr import Session
from fsosr.errors import UserError
from fsosr.exchange.xmp import xmp_of
from fsosr.session.operations.upkeep import Upkeep
from tests.engine.slides import CORNERS, SIDE, fractions, kind_at


def objects(session):
    return [(result.relative, result.label, result.box) for result in session.objects.results()]


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def boxed(slides, slide_session):
    """Every object is confirmed, but for those of the last slide."""
    slide_session.import_boxes(slides.coco(labelled=3), unlabelled=["thing"])
    return slide_session


def test_drawing_moving_and_removing_can_be_undone_after_reopening(slides, slide_session):
    slide_session.confirm(slides.path(0), "fir")
    first = slide_session.objects.draw(slides.path(0), (0, 0, 0.5, 0.5))
    moved = slide_session.objects.move(first, (0.1, 0, 0.5, 0.5))
    assert objects(slide_session) == [("slide0.jpg", "fir", (0.1, 0, 0.5, 0.5))]
    slide_session.objects.remove([moved])
    assert slide_session.results()[0].label == "fir"
    assert not objects(slide_session)
    slide_session.close()
    with Session.open(slide_session.path) as session:
        for left in (0.1, 0):
            session.undo()
            assert objects(session) == [("slide0.jpg", "fir", (left, 0, 0.5, 0.5))]
        session.undo()
        assert not objects(session)
        assert len(session.snapshot().ids) == 4


def test_a_box_on_an_empty_image_is_not_empty_and_a_slip_is_refused(slides, slide_session):
    slide_session.settings.set_job("objects")
    slide_session.confirm(slides.path(0), "empty")
    slide_session.objects.draw(slides.path(0), fractions(0))
    assert slide_session.objects.results()[0].status != "confirmed"
    for box in ((0.5, 0.5, 0.2, 0.9), (0.5, 0.5, 0.501, 0.9), (0, 0, np.nan, 1)):
        with pytest.raises(UserError, match="in order"):
            slide_session.objects.draw(slides.path(0), box)


def test_objects_follow_a_moved_file_but_not_a_replaced_one(slides, boxed):
    slides.path(0).rename(slides.images / "renamed.jpg")
    Image.new("RGB", (400, 300), "red").save(slides.path(1))
    boxed.scan(slides.images)
    found = [(result.relative, result.missing) for result in boxed.objects.results()]
    assert found[:8] == [("renamed.jpg", False)] * 4 + [("slide1.jpg", True)] * 4
    assert boxed.results(slides.images)[1].note == ""


def test_the_objects_of_copies_share_their_labels(slides, slide_session):
    shutil.copy(slides.path(0), slides.images / "copy.jpg")
    slide_session.scan(slides.images)
    ids = [
        slide_session.objects.draw(path, fractions(0))
        for path in (slides.path(0), slides.images / "copy.jpg")
    ]
    slide_session.confirm(ids[:1], "fir")
    assert [result.status for result in slide_session.objects.results()] == ["confirmed"] * 2


def test_an_images_objects_are_asked_about_singly_and_held_out_together(slides, boxed):
    assert boxed.next_to_review(10) == [slides.path(3)] * 4
    boxed.unlabel(slides.path(1))
    boxed.unlabel(slides.path(2))
    with pytest.raises(UserError, match="two scenes"):
        boxed.report()


def test_size_tells_apart_objects_that_look_the_same(tmp_path):
    sides = [20, 40, 21, 42, 19, 38, 22, 41, 20, 39, 21, 40]
    (folder := tmp_path / "plain").mkdir()
    Image.new("RGB", (600, 100), "grey").save(folder / "plain.png")
    with Session.open(tmp_path / "sizes.fsgui", create=True) as session:
        session.scan(folder)
        ids = [
            session.objects.draw(folder / "plain.png", (place / 12, 0, place / 12 + side / 600, side / 100))
            for place, side in enumerate(sides)
        ]
        session.confirm(ids[:6], ["small", "large"] * 3)
        assert [result.best_class for result in session.objects.results()] == ["small", "large"] * 6


def test_a_box_that_is_drawn_while_others_are_read_is_read_too(slides, slide_session):
    def draw(progress):
        slide_session.objects.draw(slides.path(1), (0.1, 0.1, 0.3, 0.3))

    slide_session.objects.draw(slides.path(0), (0.1, 0.1, 0.3, 0.3))
    slide_session.run(Upkeep.catch_up(), draw)
    assert slide_session.files().is_object.sum() == 2
    assert not slide_session.snapshot().behind


def test_one_animal_in_each_frame_of_a_burst_is_an_event(card_session):
    grouping, ids = card_session.files().grouping, card_session.snapshot().ids
    frames = ids[grouping.frames(int(np.argmax(grouping.sizes)))].tolist()
    first, second = (card_session.objects.draw(frame, (0.2, 0.2, 0.6, 0.6)) for frame in frames[:2])
    files = card_session.files()
    assert files.ids[files.grouping.frames(int(np.searchsorted(files.ids, first)))].tolist() == [
        first,
        second,
    ]
    card_session.objects.draw(first, (0.6, 0.6, 0.9, 0.9))
    files = card_session.files()
    assert (files.grouping.sizes[files.is_object] == 1).all()


@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_a_detection_set_has_only_complete_images_and_imports_back(slides, boxed, tmp_path, format):
    boxed.confirm([boxed.objects.results()[12].object_id], "fir")
    report = boxed.export(tmp_path / "out", format)
    assert report.counts.startswith("12 objects (12 confirmed)")
    assert report.left_out["in an image that has a box with no label yet"] == 1
    assert len(list((tmp_path / "out").rglob("*.jpg"))) == 3
    with Session.open(tmp_path / "back.fsgui", create=True) as back:
        back.scan(slides.images, boxes=tmp_path / "out")
        for (*theirs, box), (*ours, original) in zip(objects(back), objects(boxed)[:12], strict=True):
            assert theirs == ours
            assert box == pytest.approx(original, abs=1e-5)


def test_coco_has_pixels_and_yolo_splits_by_image(slides, boxed, tmp_path):
    boxed.confirm([boxed.objects.results()[3].object_id], "normal")
    boxed.export(tmp_path / "coco", "coco", skip_classes=["fish"])
    coco = json.loads((tmp_path / "coco" / "annotations.json").read_text())
    assert [each["name"] for each in coco["categories"]] == ["fir", "flower", "normal"]
    assert coco["annotations"][0]["bbox"] == [*CORNERS[0], SIDE, SIDE]
    assert (
        coco["images"][0].items() >= {"file_name": "images/slide0.jpg", "width": 400, "height": 300}.items()
    )
    boxed.export(tmp_path / "yolo", "yolo")
    assert yaml.safe_load((tmp_path / "yolo" / "data.yaml").read_text())["names"][3] == "normal"
    assert [len(file.read_text().splitlines()) for file in tmp_path.glob("yolo/labels/*/*")] == [4, 4, 4]


def test_crops_tables_detections_and_sidecars(slides, boxed, tmp_path):
    for format in ("folders", "objects", "counts", "csv", "megadetector", "xmp"):
        boxed.export(tmp_path / format, format)
    crops = sorted((tmp_path / "folders" / "fish").iterdir())
    assert [Image.open(crop).size for crop in crops] == [(SIDE, SIDE)] * 4
    table = rows(tmp_path / "objects")
    assert (len(table), table[1]["label"], float(table[1]["x"])) == (16, kind_at(0, 1), CORNERS[1][0])
    assert [rows(tmp_path / "counts")[0][name] for name in ("fir", "fish", "total")] == ["2", "1", "4"]
    assert len(rows(tmp_path / "csv")) == 4
    images = json.loads((tmp_path / "megadetector").read_text())["images"]
    assert [len(image["detections"]) for image in images] == [4] * 4
    assert [each["classifications"] for each in images[0]["detections"][:2]] == [[["0", 1]], [["1", 1]]]
    boxed.export(slides.images, "xmp")
    assert xmp_of(slides.path(0)).labels == ["fir", "fish", "flower"]


def test_a_format_for_objects_says_so_in_a_session_without_any(slide_session, tmp_path):
    with pytest.raises(UserError, match="import or draw some boxes"):
        slide_session.export(tmp_path / "out", "coco")


def test_no_object_passes_as_background_until_one_was_confirmed_as_that(session, job):
    session.subjects.set_look("whole")
    session.subjects.set_background("fish")
    session.settings.set_threshold(0.999)
    first, _ = (session.objects.draw(path, (0, 0, 1, 0.99)) for path in job.of("fish")[:2])
    assert {(each.status, each.note) for each in session.objects.results()} == {
        ("unknown", "not safely fish")
    }
    session.confirm([first], "fish")
    assert [each.label for each in session.objects.results()] == ["fish", "fish"]
