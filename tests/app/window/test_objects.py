"""Objects in the window: dropping boxes, drawing them, and labelling them."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from fsgui.engine.messages import Changed
from fsgui.window.state.query import ViewName
from fsosr import Session
from fsosr.session.operations.objects import Objects
from tests.app.window.user import LEFT, PLAIN
from tests.engine.slides import fractions


@pytest.fixture
def at_slides(slides, newcomer):
    Session.open(slides.folder / "job.fsgui", create=True).close()
    return newcomer.launch(slides.folder / "job.fsgui")


def drag(user, start, end):
    """From one place to another, as fractions of the picture in the large view."""
    editor, frame = user.space.viewer.boxes.editor, user.space.viewer.view.frame()
    start, end = (
        (frame.topLeft() + QPointF(x * frame.width(), y * frame.height())).toPoint() for x, y in (start, end)
    )
    QTest.mousePress(editor, LEFT, PLAIN, start)
    QTest.mouseMove(editor, end)
    QTest.mouseRelease(editor, LEFT, PLAIN, end)
    user.settle()


@pytest.mark.parametrize(("answer", "classes"), [("Yes", 1), ("No", 0)])
def test_the_user_is_asked_whether_a_files_only_category_is_a_class(at_slides, slides, answer, classes):
    user = at_slides
    source = slides.coco(
        labelled=0, edit=lambda content: content.update(categories=content["categories"][3:])
    )
    user.drop(user.space.review, [slides.images, source])
    user.until(lambda: user.dialog and user.dialog.go.isEnabled())
    user.push(answer)
    user.push("Import")
    user.settle()
    assert (len(user.classes), user.state.files.is_object.sum()) == (classes, 16)


def test_dropped_boxes_become_tiles_and_go_out_as_coco(at_slides, slides):
    user = at_slides
    user.drop(user.space.review, [slides.images, slides.voc()])
    user.until(lambda: user.dialog and user.dialog.go.isEnabled())
    assert user.dialog.summary.text() == "There are 16 objects in 4 images."
    user.push("Label the boxes with")
    user.push("Import")
    user.settle()
    user.view(ViewName.ALL)
    assert len(user.listed) == 16
    assert not user.classes
    user.menu("Folders and regions")
    assert user.dialog.table.topLevelItem(0).text(1) == "4"
    user.dialog.reject()
    first = user.listed[0]
    user.until(lambda: user.state.thumbnails.get(first))
    assert user.state.thumbnails.get(first).width() < 160

    user.click(first)
    user.press("Ctrl+A")
    user.type("cell")
    user.press("Return")
    user.settle()
    user.menu("Export")
    user.push("coco")
    user.until(lambda: "16 objects" in user.dialog.counts.text() and user.dialog.go.isEnabled())
    user.push("Export")
    user.settle()
    assert (slides.folder / "job-coco" / "annotations.json").exists()


def test_a_box_is_drawn_labelled_moved_and_removed_with_undo(at_slides, slides):
    user = at_slides
    user.drop(user.space.review, [slides.images])
    user.until(lambda: len(user.state.snapshot.ids) == 4)
    user.view(ViewName.ALL)
    user.click(whole := user.listed[0])
    user.press("Ctrl+Shift+B")
    user.until(lambda: not user.space.viewer.view.picture.isNull())

    def box():
        return np.array(user.state.box(user.state.selection.current))

    left, top, right, bottom = fractions(0)
    drag(user, (left, top), (right, bottom))
    assert box() == pytest.approx(fractions(0), abs=0.005)
    assert user.state.row(whole) is None
    user.type("fir")
    user.press("Return")
    user.settle()
    drag(user, (0.2, 0.2), (0.3, 0.2))
    assert box() == pytest.approx((left + 0.1, top, right + 0.1, bottom), abs=0.005)
    assert user.label(user.state.selection.current) == ("confirmed", "fir")
    user.press("Ctrl+Del")
    user.settle()
    assert user.selected == [whole]
    for _ in range(2):
        user.press("Ctrl+Z")
        user.settle()
    assert box() == pytest.approx(fractions(0), abs=0.005)

    user.press("Ctrl+Shift+B")
    drag(user, (0.2, 0.2), (0.3, 0.2))
    assert box() == pytest.approx(fractions(0), abs=0.005)


def test_one_key_makes_an_object_of_a_subject_and_the_close_look_goes_on(newcomer, card):
    card.start().close()
    user = newcomer.launch(card.file)
    state = user.state
    user.until(lambda: user.listed)
    user.click(image := next(each for each in user.listed if state.subject_box(state.row(each))))
    subject, label = state.subject_box(state.row(image)), user.label(image)
    user.press("Ctrl+K")
    user.settle()
    assert state.box(state.selection.current) == pytest.approx(subject, abs=1e-5)
    assert user.label(state.selection.current) == label
    assert state.snapshot.look.close

    view = user.space.viewer.view
    user.press("Space")
    user.push("Anomaly map", user.space.viewer)
    user.until(lambda: not view.overlay.isNull())
    assert view.overlay.pixelColor(0, 0).alpha() == 0, "an object's heat lies in its box"


def test_a_picture_is_finished_by_a_key_and_says_when_it_keeps_its_own_label(slides, newcomer):
    with Session.open(slides.folder / "job.fsgui", create=True) as session:
        session.scan(slides.images)
        picture = sorted(slides.images.rglob("*.*"))[0]
        session.settings.set_job("objects")
        session.confirm([picture], "slide")
        session.import_boxes(slides.coco())
    user = newcomer.launch(slides.folder / "job.fsgui")
    panel, files = user.space.inspector.picture, user.state.files
    user.view(ViewName.ALL)
    user.click(box := int(files.ids[files.image == files.ids[~files.is_object][0]][1]))
    assert panel.text.text() == "The picture has 4 objects, and a label of its own."
    for finished in (False, True):
        user.press("Ctrl+Shift+F")
        user.settle()
        assert panel.is_finished.isChecked() == finished
        assert np.count_nonzero(~user.state.snapshot.finished) == (0 if finished else 5)
    user.press("Space", "Up")
    assert user.selected == [user.state.whole_image(box)]
    assert panel.text.text().startswith("This label is the whole picture's")


def test_a_box_that_the_engine_withdraws_does_not_hand_the_selection_to_another(at_slides, slides):
    user, state = at_slides, at_slides.state
    user.drop(user.space.review, [slides.images])
    user.until(lambda: len(state.snapshot.ids) == 4)
    picture = int(state.snapshot.ids[0])
    state.send(Objects.draw(picture, fractions(0)))
    user.settle()
    with_one_box = Changed(state.snapshot, state.files)
    state.send(Objects.draw(picture, fractions(1)))
    user.settle()
    user.press("Ctrl+4")
    state.selection.set(np.setdiff1d(state.files.ids, with_one_box.files.ids))
    assert len(user.selected) == 1
    state.link.changed.emit(with_one_box)
    assert user.selected == []
