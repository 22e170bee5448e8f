"""Boxes in: each format, and what users' real files do."""

import shutil

import numpy as np
import pytest
from PIL import Image

from fsosr import Session
from fsosr.errors import UserError
from fsosr.images.boxes import MAX_BOXES, cut_out, stored_box, upright_box
from fsosr.images.decode import Source
from fsosr.images.orientation import turn_upright
from fsosr.images.region import Region
from tests.engine.slides import CORNERS, Slides, fractions, kind_at

TRUTH = [kind_at(slide, place) for slide in range(4) for place in range(4)]


def answers(session):
    return [(result.status.value, result.label) for result in session.objects.results()]


def set_orientation(path, orientation):
    """As a photo manager turns a picture: the compressed pixels stay."""
    exif = Image.Exif()
    exif[0x0112] = orientation
    packet, content = exif.tobytes(), path.read_bytes()
    path.write_bytes(content[:2] + b"\xff\xe1" + (len(packet) + 2).to_bytes(2) + packet + content[2:])


@pytest.mark.parametrize("format", ["coco", "yolo", "voc"])
def test_categories_become_confirmed_objects_in_one_step(slides, slide_session, format):
    report = slide_session.import_boxes(getattr(slides, format)())
    assert str(report) == "Added 16 objects in 4 images; labels: 16 confirmed."
    assert answers(slide_session) == [("confirmed", kind) for kind in TRUTH]
    boxes = [result.box for result in slide_session.objects.results()]
    assert np.allclose(boxes, [fractions(place) for place in range(4)] * 4, atol=2e-4)
    assert slide_session.files().is_object.all()
    slide_session.undo()
    assert not slide_session.objects.results()
    assert not slide_session.classes.names()
    assert len(slide_session.snapshot().ids) == 4


def test_the_other_objects_are_recognised_and_each_file_is_decoded_once(slides, tmp_path, monkeypatch):
    decoded, decode = [], Source.decode
    monkeypatch.setattr(Source, "decode", lambda source, side: decoded.append(side) or decode(source, side))
    with Session.open(tmp_path / "cold.fsgui", create=True) as session:
        session.scan(slides.images, boxes=slides.coco(labelled=3), unlabelled=["THING"])
        assert [result.best_class for result in session.objects.results()[12:]] == TRUTH[12:]
        assert session.classes.names() == ["fir", "fish", "flower"]
        first, *_, last = session.results()
        unlabelled = session.objects.results()[12:]
    assert len(decoded) == 4
    assert (first.status, first.label, first.note) == (
        "confirmed",
        "fir",
        "4 objects: 2 fir, 1 fish, 1 flower.",
    )
    assert last.status != "confirmed"
    assert last.confidence == min(result.confidence for result in unlabelled)


def test_importing_again_in_any_format_adds_nothing_and_undoes_nothing(slides, slide_session):
    slide_session.import_boxes(slides.coco())
    removed, moved, corrected = (result.object_id for result in slide_session.objects.results()[:3])
    slide_session.objects.remove([removed])
    slide_session.objects.move(moved, (0.5, 0, 1, 0.5))
    slide_session.confirm([corrected], "fir")
    before = slide_session.objects.results()
    for source in (slides.coco(), slides.yolo(), slides.voc()):
        assert slide_session.import_boxes(source).unused == {
            "boxes that were there already": 14,
            "boxes that you removed or moved": 2,
            "categories that differ from the labels that were there": 1,
        }
    assert slide_session.objects.results() == before


