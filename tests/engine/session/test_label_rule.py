"""The label rule where boxes, copies, events, imports and colleagues meet, case by case."""

import copy
import pickle
import shutil

import pytest

from fsosr import Session, UserError
from fsosr.labels import Rank
from tests.engine.cards import FRAMES
from tests.engine.session.said import Item, Said, ids_of, rounded, said
from tests.engine.slides import fractions


def own(session, file):
    """What is said about a file and its objects, by box. An item of which nothing is said is left out."""
    return {item.box: each for item, each in said(session).items() if item.file == file and each != Said()}


def image_row(session, path):
    [result] = [result for result in session.results() if result.path == path]
    return result.status, result.label


def colleague(session, items, folder):
    session.share(items, folder)
    shutil.copytree(f"{session.path}-cache", folder / f"{folder.name}.fsgui-cache")
    return Session.open(folder / f"{folder.name}.fsgui")


# Boxes that arrive on a labelled picture


@pytest.mark.parametrize("how", ["drawn", "imported"])
@pytest.mark.parametrize(("status", "label"), [("confirmed", "elk"), ("accepted", "elk"), ("rejected", "")])
def test_a_box_takes_no_label_away(slides, slide_session, how, status, label):
    session, image = slide_session, slides.path(0)
    if status == "rejected":
        session.reject(image)
    else:
        (session.confirm if status == "confirmed" else session.labelling.accept)(image, label)
    if how == "drawn":
        session.objects.draw(image, fractions(0))
    else:
        session.import_boxes(slides.megadetector([[(0, "1", 0.9), (1, "1", 0.4)]]))
    assert image_row(session, image) == (status, label)


def test_a_detectors_guess_does_not_replace_a_confirmed_label(slides, slide_session):
    slide_session.confirm(slides.path(0), "elk")
    slide_session.import_boxes(slides.megadetector([[(0, "3", 0.21)]]))
    assert image_row(slide_session, slides.path(0)) == ("confirmed", "elk")
    assert own(slide_session, "slide0.jpg") == {
        None: Said(Rank.ANSWERED, "elk"),
        rounded(fractions(0)): Said(Rank.GUESSED, "vehicle"),
    }


def test_a_corrected_box_leaves_no_old_label_under_it(slides, slide_session):
    session, image = slide_session, slides.path(0)
    session.confirm(image, "deer")
    box = session.objects.draw(image, fractions(0))
    session.confirm([box], "fox")
    twin = shutil.copy(image, image.with_name("copy.jpg"))
    session.scan(slides.images)
    assert image_row(session, twin) == ("confirmed", "fox")
    session.objects.remove([box])
    assert [image_row(session, path) for path in (image, twin)] == [("confirmed", "fox")] * 2


def test_importing_boxes_again_brings_back_no_label_and_no_class(slides, slide_session):
    session, source = slide_session, slides.coco()
    session.import_boxes(source)
    session.unlabel([next(each.object_id for each in session.objects.results() if each.label == "fir")])
    session.classes.delete("fish")
    before = said(session)
    report = session.import_boxes(source)
    assert said(session) == before
    assert session.classes.names() == ["fir", "flower"]
    assert any("which you deleted" in cause for cause in report.unused)


def test_two_objects_of_one_image_are_two_paths(slides, slide_session):
    slide_session.import_boxes(slides.coco())
    first, second, *_ = paths = [each.path for each in slide_session.objects.results()]
    assert len(set(paths)) == len(paths)
    before = said(slide_session)
    for twin in (copy.copy(first), copy.deepcopy(first), pickle.loads(pickle.dumps(first)), first.resolve()):
        assert twin == first != second
        slide_session.confirm(twin, "new")
        assert sum(each != before[item] for item, each in said(slide_session).items()) == 1


# Events


def test_only_the_frame_that_was_seen_is_learnt_from_when_an_event_is_rejected(card, card_session):
    frames = sorted(card.photos.rglob("*.JPG"))[:FRAMES]
    card_session.events.reject(frames[0])
    results = card_session.results(card.photos)[:FRAMES]
    assert {result.status for result in results} == {"rejected"}
    assert [result.rank for result in results] == [Rank.ANSWERED, Rank.ACCEPTED, Rank.ACCEPTED]


def test_naming_a_group_overwrites_no_rejected_image(session, job):
    rejected = job.of("snail")[0]
    session.reject(rejected)
    groups = session.unknown_groups()
    assert set(job.of("snail")) & {path for group in groups for path in group}
    for number, group in enumerate(groups):
        session.confirm(group, f"group {number}")
    assert image_row(session, rejected) == ("rejected", "")


# Colleagues


