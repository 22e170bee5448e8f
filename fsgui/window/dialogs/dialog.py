"""What the dialogs have in common, and the small questions. None blocks, and all show users' text as text."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QPlainTextEdit,
    QRadioButton,
    QWidget,
)
from shiboken6 import isValid

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import Part, button, column, label, named, table
from fsosr.session.operations.operation import Call

T = TypeVar("T")
Role = QDialogButtonBox.ButtonRole
NAME_WIDTH = 110
_ENTER = Qt.Key.Key_Return, Qt.Key.Key_Enter


class Dialog(QDialog):
    """A heading, some parts, and buttons: `verb` and Cancel, or just Close. It deletes itself on closing."""

    def __init__(self, parent: QWidget, title: str, verb: str = "", width: int = 440) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox()
        self.go = button(verb or "Close", self.accept, look="primary" if verb else "")
        self.buttons.addButton(self.go, Role.AcceptRole)
        if verb:
            self.buttons.addButton(button("Cancel", self.reject), Role.RejectRole)
        for receiver in (self, self.go):
            receiver.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Ignore an Enter that is held down, which would answer a question before anyone has read it."""
        return isinstance(event, QKeyEvent) and event.isAutoRepeat() and event.key() in _ENTER

    def lay_out(self, *parts: Part) -> None:
        heading = label(self.windowTitle(), "heading", wrap=True)
        self.setLayout(column(heading, *parts, 4, self.buttons, margin=20, spacing=10))
        self.go.setDefault(True)
        self.resize(self.sizeHint().expandedTo(self.minimumSize()))

    def ask(
        self, state: State, call: Call[T], done: Callable[[T], object], failed: Callable[[str], object]
    ) -> None:
        """Send a call whose answer matters only while the dialog is open."""
        state.send(
            call,
            lambda answer: isValid(self) and done(answer),
            failed=lambda error: failed(error) if isValid(self) else state.problem.emit(error),
        )


class Choices(QButtonGroup):
    """One of a few named things, each with a line on what it is for."""

    def __init__(self, parent: QWidget, summaries: Mapping[str, str], chosen: str) -> None:
        super().__init__(parent)
        self.grid = table()
        self.grid.setColumnMinimumWidth(0, NAME_WIDTH)
        self._names = list(summaries)
        for line, (name, summary) in enumerate(summaries.items()):
            choice = QRadioButton(name)
            choice.setAccessibleDescription(summary)
            self.addButton(choice, line)
            choice.setChecked(line == 0 or name == chosen)
            self.grid.addWidget(choice, line, 0)
            if summary:
                self.grid.addWidget(label(summary, "muted"), line, 1)

    def show_others(self, shown: bool, first: int = 1) -> None:
        """Show or hide all but the first few."""
        for line in range(first, self.grid.rowCount()):
            for place in range(self.grid.columnCount()):
                if (cell := self.grid.itemAtPosition(line, place)) and (widget := cell.widget()):
                    widget.setVisible(shown)

    @property
    def chosen(self) -> str:
        return self._names[self.checkedId()]


def ask_text(
    parent: QWidget, title: str, text: str, answered: Callable[[str], object], optional: str = ""
) -> None:
    """Ask for a name. With `optional`, ask for what that describes instead, and allow an empty answer."""
    dialog = Dialog(parent, title, "OK", width=360)
    field = named(QLineEdit(text, placeholderText=optional or "Name"), optional or "Name")
    field.selectAll()
    field.textChanged.connect(lambda typed: dialog.go.setEnabled(bool(typed.strip() or optional)))
    dialog.go.setEnabled(bool(text or optional))
    dialog.lay_out(field)
    dialog.accepted.connect(lambda: answered(field.text()))
    dialog.open()
    field.setFocus()


def choose(parent: QWidget, question: str, detail: str, answers: Mapping[str, Callable[[], object]]) -> None:
    """The first answer is the default."""

    def give(answer: Callable[[], object]) -> None:
        dialog.reject()
        answer()

    (verb, default), *others = answers.items()
    dialog = Dialog(parent, question, verb)
    dialog.accepted.connect(default)
    for text, answer in others:
        dialog.buttons.addButton(button(text, partial(give, answer)), Role.ActionRole)
    dialog.lay_out(label(detail, wrap=True))
    dialog.open()


def show_details(parent: QWidget, title: str, summary: str, lines: list[str]) -> None:
    dialog = Dialog(parent, title, width=620)
    details = named(QPlainTextEdit(readOnly=True, plainText="\n".join(lines)), "Details")
    dialog.lay_out(label(summary, wrap=True), details)
    dialog.open()
