"""Turns the table of commands into the menu bar and the sheet of shortcuts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QShortcut
from PySide6.QtWidgets import QLayout, QMenu, QMenuBar, QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.panels.sidebar.class_list import KEYS
from fsgui.window.shell.commands import (
    DEVICES,
    GESTURES,
    MENUS,
    REDO,
    SHOW_PEOPLE,
    THEMES,
    UNDO,
    Command,
    Needs,
)
from fsgui.window.shell.workspace import Workspace
from fsgui.window.state.preferences import preferred_device
from fsgui.window.widgets.basic import STRETCH, column, label, row, table
from fsgui.window.widgets.theme import theme
from fsgui.window.wording import menu_text

MAX_STEP_LETTERS = 40


class Menus(QObject):
    def __init__(self, bar: QMenuBar, run: Callable[[Command], object]) -> None:
        super().__init__(bar)
        self._run = run
        self._workspace: Workspace | None = None
        self._menus: dict[str, QMenu] = {}
        self.actions: dict[Command, QAction] = {}
        for title, commands in MENUS.items():
            menu = self._menus[title] = bar.addMenu(title)
            menu.setToolTipsVisible(True)
            for command in commands:
                if command is None:
                    menu.addSeparator()
                else:
                    menu.addAction(self._action(command))
        for choices, chosen in ((THEMES, theme().mode), (DEVICES, preferred_device())):
            group = QActionGroup(self)
            for name, command in choices.items():
                group.addAction(self.actions[command]).setCheckable(True)
                self.actions[command].setChecked(name == chosen)
        self.actions[SHOW_PEOPLE].setCheckable(True)
        self._excuses = {
            command: QShortcut(_sequences(command.keys)[0], bar.window(), partial(self._excuse, command))
            for command in self.actions
            if command.keys and command.otherwise
        }
        self._enable()

    def serve(self, workspace: Workspace | None) -> None:
        self._workspace = workspace
        if workspace:
            for panel in workspace.image_panels:
                self._give_keys(panel, workspace)
            state = workspace.state
            signals = state.changed, state.selection.changed, state.link.tasks_changed, workspace.turned
            for signal in signals:
                signal.connect(self._enable)
            state.label_menu_requested.connect(self._offer_labels)
        self._enable()

    def _action(self, command: Command) -> QAction:
        action = self.actions[command] = QAction(command.text, self)
        keys = _sequences(command.keys)
        if command.on_images:
            # A Mac's menu bar would fire the shortcut even from a text box, so the menu only names it.
            action.setText(f"{command.text}\t{keys[0].toString(QKeySequence.SequenceFormat.NativeText)}")
        else:
            action.setShortcuts(keys)
        action.setAutoRepeat(command not in MENUS["&Label"])
        action.triggered.connect(lambda: self._run(command))
        return action

    def _give_keys(self, panel: QWidget, workspace: Workspace) -> None:
        for index, key in enumerate(KEYS):
            _shortcut(panel, key, partial(workspace.labelling.assign_nth, index))
        for command, action in self.actions.items():
            if command.on_images:
                shortcut = _shortcut(panel, command.keys, action.trigger)
                shortcut.setEnabled(action.isEnabled())
                action.enabledChanged.connect(shortcut.setEnabled)

    def _excuse(self, command: Command) -> None:
        if self._workspace:
            self._workspace.state.notice.emit(command.otherwise)

    def _offer_labels(self, point: QPoint) -> None:
        self._menus["&Label"].popup(point)

    def _enable(self) -> None:
        space = self._workspace
        state = space.state if space else None
        met = {
            Needs.NOTHING: True,
            Needs.SESSION: bool(state),
            Needs.SELECTION: bool(state and state.selection),
            Needs.GRID: bool(space and space.front is space.review),
            Needs.HIGHLIGHT: bool(space and space.state.selection and space.selection_view()),
        }
        for command, action in self.actions.items():
            action.setVisible(not command.applies or bool(state and command.applies(state)))
            action.setEnabled(met[command.needs])
            action.setToolTip("" if met[command.needs] else (command.needs if state else Needs.SESSION).value)
        for command, excuse in self._excuses.items():
            excuse.setEnabled(not self.actions[command].isVisible())
        if state:
            self.actions[SHOW_PEOPLE].setChecked(state.shows_people)
            for command, step in ((UNDO, state.snapshot.undo), (REDO, state.snapshot.redo)):
                action, verb = self.actions[command], command.text.replace("&", "").lower()
                action.setText(f"{command.text} {menu_text(step[:MAX_STEP_LETTERS])}".strip())
                action.setEnabled(bool(step) or not state.saved)
                action.setToolTip("" if action.isEnabled() else f"There is nothing to {verb}.")


def _sequences(keys: str) -> list[QKeySequence]:
    return [QKeySequence(each) for each in keys.split()]


def _shortcut(panel: QWidget, keys: str, run: Callable[[], object]) -> QShortcut:
    shortcut = QShortcut(panel)
    shortcut.setKeys(_sequences(keys))
    shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    # A key held down must not label images faster than anyone can see them.
    shortcut.setAutoRepeat(False)
    shortcut.activated.connect(run)
    return shortcut


class ShortcutsDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Keyboard shortcuts")
        images = _sheet({"Images": GESTURES | _keys_of("&Label")})
        work = _sheet({"File": _keys_of("&File")})
        view = _sheet({"Edit": _keys_of("&Edit"), "View": _keys_of("&View") | _keys_of("&Help")})
        self.lay_out(row(images, work, view, spacing=28))


def _keys_of(menu: str) -> dict[str, str]:
    native = QKeySequence.SequenceFormat.NativeText
    return {
        QKeySequence(command.keys.split()[0]).toString(native): command.text.replace("&", "").rstrip("…")
        for command in MENUS[menu]
        if command and command.keys
    }


def _sheet(sections: dict[str, dict[str, str]]) -> QLayout:
    grid = table()
    for title, meanings in sections.items():
        line = grid.rowCount()
        grid.addWidget(label(title.upper(), "section"), line, 1, Qt.AlignmentFlag.AlignBottom)
        grid.setRowMinimumHeight(line, 24)
        for keys, meaning in meanings.items():
            line = grid.rowCount()
            grid.addWidget(label(keys, "key"), line, 0, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(label(meaning), line, 1)
    return column(grid, STRETCH)