def test_a_colleagues_drawn_moved_and_removed_boxes_come_back(slides, slide_session, tmp_path):
    session, image = slide_session, slides.path(0)
    session.confirm([session.objects.draw(image, fractions(0))], "fir")
    session.objects.draw(image, fractions(1))
    with colleague(session, image, tmp_path / "ana") as ana:
        ids = {item.box: id_ for item, id_ in ids_of(ana).items()}
        moved = ana.objects.move(ids[rounded(fractions(0))], (0.1, 0.1, 0.4, 0.5))
        ana.objects.remove([ids[rounded(fractions(1))]])
        ana.confirm([ana.objects.draw(moved, fractions(2))], "fish")
        ana.objects.finish([moved])
        theirs = said(ana)
    plan = session.import_labels(ana.path)
    assert "1 new, 1 moved, 1 removed" in plan.counts
    assert {item: each for item, each in said(session).items() if item.file == image.name} == theirs
    assert all(each.finished for each in session.objects.results())
    assert not session.import_labels(ana.path).changes_anything


def test_a_colleague_cannot_remove_a_confirmed_box_unasked(slides, slide_session, tmp_path):
    slide_session.import_boxes(slides.coco())
    before = said(slide_session)
    with colleague(slide_session, slides.path(0), tmp_path / "ana") as ana:
        ana.objects.remove([ids_of(ana)[Item("slide0.jpg", rounded(fractions(0)))]])
    assert len(slide_session.import_labels(ana.path).disagreements) == 1
    assert said(slide_session) == before
    slide_session.import_labels(ana.path, overwrite=True)
    assert len(said(slide_session)) == len(before) - 1


def test_a_colleagues_correction_of_one_frame_leaves_the_visit_one_species(card, card_session, tmp_path):
    frames = sorted(card.photos.rglob("*.JPG"))[:FRAMES]
    card_session.events.accept(frames[0], "deer")
    with colleague(card_session, frames[1], tmp_path / "ana") as ana:
        ana.confirm([ids_of(ana)[Item(frames[1].name)]], "fox")
    card_session.import_labels(ana.path)
    assert [image_row(card_session, frame) for frame in frames] == [
        ("accepted", "fox"),
        ("confirmed", "fox"),
        ("accepted", "fox"),
    ]


def test_a_renamed_session_knows_its_hand_over_and_hears_of_withdrawn_labels(slides, slide_session, tmp_path):
    slide_session.confirm([slides.path(0), slides.path(1)], "fir")
    with colleague(slide_session, slides.path(0), tmp_path / "ana") as ana:
        ana.unlabel([ids_of(ana)[Item("slide1.jpg")]])
    slide_session.unlabel(slides.path(0))
    slide_session.save_copy(slides.folder / "renamed.fsgui")
    with Session.open(slides.folder / "renamed.fsgui") as renamed:
        plan = renamed.import_labels(ana.path)
    assert not plan.changes_anything
    assert any("took back 1 label" in note for note in plan.notes)


# Fields


def test_a_pictures_fields_outlast_the_box_that_took_them_over(slides, slide_session):
    slide_session.confirm(slides.path(0), "deer")
    slide_session.labelling.set_fields(slides.path(0), {"count": 5})
    first, second = (slide_session.objects.draw(slides.path(0), fractions(place)) for place in (0, 1))
    slide_session.confirm([second], "deer")
    slide_session.objects.remove([first])
    assert slide_session.results()[0].fields == {"count": 5}


def test_fields_go_wherever_the_label_goes(slides, slide_session):
    session, image = slide_session, slides.path(0)
    session.confirm(image, "deer")
    session.labelling.set_fields(image, {"count": 2, "note": "=limps"})
    expected = Said(Rank.ANSWERED, "deer", (("count", 2), ("note", "=limps")))
    box = session.objects.move(session.objects.draw(image, fractions(0)), fractions(1))
    shutil.copy(image, image.with_name("copy.jpg"))
    session.scan(slides.images)
    assert own(session, image.name) == own(session, "copy.jpg") == {rounded(fractions(1)): expected}
    session.objects.remove([box])
    session.close()
    with Session.open(session.path) as session:
        assert own(session, image.name) == own(session, "copy.jpg") == {None: expected}
        session.labelling.set_fields(image, {"note": None})
        assert session.results()[0].fields == {"count": 2}
        session.undo()
        assert own(session, image.name) == {None: expected}


def test_a_colleagues_fields_come_back_unless_the_user_has_changed_them(slides, slide_session, tmp_path):
    session, image = slide_session, slides.path(0)
    session.labelling.set_fields(image, {"count": 1, "sex": "male"})
    with colleague(session, image, tmp_path / "ana") as ana:
        ana.labelling.set_fields(list(ids_of(ana).values()), {"count": 2, "sex": "female"})
    session.labelling.set_fields(image, {"count": 3})
    session.import_labels(ana.path)
    assert session.results()[0].fields == {"count": 3, "sex": "female"}


@pytest.mark.parametrize(
    "fields", [{"": 1}, {" count": 1}, {"count": float("nan")}, {"count": [1]}, {"count": 10**400}]
)
def test_a_field_needs_a_name_and_a_text_or_a_number(slides, slide_session, fields):
    with pytest.raises(UserError, match="field"):
        slide_session.labelling.set_fields(slides.path(0), fields)
