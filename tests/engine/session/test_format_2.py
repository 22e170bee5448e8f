"""Sessions that version 0.3.0 saved open with their labels, boxes and history.

`format-2/write.py` made them, and says what is in each.
"""

import json
import shutil
from pathlib import Path

import pytest

from fsosr import Session
from fsosr.exchange.summaries import summed_up
from fsosr.labels import Rank
from tests.engine.slides import Slides

STORED = Path(__file__).with_name("format-2")
OWN = ("confirmed", "accepted", "rejected")
BOXED = [
    f"slides/images/{name}.jpg"
    for name in ("slide0", "slide1", "slide2", "slide6", "copy of slide3", "copy of slide5")
]
"""The images whose labels or boxes version 0.3.0 hid. Another test says what they show now."""


@pytest.fixture
def project(tmp_path):
    shutil.unpack_archive(STORED / "project.tar.xz", tmp_path / "project", filter="data")
    return tmp_path / "project"


def stored(session, project):
    """What the user said, without the recogniser's verdicts, so that no image has to be read."""
    results = session._project.presenter.results()

    def rows(results):
        return [vars_of(each, project) for each in results]

    return (
        session.classes.names(),
        said(rows(summed_up(results).values())),
        said(rows(each for each in results.values() if each.is_object)),
    )


def vars_of(result, project):
    names = "status", "label", "object_id", "box"
    return {"path": (result.root / result.relative).relative_to(project).as_posix()} | {
        name: getattr(result, name) for name in names
    }


def said(rows):
    return [
        (
            row["path"],
            row["object_id"],
            row["object_id"] and tuple(row["box"]),
            row["status"] in OWN and (row["status"], row["label"]),
        )
        for row in rows
        if row["path"] not in BOXED
    ]


@pytest.mark.parametrize("way", ["undo", "redo"])
@pytest.mark.parametrize(
    "name", ["boxes", "events", "names", "tuned", "frozen-whole", "frozen-close", "frozen-sizes"]
)
def test_every_step_of_the_history_gives_the_labels_and_objects_that_it_gave(
    project, second_network, name, way
):
    recorded = json.loads((project / f"{name}.json").read_text())
    with Session.open(project / f"{name}.fsgui") as session:
        for step in [recorded["now"], *recorded[way]]:
            if "title" in step:
                assert getattr(session._project.presenter.snapshot(), way) == step["title"]
                assert getattr(session, way)()
            assert stored(session, project) == (step["classes"], said(step["results"]), said(step["objects"]))
        assert not getattr(session, way)()
    assert (project / f"{name}.format-2.fsgui").exists()


def assert_same_verdicts(results, recorded):
    """Another processor rounds the backbone's sums differently.

    Version 0.3.0 itself is up to 0.042 off its own record on one without VNNI, but only in a few close calls.
    """

    def both(*names):
        now = [getattr(each, name) for each in results for name in names]
        return now, [row[name] for row in recorded for name in names]

    labels, old_labels = both("status", "label", "best_class")
    scores, old_scores = both("confidence", "unknown_score", "subject_score")
    assert labels == old_labels
    assert scores == pytest.approx(old_scores, abs=0.06)
    gaps = [abs(new - old) for new, old in zip(scores, old_scores, strict=True) if old is not None]
    assert sum(gaps) <= 0.01 * len(gaps)


@pytest.mark.parametrize(
    "name", ["events", "names", "tuned", "frozen-whole", "frozen-close", "frozen-sizes", "frozen-pmal"]
)
def test_the_saved_recogniser_gives_the_verdicts_that_it_gave(project, second_network, name):
    recorded = json.loads((project / f"{name}.json").read_text())
    with Session.open(project / f"{name}.fsgui", read_only=True) as session:
        session.hold()
        session.scan(project / recorded["later_folder"])
        assert_same_verdicts(session.results(project / recorded["later_folder"]), recorded["later"])


@pytest.mark.parametrize("name", ["frozen-whole", "frozen-close", "frozen-sizes"])
def test_each_recogniser_that_undo_reaches_stays_frozen_as_it_was(project, name):
    recorded = json.loads((project / f"{name}.json").read_text())
    with Session.open(project / f"{name}.fsgui") as session:
        for step in [recorded["now"], *recorded["undo"]]:
            if "title" in step:
                session.undo()
            if step["frozen"]:
                assert_same_verdicts(session.results(), step["results"])
                assert_same_verdicts(session.objects.results(), step["objects"])


def test_a_recogniser_that_is_unfrozen_learns_again(project):
    with Session.open(project / "frozen-whole.fsgui") as session:
        session.settings.freeze(False)
        session.confirm(sorted((project / "photos").glob("*-snail.jpg"))[:3], "slug")
        assert {each.best_class for each in session.results() if "snail" in each.relative} == {"slug"}


def test_labels_that_lay_hidden_under_boxes_are_shown_and_copies_share_their_boxes(project):
    def shown():
        rows = {each.relative: each for each in session.results(project / "slides" / "images")}
        return {name.removesuffix(".jpg"): (each.status.value, each.label) for name, each in rows.items()}

    recorded = json.loads((project / "boxes.json").read_text())
    before = next(step for step in recorded["undo"] if step["title"] == "import md.json")["results"]
    before = {Path(row["path"]).stem: (row["status"], row["label"]) for row in before}
    with Session.open(project / "boxes.fsgui") as session:
        now = shown()
        assert (now["slide0"], now["slide2"]) == (("confirmed", "elk"), ("rejected", ""))
        assert (now["slide1"], now["slide6"]) == (before["slide1"], before["slide6"])
        assert now["copy of slide5"] == now["slide5"] == ("confirmed", "fox")
        objects = [each for each in session.objects.results() if each.relative == "copy of slide3.jpg"]
        assert [each.origin for each in objects] == ["imported", "imported", "drawn"]
        assert [
            each.rank
            for each in session.objects.results()
            if each.label == "vehicle" and each.status == "accepted"
        ] == [Rank.GUESSED]

        session.objects.remove(Slides(project / "slides").path(5))
        assert shown()["slide5"] == ("confirmed", "fox")
        session.undo()
        while session.snapshot().undo != "import md.json":
            session.undo()
        session.undo()
        assert {name: label for name, label in shown().items() if label[0] in OWN and "copy" not in name} == {
            name: label for name, label in before.items() if label[0] in OWN and name.startswith("slide")
        }


def test_importing_the_same_boxes_again_confirms_nothing_that_was_taken_back(project):
    with Session.open(project / "boxes.fsgui") as session:
        session.unlabel(Slides(project / "slides").path(3))
        assert session.import_boxes(project / "slides" / "coco.json", unlabelled=["thing"]).labelled == {}


def test_corrected_subjects_and_the_background_class_come_through(project):
    recorded = json.loads((project / "events.json").read_text())["now"]["results"]
    with Session.open(project / "events.fsgui") as session:
        corrected = {each.relative: each.box for each in session.results() if each.origin == "drawn"}
        assert corrected == {
            row["path"].removeprefix("card/"): tuple(row["box"]) for row in (recorded[0], recorded[16])
        }
        assert not session.objects.results()
        assert [each.is_background for each in session.results()[6:9]] == [True] * 3
