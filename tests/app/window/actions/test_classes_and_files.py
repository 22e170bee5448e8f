import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fsgui.window.state.query import ViewName
from fsosr import Session
from fsosr.session.operations.library import Library
from fsosr.session.operations.support import Support


def class_menu(user, name, text):
    classes = user.space.sidebar.classes
    point = classes.visualItemRect(classes.item(user.classes.index(name))).center()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, classes.mapToGlobal(point))
    QApplication.sendEvent(classes.viewport(), event)
    menu = QApplication.activePopupWidget()
    action = next(each for each in menu.actions() if text in each.text())
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())


def test_classes_are_added_renamed_recoloured_merged_and_deleted(user):
    user.press("Ctrl+Shift+N")
    user.type("fir")
    user.press("Return")
    user.settle()
    assert "already a class" in user.problem

    class_menu(user, "fir", "Rename")
    user.type("a&b")
    user.press("Return")
    user.settle()
    class_menu(user, "a&b", "colour")
    user.dialog.setCurrentColor(QColor("#123456"))
    user.dialog.accept()
    class_menu(user, "fish", "Merge")
    user.type("a&")
    user.press("Return")
    user.settle()
    class_menu(user, "flower", "Delete")
    user.settle()
    assert [(info.name, info.colour) for info in user.state.snapshot.classes] == [("a&b", "#123456")]
    assert len(user.having("confirmed")) == 6


def test_examples_are_read_in_the_order_given_and_before_a_scan(user, job, tmp_path):
    with Image.open(job.of("snail")[0]) as snail:
        for turn, folder in enumerate(("snail", "slug", "batch"), 1):
            (tmp_path / folder).mkdir()
            snail.rotate(90 * turn).save(tmp_path / folder / "new.jpg")
    ended = []
    with user.busy_engine():
        user.state.send(Support.add("snail", tmp_path / "snail"), lambda _: ended.append("snail"))
        user.state.send(Support.add("slug", tmp_path / "slug"), lambda _: ended.append("slug"))
        user.state.send(Library.scan(tmp_path / "batch"), lambda _: ended.append("scan"))
    user.until(lambda: len(ended) == 3)
    assert ended == ["snail", "slug", "scan"]


def test_dropped_images_join_a_class_and_a_dropped_folder_makes_one(user, job, tmp_path):
    (tmp_path / "snail").mkdir()
    with Image.open(job.of("snail")[0]) as snail:
        snail.rotate(90).save(tmp_path / "snail" / "in no scanned folder.jpg")
    user.drop_on_class("fish", job.of("fish")[:2])
    user.drop_on_class("fish", [tmp_path / "snail"])
    user.until(lambda: len(user.having("confirmed")) == 12)
    assert [user.label(image)[1] for image in user.having("confirmed")].count("fish") == 5
    assert user.classes[-1] == "snail"

    user.click_item(user.space.sidebar.classes, user.space.sidebar.classes.item(3))
    example = user.listed[0]
    user.press("Home", "Shift+Del")
    user.until(lambda: user.state.row(example) is None)
    assert user.selected == []


def test_unreadable_and_missing_images_show_their_cause_and_are_relinked(user, job):
    kept = user.listed[0]
    user.click(kept)
    user.press("1")
    (job.photos / "broken.jpg").write_bytes(b"no picture")
    user.press("Ctrl+R")
    user.settle()
    user.view(ViewName.PROBLEMS)
    user.press("Home")
    assert user.space.inspector.trouble.text() == user.state.files.note[user.state.row(user.listed[0])] != ""

    moved = job.photos.rename(job.photos.with_name("moved"))
    user.push("Check again")
    user.settle()
    user.view(ViewName.PROBLEMS)
    user.click(kept)
    assert "Relink" in user.space.inspector.trouble.text()
    user.will_pick(moved)
    user.push("Relink…")
    user.settle()
    assert user.state.image_path(user.state.row(kept)).parent == moved
    assert user.label(kept) == ("confirmed", "fir")


def test_a_copy_is_saved(user, tmp_path):
    user.will_pick(tmp_path / "copy")
    user.press("Ctrl+Shift+S")
    user.settle()
    with Session.open(tmp_path / "copy.fsgui") as copy:
        assert copy.classes.names() == user.classes


def test_the_export_dialog_counts_what_each_choice_writes(user, job):
    user.push("Export…")
    user.until(lambda: "write 9 images" in user.dialog.counts.text())
    user.push("Include the suggestions")
    user.until(lambda: f"write {9 + len(user.having('suggested'))} images" in user.dialog.counts.text())
    user.push("csv")
    user.until(lambda: "write 41 images" in user.dialog.counts.text() and user.dialog.go.isEnabled())
    user.push("Export")
    user.settle()
    assert len((job.file.parent / "job-csv.csv").read_text().splitlines()) == 42


def test_the_method_is_switched_and_frozen_and_a_wrong_backbone_changes_nothing(user, tmp_path):
    user.press("Ctrl+,")
    assert [each.text() for each in user.dialog.methods.buttons() if each.isVisible()] == ["auto"]
    user.push("Other methods")
    user.push("prototype")
    user.dialog.other.setText(str(tmp_path / "absent.safetensors"))
    user.push("Apply")
    user.until(lambda: user.state.snapshot.answering == "prototype" and user.problem)
    assert user.state.snapshot.backbone == "balanced"
    user.press("Ctrl+,")
    assert user.dialog.methods.checkedButton().isVisible()
    user.push("Frozen")
    user.push("Apply")
    user.until(lambda: "frozen" in user.space.status.recogniser.text())


def test_a_region_is_drawn_and_the_folder_read_again(user):
    before = user.state.snapshot.unknown
    user.menu("Folders and regions")
    user.push("Region of interest")
    picture = user.dialog.picture
    user.until(lambda: not picture.picture.isNull())
    frame = picture.frame().toRect()
    QTest.mousePress(picture.editor, Qt.MouseButton.LeftButton, pos=frame.center())
    QTest.mouseMove(picture.editor, frame.topLeft() - QPoint(9, 0))
    QTest.mouseRelease(picture.editor, Qt.MouseButton.LeftButton)
    user.push("Apply")
    user.settle()
    (region,) = [folder.region for folder in user.state.snapshot.folders if folder.region]
    assert [round(edge, 1) for edge in region] == [0, 0, 0.5, 0.5]
    assert (user.state.snapshot.unknown != before).any()


@pytest.mark.parametrize(("answer", "left"), [("Remove, and keep", 10), ("Remove with", 9)])
def test_a_watched_folder_is_removed_with_or_without_its_labels(user, job, answer, left):
    user.click(user.listed[0])
    user.press("1")
    user.menu("Folders and regions")
    user.push("Watch")
    user.push("Remove")
    user.push(answer)
    user.settle()
    assert len(user.state.snapshot.ids) == len(user.having("confirmed")) == left
    assert not any(folder.scanned for folder in user.state.snapshot.folders)
    user.until(lambda: user.listed == [])
    assert len(list(job.photos.iterdir())) == 32
