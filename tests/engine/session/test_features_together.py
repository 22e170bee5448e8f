"""Where objects, events, the background class, imports and hand-overs meet."""

import csv
import json
import shutil

import pytest
from PIL import Image

from fsosr import Session, UserError
from fsosr.results import item_path
from tests.engine.session.said import said
from tests.engine.slides import fractions


def confirmed(session):
    return {each.box: each.label for each in session.objects.results() if each.status == "confirmed"}


@pytest.fixture
def detected(slides, slide_session):
    """The first slide has two objects, and the detector is surer of the first."""
    slide_session.import_boxes(slides.megadetector([[(0, "1", 0.9), (1, "1", 0.5)]]))
    return slide_session


def test_the_path_of_an_object_that_is_asked_about_labels_that_object_alone(slides, slide_session):
    slide_session.import_boxes(slides.coco(labelled=3), unlabelled=["thing"])
    asked = slide_session.next_to_review(1)
    slide_session.confirm(asked, "new")
    assert asked == [slides.path(3)]
    labelled = [each.object_id for each in slide_session.objects.results() if each.label == "new"]
    assert len([each for each in slide_session.objects.results() if each.status == "confirmed"]) == 13
    assert asked[0].object_id in labelled


def test_the_path_of_an_object_makes_an_example_of_that_object(detected):
    second = detected.objects.results()[1]
    assert detected.add_examples("fish", item_path(second.path, second.object_id)).added == 1
    assert confirmed(detected) == {second.box: "fish"}


def test_a_search_lists_an_image_once_however_many_objects_it_has(slides, slide_session):
    slide_session.import_boxes(slides.coco())
    assert slide_session.search("slide", 3) == [slides.path(slide) for slide in range(3)]


def test_an_images_class_passes_to_no_object_if_another_has_it_already(slides, detected, tmp_path):
    detected.confirm([detected.objects.results()[1].object_id], "fish")
    (tmp_path / "old.csv").write_text("path,label\nslide0.jpg,fish\n")
    detected.import_labels(tmp_path / "old.csv")
    assert list(confirmed(detected).values()) == ["fish"]


def test_a_row_of_the_table_of_objects_labels_its_own_object(slides, detected, tmp_path):
    detected.export(table := tmp_path / "objects.csv", "objects")
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    rows[1] |= {"status": "confirmed", "label": "fish"}
    with table.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    assert not detected.import_labels(table).problems
    [(box, label)] = confirmed(detected).items()
    assert (box, label) == (pytest.approx(fractions(1), abs=1e-5), "fish")


def background(session):
    return {info.id: info.name for info in session.snapshot().classes}.get(session.snapshot().background)


def test_the_background_class_stays_that_when_it_is_renamed_and_goes_when_it_is_merged(slides, slide_session):
    slide_session.settings.set_job("cameras")
    slide_session.confirm(slides.path(0), "empty")
    slide_session.confirm(slides.path(1), "leaves")
    slide_session.classes.rename("empty", "no animal")
    assert background(slide_session) == "no animal"
    slide_session.undo()
    slide_session.classes.merge("empty", "leaves")
    assert background(slide_session) is None


def test_a_colleague_gets_the_same_background_class_and_events(slides, slide_session, tmp_path):
    slide_session.confirm(slides.path(0), "leer")
    slide_session.subjects.set_background("leer")
    slide_session.events.set_gap(5)
    slide_session.share(slides.path(1), tmp_path / "theirs")
    with Session.open(tmp_path / "theirs" / "theirs.fsgui") as theirs:
        assert (background(theirs), theirs.snapshot().event_gap) == ("leer", 5)


def test_crops_are_of_the_subjects_even_if_the_cache_was_deleted(slides, slide_session, tmp_path):
    def sizes(session, name):
        session.export(tmp_path / name, "crops")
        return [Image.open(file).size for file in sorted((tmp_path / name).rglob("*.jpg"))]

    slide_session.subjects.set_look("close")
    slide_session.confirm(slides.path(0), "fir")
    slide_session.settle()
    slide_session.subjects.correct_box(int(slide_session.snapshot().ids[0]), fractions(0))
    slide_session.confirm(slides.path(1), "fish")
    slide_session.settle()
    before = sizes(slide_session, "before")
    slide_session.close()
    shutil.rmtree(f"{slide_session.path}-cache")
    with Session.open(slide_session.path) as session:
        assert sizes(session, "after") == before


