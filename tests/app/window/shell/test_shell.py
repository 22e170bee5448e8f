import gc
import os
import threading
import weakref
from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFileOpenEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QLabel, QLineEdit, QSlider

from fsgui.window.shell.commands import DEVICES, MENUS
from fsgui.window.widgets.theme import DARK, LIGHT


def test_the_theme_and_layout_are_remembered_and_every_tab_fits_a_small_screen(user, job):
    for index in (1, 2, 3):
        user.press(f"Ctrl+{index + 1}")
        assert user.space.tabs.currentWidget().content.isVisible()
    user.state.selection.set(user.listed[:1])
    user.press("Ctrl+2", "Esc")
    assert user.selected == []
    assert user.window.minimumSizeHint().width() <= 1366
    assert user.window.minimumSizeHint().height() <= 700
    user.press("Ctrl+1", "Ctrl+=")
    side = user.grid.side
    user.menu("Dark theme")
    user.quit()
    user.launch(job.file)
    assert user.grid.side == side
    assert user.grid.grab().toImage().pixelColor(1, 1) == QColor(DARK.base)


def test_controls_have_names_and_the_sheet_has_every_shortcut(user):
    kinds = QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QSlider
    controls = [each for kind in kinds for each in user.window.findChildren(kind) if each.isVisible()]
    focusable = [each for each in controls if each.focusPolicy() != Qt.FocusPolicy.NoFocus]
    assert len(focusable) > 10
    assert [each for each in focusable if not (each.accessibleName() or each.property("text"))] == []

    user.press("F1")
    sheet = {each.text() for each in user.dialog.findChildren(QLabel)}
    commands = [command for menu in MENUS.values() for command in menu if command and command.keys]
    assert {command.text.replace("&", "").rstrip("…") for command in commands} <= sheet
    assert max(Counter(keys for command in commands for keys in command.keys.split()).values()) == 1


def test_only_the_buttons_of_the_start_page_stand_out_from_it(newcomer):
    window = newcomer.launch().window
    picture, ground = window.grab().toImage(), QColor(LIGHT.panel)
    steps = [each for each in window.start_page.findChildren(QLabel) if each.text()[:1].isdigit()]
    assert len(steps) == 3
    for step in steps:
        assert picture.pixelColor(step.mapTo(window, step.rect().topRight())) == ground


def test_no_menu_owns_a_key_that_is_typed_and_return_in_a_box_labels_nothing(user):
    keys = [keys[0] for action in user.window.menus.actions.values() for keys in action.shortcuts()]
    plain = {
        each.key() for each in keys if not each.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
    }
    assert plain == {Qt.Key.Key_F1, Qt.Key.Key_F5}
    revision = user.state.snapshot.revision
    user.click(user.having("suggested")[0])
    user.press("Ctrl+F", "Del", "Backspace", "Return")
    user.settle()
    assert user.state.snapshot.revision == revision


def test_a_session_that_a_mac_asks_for_is_opened_once(newcomer, job, qapp):
    job.start().close()
    user = newcomer.launch()
    qapp.sendEvent(qapp, QFileOpenEvent(str(job.file)))
    user.settle()
    state = user.state
    qapp.sendEvent(qapp, QFileOpenEvent(str(job.file)))
    assert user.state is state
    assert user.classes == ["fir", "fish", "flower"]


def test_an_unusable_gpu_is_explained_and_the_computer_remembers_to_leave_it_alone(
    newcomer, job, tmp_path, monkeypatch
):
    job.start().close()
    for name in ("nvidia-smi", "nvidia-smi.exe"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    monkeypatch.delenv("FSGUI_DEVICE")
    user = newcomer.launch(job.file)
    assert user.problem.startswith("The GPU cannot be used (")
    assert user.state.snapshot.runtime == "DINOv2-S, CPU, int8"
    user.menu("Use only the CPU")
    user.settle()
    assert (user.state.path, user.state.snapshot.gpu_trouble) == (job.file, "")
    user.quit()
    user.launch()
    assert user.window.menus.actions[DEVICES["cpu"]].isChecked()


def test_garbage_is_collected_on_the_windows_thread_whichever_thread_allocates(newcomer):
    class Cycle:
        def __init__(self):
            self.itself = self

    def litter():
        weakref.finalize(Cycle(), lambda: collectors.append(threading.current_thread()))
        kept.extend([] for _ in range(3 * gc.get_threshold()[0]))

    gc.enable()
    user, collectors, kept = newcomer.launch(), [], []
    (thread := threading.Thread(target=litter)).start()
    thread.join()
    user.until(lambda: collectors)
    assert collectors == [threading.main_thread()]