def test_a_detectors_guesses_are_not_confirmed_and_its_weak_boxes_stay_out(slides, slide_session):
    source = slides.megadetector([[(0, "1", 0.9), (1, "1", 0.1)], [(0, "2", 0.8)], [], [(2, "1", 0.15)]])
    report = slide_session.import_boxes(source)
    assert answers(slide_session) == [("unknown", ""), ("accepted", "person")]
    assert report.unused == {"boxes with a confidence below 0.2": 2}
    assert [(result.status, result.label) for result in slide_session.results()[2:]] == [
        ("accepted", "empty")
    ] * 2
    assert slide_session.import_boxes(source, confidence=0.05).added == 2
    slide_session.confirm([slide_session.objects.results()[1].object_id], "fish")
    slide_session.import_boxes(source, confidence=0.5)
    assert [result.subject_score for result in slide_session.objects.results()] == [0.9, 0.1, 0.8]


@pytest.mark.parametrize("examples_first", [True, False])
def test_a_whole_example_teaches_through_its_surest_detection(
    slides, slide_session, tmp_path, examples_first
):
    (tmp_path / "support" / "fish").mkdir(parents=True)
    shutil.copy(slides.path(0), tmp_path / "support" / "fish")
    source = slides.megadetector([[(0, "1", 0.4), (1, "1", 0.9)]])
    steps = [
        lambda: slide_session.add_support(tmp_path / "support"),
        lambda: slide_session.import_boxes(source),
    ]
    for step in steps if examples_first else reversed(steps):
        step()
    assert [status == "confirmed" for status, _ in answers(slide_session)] == [False, True]
    assert len(slide_session.results()) == 4


def test_what_cannot_be_used_is_counted_with_its_cause(slides, slide_session):
    def spoil(content):
        boxes = content["annotations"]
        boxes[0]["bbox"] = [-30, 250, 100, 100]
        boxes[1]["bbox"], boxes[2]["bbox"], boxes[3]["bbox"] = [500, 0, 20, 20], [1, 2, 3], None
        boxes[4]["iscrowd"], boxes[5]["image_id"], boxes[6]["bbox"] = 1, 99, boxes[7]["bbox"]
        content["images"][2]["file_name"], content["images"][3]["width"] = "elsewhere.jpg", 900

    report = slide_session.import_boxes(slides.coco(edit=spoil))
    assert report.unused == {
        "boxes outside their image or without area": 1,
        "boxes that are not four numbers": 1,
        "annotations without a box": 1,
        "boxes around a crowd": 1,
        "boxes of no image in the file": 1,
        "boxes that are given twice": 1,
        "boxes of images that are not here, such as elsewhere.jpg": 4,
        "boxes drawn on a picture of another shape": 4,
    }
    assert slide_session.objects.results()[0].box == pytest.approx((0, 250 / 300, 70 / 400, 1))