def test_an_imported_box_with_the_images_class_leaves_the_others_unlabelled(slides, slide_session):
    slide_session.confirm(slides.path(0), "person")
    slide_session.import_boxes(slides.megadetector([[(0, "2", 0.9), (1, "1", 0.5)]]))
    assert list(confirmed(slide_session)) == [pytest.approx(fractions(0), abs=1e-5)]


@pytest.mark.parametrize("imported", [False, True])
def test_an_images_class_passes_to_its_first_box_after_reopening(slides, slide_session, imported):
    slide_session.confirm(slides.path(0), "fir")
    slide_session.close()
    with Session.open(slide_session.path) as session:
        if imported:
            session.import_boxes(slides.megadetector([[(0, "1", 0.9)]]))
        else:
            session.objects.draw(slides.path(0), fractions(0))
        assert list(confirmed(session).values()) == ["fir"]


def test_frames_without_a_detection_are_still_background_once_frozen(slides, slide_session, tmp_path):
    slide_session.import_boxes(slides.megadetector([[(0, "1", 0.9)], [], [(1, "1", 0.9)]]))
    slide_session.confirm([slides.path(0), slides.path(2)], ["fir", "fish"])
    slide_session.settle()
    slide_session.settings.freeze()
    slide_session.export(tmp_path / "out.json", "megadetector")
    assert json.loads((tmp_path / "out.json").read_text())["images"][1]["detections"] == []


def test_an_example_keeps_its_unlabelled_objects_so_that_no_set_lacks_a_box(slides, detected, tmp_path):
    detected.confirm([detected.objects.results()[0].object_id], "fir")
    detected.library.remove(slides.images)
    assert [each.status == "confirmed" for each in detected.objects.results()] == [True, False]
    with pytest.raises(UserError, match="box with no label yet"):
        detected.export(tmp_path / "set", "coco")


def test_a_box_can_be_drawn_on_an_example_of_the_background_class(slides, tmp_path):
    with Session.open(slides.folder / "job.fsgui", create=True) as session:
        session.add_examples("empty", slides.path(0))
        drawn = session.objects.draw(slides.path(0), fractions(0))
        assert [each.object_id for each in session.objects.results()] == [drawn]


def test_choosing_the_same_backbone_again_keeps_the_classes_that_have_only_a_name(session, second_network):
    session.use_backbone("fast")
    session.add_names(["red"])
    session.use_backbone("fast")
    assert session.snapshot().second.chosen


def test_retraining_the_heads_tests_no_object_against_others_of_its_image(slides, slide_session):
    slide_session.import_boxes(slides.coco(labelled=1), unlabelled=["thing"])
    slide_session.confirm(
        [slide_session.objects.draw(slides.path(0), (0, 0, 1, 0.1 * n)) for n in (1, 2)], "fish"
    )
    slide_session.settings.use_method("prototype")
    with pytest.raises(UserError, match="two or more scenes"):
        slide_session.adapt()


def test_a_search_finds_an_accent_as_a_mac_stores_it(slides, slide_session):
    slides.path(0).rename(slides.images / "me\u0301sange.jpg")
    slide_session.scan(slides.images)
    assert len(slide_session.search("M\u00e9sange")) == 1


def test_a_folder_that_is_removed_with_its_labels_comes_back_blank(slides, slide_session):
    slide_session.import_boxes(slides.coco())
    slide_session.labelling.set_fields(slides.path(0), {"note": "cracked"})
    slide_session.library.remove(slides.images, keep_labels=False)
    slide_session.scan(slides.images)
    # An image that stayed finished without its boxes would be exported as one that holds no objects.
    assert not any(result.finished for result in slide_session.results())
    slide_session.import_boxes(slides.coco())
    assert not any(result.fields for result in slide_session.objects.results())


def test_copies_keep_all_that_they_showed_when_the_first_folder_is_removed(slides, slide_session, tmp_path):
    slide_session.import_boxes(slides.coco(labelled=2), unlabelled=["thing"])
    slide_session.labelling.set_fields(slides.path(0), {"note": "cracked"})
    slide_session.scan(shutil.copytree(slides.images, tmp_path / "copies"))
    before = said(slide_session)
    slide_session.library.remove(slides.images, keep_labels=False)
    assert said(slide_session) == before
    assert [result.finished for result in slide_session.results()] == [True] * 4
