"""Finding objects from a few boxes, and how proposals meet the session's other features."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fsosr import Session, UserError
from fsosr.results import NO_OBJECTS_FOUND, Origin, Status
from fsosr.session.operations.upkeep import Upkeep
from tests.engine.dishes import OBJECTS, SIZE, Dishes, draw_dish, matches, things


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    dishes = Dishes(tmp_path_factory.mktemp("dishes")).draw()
    with Session.open(dishes.file, create=True) as session:
        session.scan(dishes.images, boxes=dishes.coco(0), find=True)
    return dishes.folder


@pytest.fixture
def dishes(template, tmp_path):
    return Dishes(shutil.copytree(template, tmp_path / "dishes"))


@pytest.fixture
def session(dishes):
    """The first dish is finished, and the other three have proposals."""
    with Session.open(dishes.file) as session:
        yield session


@pytest.fixture
def fresh(dishes):
    """A session that counts objects, and has no boxes yet."""
    dishes.file.unlink()
    with Session.open(dishes.file, create=True) as session:
        session.settings.set_job("objects")
        session.scan(dishes.images)
        yield session


def objects_in(session, name):
    name = name if isinstance(name, str) else f"dish{name}.png"
    return [result for result in session.objects.results() if result.relative == name]


def is_boxed_rightly(results, dish, **layout):
    """Each object has one box, and nothing else has any."""
    true = [box for kind, box in things(dish, **layout) if kind != "ring"]
    return len(results) == len(true) and set(matches([each.box for each in results], true)) == {1}


def proposals(session):
    """As they are now, without waiting for the detector."""
    snapshot = session.snapshot()
    return snapshot.ids[snapshot.proposed].tolist()


def table(session, path, format="counts"):
    report = session.export(path, format)
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file)), report


def test_a_box_file_for_one_image_gives_named_proposals_in_the_others(session):
    for dish in (1, 2, 3):
        found = objects_in(session, dish)
        assert is_boxed_rightly(found, dish)
        assert {(each.origin, each.finished) for each in found} == {(Origin.FOUND, False)}
        squares = [box for kind, box in things(dish) if kind == "square"]
        assert matches([each.box for each in found if each.best_class == "square"], squares) == [1, 1]
    assert session.settings.job().choice == "objects"


def test_a_few_boxes_give_the_rest_of_their_image_and_finishing_it_gives_the_others(fresh, dishes):
    discs = [box for kind, box in things(0) if kind == "disc"]
    for box in discs[:3]:
        fresh.objects.draw(dishes.path(0), box, "disc")
    assert set(matches([each.box for each in objects_in(fresh, 0)], discs)) == {1}
    others = fresh.results()[1:]
    assert [(each.status, each.label, each.best_class) for each in others] == [(Status.UNKNOWN, "", "")] * 3

    fresh.objects.finish(dishes.path(0))
    assert all(len(objects_in(fresh, dish)) >= len(discs) for dish in (1, 2, 3))
    assert fresh.objects.next_to_finish() in map(dishes.path, (1, 2, 3))
    fresh.undo()
    assert {each.relative for each in fresh.objects.results()} == {"dish0.png"}
    for _ in range(3):
        fresh.undo()
    assert not fresh.objects.results()


def test_a_fit_waits_for_the_features_of_the_first_box(fresh, dishes):
    fresh.objects.draw(dishes.path(0), (0.1, 0.1, 0.23, 0.27), "disc")
    fresh.run(Upkeep.fit())
    assert fresh.snapshot().has(Status.CONFIRMED).sum() == 1


def test_boxes_drawn_in_a_guessed_job_give_their_class_to_no_whole_image(fresh, dishes):
    fresh.settings.set_job("auto")
    for _, box in things(0)[:3]:
        fresh.objects.draw(dishes.path(0), box, "disc")
    assert [(each.status, each.best_class) for each in fresh.results()[1:]] == [(Status.UNKNOWN, "")] * 3
    assert fresh.settings.job().name == "objects"


def test_nothing_is_proposed_unless_it_is_asked_for(dishes):
    dishes.file.unlink()
    with Session.open(dishes.file, create=True) as session:
        session.scan(dishes.images, boxes=dishes.coco(0))
        session.objects.draw(dishes.path(1), things(1)[0][1])
        assert len(session.objects.results()) == OBJECTS + 1
        assert not session.snapshot().finding.is_on


def test_proposals_leave_no_step_to_undo_and_go_when_finding_is_undone(session):
    assert session.snapshot().undo == "find objects"
    session.undo()
    assert len(session.objects.results()) == OBJECTS
    session.redo()
    assert len(session.objects.results()) == 4 * OBJECTS


@pytest.mark.parametrize(
    "answer",
    [
        lambda session, item: session.confirm([item], "disc"),
        lambda session, item: session.accept([item]),
        lambda session, item: session.reject([item]),
        lambda session, item: session.labelling.set_fields([item], {"note": "odd"}),
    ],
)
def test_an_answered_proposal_is_stored_and_undo_makes_it_a_proposal_again(session, answer):
    item = next(each.object_id for each in objects_in(session, 1) if each.status is Status.SUGGESTED)
    answer(session, item)
    assert item not in proposals(session)
    session.objects.find(False)
    assert [(each.object_id, each.origin) for each in objects_in(session, 1)] == [(item, Origin.FOUND)]
    session.undo()
    session.undo()
    assert item in proposals(session)


def test_no_search_touches_a_box_that_was_drawn_moved_confirmed_or_removed(session, dishes):
    confirmed, moved, removed, covered = objects_in(session, 1)[:4]
    session.confirm([confirmed.object_id], "square")
    moved_id = session.objects.move(moved.object_id, np.add(moved.box, 0.01))
    session.objects.remove([removed.object_id])
    drawn = session.objects.draw(dishes.path(1), np.add(covered.box, -0.01))
    assert covered.object_id not in proposals(session)
    session.objects.finish(dishes.path(2))

    now = {each.object_id: each for each in objects_in(session, 1)}
    assert (now[confirmed.object_id].box, now[confirmed.object_id].label) == (confirmed.box, "square")
    assert now[moved_id].origin is now[drawn].origin is Origin.DRAWN
    boxes = [each.box for each in now.values()]
    assert matches(boxes, [each.box for each in (confirmed, moved, removed, covered)]) == [1, 1, 0, 1]


def test_removed_proposals_teach_the_detector_what_is_no_object(session):
    def proposed(kind, dish):
        true = [box for each, box in things(dish) if each == kind]
        return [each for each in objects_in(session, dish) if any(matches([each.box], true))]

    before = sum(each.subject_score for each in proposed("square", 3))
    session.objects.remove([each.path for dish in (1, 2) for each in proposed("square", dish)])
    assert sum(each.subject_score for each in proposed("square", 3)) < 0.8 * before
    assert len(proposed("disc", 3)) == 7


def test_removing_boxes_that_lay_askew_over_objects_keeps_those_objects_proposed(session, dishes):
    coco = json.loads(dishes.coco(1).read_text())
    for each in coco["annotations"]:
        each |= {"bbox": [each["bbox"][0] + 10, each["bbox"][1] + 10, 52, 52], "score": 0.9}
    (askew := dishes.folder / "askew.json").write_text(json.dumps(coco))
    session.scan(dishes.images, boxes=askew)
    imported = [each.path for each in objects_in(session, 1) if each.origin is Origin.IMPORTED]
    assert len(imported) == OBJECTS
    session.objects.finish(dishes.path(1), False)
    session.objects.remove(imported)
    assert is_boxed_rightly(objects_in(session, 1), 1)
    assert is_boxed_rightly(objects_in(session, 2), 2)


def test_finishing_keeps_the_proposals_in_one_step(session, dishes):
    before = [each.object_id for each in objects_in(session, 1)]
    session.objects.finish(dishes.path(1))
    assert not set(before) & set(proposals(session))
    assert [(each.object_id, each.finished) for each in objects_in(session, 1)] == [
        (id_, True) for id_ in before
    ]
    session.undo()
    assert set(before) <= set(proposals(session))


def test_finishing_as_shown_keeps_what_was_seen_and_replaces_no_answer(session):
    answered, suggested, unnamed, *_ = (each.object_id for each in objects_in(session, 1))
    session.confirm([answered], "square")
    image = int(session.files().image[session.files().ids == answered][0])
    session.objects.finish_as_shown(image, {answered: "disc", suggested: "disc", unnamed: ""})
    now = {each.object_id: each.answer and str(each.answer) for each in objects_in(session, 1)}
    assert now == {answered: "confirmed as 'square'", suggested: "accepted as 'disc'", unnamed: None}


def test_the_least_score_gives_fewer_or_more_proposals(session, tmp_path):
    session.objects.set_least_score(1)
    assert not proposals(session)
    assert [each.note for each in session.results()[1:]] == [NO_OBJECTS_FOUND] * 3
    rows, _ = table(session, tmp_path / "counts.csv")
    assert [(row["total"], row["finished"]) for row in rows] == [("9", "TRUE")] + [("0", "FALSE")] * 3
    session.objects.set_least_score(None)
    assert len(proposals(session)) == 3 * OBJECTS
    with pytest.raises(UserError, match="least score"):
        session.objects.set_least_score(0)


def test_reopening_and_a_deleted_cache_give_the_same_proposals(dishes):
    with Session.open(dishes.file) as session:
        before = proposals(session)
        assert len(before) == 3 * OBJECTS
        assert not session.snapshot().finding.waiting
    shutil.rmtree(f"{dishes.file}-cache")
    with Session.open(dishes.file) as session:
        session.settle()
        assert proposals(session) == before


def test_a_copy_shares_the_answers_to_its_proposals(session, dishes):
    shutil.copy(dishes.path(1), dishes.images / "copy.png")
    session.scan(dishes.images)
    removed, confirmed, *_ = objects_in(session, "copy.png")
    session.confirm([confirmed.path], "square")
    session.objects.remove([removed.path])
    session.objects.finish(dishes.path(1))
    own, copied = (
        [(each.box, each.answer, each.finished) for each in objects_in(session, name)]
        for name in (1, "copy.png")
    )
    assert own == copied
    assert len(own) == OBJECTS - 1
    assert [answer.label for _, answer, _ in own if answer] == ["square"]


def test_a_box_file_replaces_the_proposals_of_the_images_that_it_lists(session, dishes):
    session.import_boxes(dishes.coco(1))
    assert [each.origin for each in objects_in(session, 1)] == [Origin.IMPORTED] * OBJECTS


def test_a_label_for_the_whole_image_goes_to_no_proposal(session, dishes, tmp_path):
    (tmp_path / "labels.csv").write_text("path,label\ndish1.png,mouldy\n")
    session.import_labels(tmp_path / "labels.csv")
    assert session.results()[1].label == "mouldy"
    assert not any(each.answer for each in objects_in(session, 1))


def test_a_label_typed_in_the_objects_table_confirms_its_proposal(session, tmp_path):
    rows, _ = table(session, path := tmp_path / "objects.csv", "objects")
    row = next(row for row in rows if row["path"] == "dish1.png")
    assert (row["status"], row["origin"]) in {("suggested", "found"), ("unknown", "found")}
    row["label"] = "odd"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([list(row), *(each.values() for each in rows)])
    session.import_labels(path)
    assert [(each.object_id, each.label) for each in objects_in(session, 1) if each.answer] == [
        (int(row["object"]), "odd")
    ]
    assert len(proposals(session)) == 3 * OBJECTS - 1


def test_a_colleague_gets_proposals_of_their_own_and_sends_back_a_finished_image(session, dishes, tmp_path):
    session.share(dishes.path(1), tmp_path / "theirs")
    with Session.open(tmp_path / "theirs" / "theirs.fsgui") as theirs:
        assert not proposals(theirs)
        found = objects_in(theirs, 1)
        assert is_boxed_rightly(found, 1)
        theirs.confirm([each.path for each in found], "disc")
        theirs.objects.finish(Path(found[0].path))
    session.import_labels(tmp_path / "theirs" / "theirs.fsgui")
    assert [(each.status, each.finished) for each in objects_in(session, 1)] == [
        (Status.CONFIRMED, True)
    ] * OBJECTS


def test_coco_takes_proposals_only_on_request(session, tmp_path):
    session.settings.set_closed_set()
    for include, images in (("confirmed", 1), ("all", 4)):
        session.export(tmp_path / include, "coco", include)
        coco = json.loads((tmp_path / include / "annotations.json").read_text())
        assert (len(coco["images"]), len(coco["annotations"])) == (images, images * OBJECTS)
        assert sum("score" in each for each in coco["annotations"]) == (images - 1) * OBJECTS


def test_counts_gives_the_error_on_finished_images_that_were_held_out(session, dishes, tmp_path):
    rows, report = table(session, tmp_path / "one.csv")
    assert "Finish at least two images" in str(report)
    assert {row["count_error"] for row in rows} == {""}

    # The detector cannot know of a box around nothing, so it counts one too few there.
    session.objects.draw(dishes.path(1), (0.9, 0.95, 1, 1))
    session.objects.finish(dishes.path(1))
    rows, report = table(session, tmp_path / "two.csv")
    assert [(row["total"], row["held_out_total"]) for row in rows[:2]] == [("9", "9"), ("10", "9")]
    error = rows[2]["count_error"]
    assert [row["count_error"] for row in rows] == ["", "", error, error]
    assert float(error) == pytest.approx(1 / 19, abs=0.02)
    assert f"off by about {float(error):.0%}" in str(report)


def test_an_odd_finished_image_does_not_speak_for_the_usual_ones(session, dishes, tmp_path):
    Image.new("RGB", SIZE, (215, 205, 170)).save(dishes.path(4))
    session.scan(dishes.images)
    for _, box in things(4):
        session.objects.draw(dishes.path(4), box)
    session.objects.finish([dishes.path(1), dishes.path(4)])
    rows, _ = table(session, tmp_path / "counts.csv")
    assert (rows[4]["total"], rows[4]["held_out_total"]) == ("11", "0")
    assert float(rows[2]["count_error"]) < 0.15


def test_a_frozen_session_finds_objects_without_its_images_and_learns_no_more(session, dishes, tmp_path):
    session.settings.freeze()
    session.objects.remove([each.path for each in objects_in(session, 1)])
    assert not session.snapshot().finding.waiting
    session.close()
    shutil.rmtree(dishes.images)
    shutil.rmtree(f"{dishes.file}-cache")
    saved = dishes.file.read_bytes()
    draw_dish(tmp_path / "new" / "dish7.png", 7)
    with Session.open(dishes.file, read_only=True) as frozen:
        frozen.hold(only=tmp_path / "new")
        frozen.scan(tmp_path / "new")
        assert is_boxed_rightly(objects_in(frozen, 7), 7)
    assert dishes.file.read_bytes() == saved


def test_a_recogniser_that_was_frozen_without_a_detector_says_so(session):
    session.objects.find(False)
    session.settings.freeze()
    with pytest.raises(UserError, match="frozen without a detector"):
        session.objects.find()


def test_a_large_image_has_no_doubles_at_the_seams_of_its_tiles(session, dishes):
    large = {"size": (832, 832), "objects": 100}
    draw_dish(dishes.path(8), 8, **large)
    session.scan(dishes.images)
    assert is_boxed_rightly(objects_in(session, 8), 8, **large)


def test_objects_that_are_much_larger_than_the_taught_ones_are_not_split(session, dishes):
    Image.open(dishes.path(1)).resize((3 * SIZE[0], 3 * SIZE[1])).save(dishes.images / "near.png")
    session.scan(dishes.images)
    assert is_boxed_rightly(objects_in(session, "near.png"), 1)


def test_only_the_region_of_interest_is_searched(session, dishes):
    session.library.set_region(dishes.images, (0, 0, 0.6, 1))
    inside = [box for _, box in things(1)[:OBJECTS] if box[2] < 0.6]
    assert matches([each.box for each in objects_in(session, 1)], inside) == [1] * len(objects_in(session, 1))


def test_proposals_go_with_a_changed_or_missing_file(session, dishes):
    Image.new("RGB", SIZE, (215, 205, 170)).save(dishes.path(1))
    dishes.path(2).unlink()
    session.scan(dishes.images)
    assert {each.relative for each in session.objects.results()} == {"dish0.png", "dish3.png"}


def test_another_detector_s_weak_box_does_not_remove_one_that_the_user_kept(session, dishes, tmp_path):
    session.objects.finish([dishes.images / "dish1.png"])
    kept = objects_in(session, 1)
    left, top, right, bottom = kept[0].box
    weak = {"category": "1", "conf": 0.05, "bbox": [left, top, right - left, bottom - top]}
    detections = {
        "images": [{"file": "dish1.png", "detections": [weak]}],
        "detection_categories": {"1": "animal"},
    }
    (tmp_path / "weak.json").write_text(json.dumps(detections))
    session.import_boxes(tmp_path / "weak.json")
    assert [each.box for each in objects_in(session, 1)] == [each.box for each in kept]