def test_a_wrong_source_or_too_many_boxes_is_refused_and_changes_nothing(slides, slide_session):
    def crowd(content):
        content["annotations"] = [
            {"image_id": 0, "bbox": [number % 300, number // 300, 9, 9]} for number in range(MAX_BOXES + 1)
        ]

    def rename(content):
        for image in content["images"]:
            image["file_name"] = f"other {image['id']}.jpg"

    for edit, message in ((crowd, "at most 5,000 boxes"), (rename, "such as other 0.jpg")):
        with pytest.raises(UserError, match=message):
            slide_session.import_boxes(slides.coco(edit=edit))
    with pytest.raises(UserError, match="no category “frog”"):
        slide_session.import_boxes(slides.coco(), unlabelled=["frog"])
    (slides.folder / "cut.json").write_text('{"images": [')
    for name, message in (
        ("cut.json", "not complete JSON"),
        ("images", "no boxes"),
        ("gone", "cannot be read"),
    ):
        with pytest.raises(UserError, match=message):
            slide_session.import_boxes(slides.folder / name)
    assert not slide_session.undo()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_turns_with_its_pixels(orientation):
    stored = Image.fromarray(np.random.default_rng(0).integers(0, 255, (20, 40), np.uint8))
    box = Region(0.1, 0.2, 0.5, 0.9)
    turned = upright_box(box, orientation)
    assert cut_out(turn_upright(stored, orientation), turned) == turn_upright(
        cut_out(stored, box), orientation
    )
    assert stored_box(turned, orientation) == box


@pytest.mark.parametrize("turned_first", [True, False])
def test_boxes_stay_on_their_objects_in_a_photo_that_its_metadata_turns(slides, slide_session, turned_first):
    def turn():
        set_orientation(slides.path(0), 6)
        slide_session.scan(slides.images)

    steps = [turn, lambda: slide_session.import_boxes(slides.coco())]
    for step in steps if turned_first else reversed(steps):
        step()
    objects = slide_session.objects.results()[: len(CORNERS)]
    left, top, right, bottom = fractions(0)
    assert objects[0].box == pytest.approx((1 - bottom, left, 1 - top, right), abs=1e-5)
    assert [(result.label, result.image_size) for result in objects] == [
        (kind, (300, 400)) for kind in TRUTH[:4]
    ]


def test_a_saved_recogniser_is_applied_to_new_boxes_without_a_change_to_the_session(slides, tmp_path):
    card, file = tmp_path / "card", slides.folder / "job.fsgui"
    card.mkdir()
    shutil.move(slides.path(3), card)
    source = slides.coco(labelled=3)
    with Session.open(file, create=True) as session:
        session.scan(slides.images, boxes=source, unlabelled=["thing"])
    before = file.read_bytes()
    with Session.open(file, read_only=True) as session:
        session.hold()
        session.scan(card, boxes=source, unlabelled=["thing"])
        assert [result.best_class for result in session.objects.results() if result.root == card] == TRUTH[
            12:
        ]
    assert file.read_bytes() == before


def test_yolo_outlines_scores_and_a_list_of_names_beside_the_images(slides, slide_session):
    (slides.images / "classes.txt").write_text("\ufefffir\r\nno\r\n", encoding="utf-8")
    rows = ["1 0.1 0.1 0.4 0.1 0.3 0.5", "0 0.7 0.7 0.2 0.2 0.9", "0 0.7 0.3 0.2 0.2 0.1", "a note"]
    (slides.images / "slide0.txt").write_text("\n".join(rows))
    report = slide_session.import_boxes(slides.images)
    outline, guess = slide_session.objects.results()
    assert (outline.label, outline.box) == ("no", (0.1, 0.1, 0.4, 0.5))
    assert guess.status != "confirmed"
    assert "lines that are not YOLO boxes (1), boxes with a confidence below 0.2 (1)." in str(report)


@pytest.mark.parametrize("with_the_scan", [True, False])
def test_the_boxes_of_a_second_batch_go_to_it_and_not_to_namesakes_in_the_first(
    slides, slide_session, tmp_path, with_the_scan
):
    second = Slides(tmp_path / "second", count=2)
    second.images.mkdir(parents=True)
    for slide in range(second.count):
        Image.open(slides.path(slide)).rotate(180).save(second.path(slide))
    source = second.voc().rename(second.folder / "boxes")
    slide_session.scan(second.images, boxes=source if with_the_scan else None)
    slide_session.import_boxes(source)
    assert [result.root for result in slide_session.objects.results()] == [second.images] * 8


def test_bare_names_mean_the_images_of_the_folder_that_is_scanned_with_them(slides, slide_session, tmp_path):
    (card := tmp_path / "card").mkdir()
    Image.open(slides.path(0)).rotate(180).save(card / slides.path(0).name)
    slide_session.scan(card, boxes=Slides(tmp_path, count=1).coco())
    assert [result.root for result in slide_session.objects.results()] == [card] * 4


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_list_of_yolo_names_is_read_as_notepad_saves_it(slides, slide_session, encoding):
    labels = slides.yolo()
    (slides.folder / "data.yaml").unlink()
    (labels / "classes.txt").write_text("épicéa\npoisson\nfleur\n", encoding)
    slide_session.import_boxes(labels)
    assert slide_session.classes.names() == ["épicéa", "poisson", "fleur"]
