"""What the current item carries besides its label: its fields, and whether its picture is finished."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit

from fsgui.window.dialogs.dialog import ask_text
from fsgui.window.state.jobs import job_window
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, label, named, row, table, tick
from fsgui.window.widgets.live import LivePanel
from fsgui.window.wording import counted
from fsosr.labels import FieldValue
from fsosr.session.operations.labelling import Labelling
from fsosr.session.operations.objects import Objects
from fsosr.survey.records import CHOICES, merged


class FieldsPanel(LivePanel):
    """A line for each field that the job asks for, or that any item has. A line is saved when it is left.

    In a survey the lines are those of the record: of all the event's frames that have the item's label.
    """

    finished = Signal()
    """The keyboard should go back to the images."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.lines: dict[str, QLineEdit] = {}
        self._item: int | None = None
        """The item whose values the lines show. It is not the current one while the selection changes."""
        self._typed_in: set[str] = set()
        """The lines that are not saved yet. Qt's `isModified` would not do, because completion clears it."""
        self._listed_from: object = None
        self._table = table()
        add = button("", self._ask_name, "plus", look="quiet", tip="Add a field, such as a count or a note")
        self.setLayout(column(row(label("FIELDS", "section"), STRETCH, add), self._table, spacing=2))

    def refresh(self) -> None:
        snapshot, item = self.state.snapshot, self.state.selection.current
        if item != self._item:
            for name in self.lines:
                self._save(name)
            self._item = item
        if snapshot is not self._listed_from:
            self._listed_from = snapshot
            for name in (*job_window(snapshot).fields, *sorted(set().union(*snapshot.fields.values()))):
                self._line(name)
        values = merged(snapshot.fields.get(each, {}) for each in self._record())
        for name, line in self.lines.items():
            if name not in self._typed_in and line.text() != (text := str(values.get(name, ""))):
                line.setText(text)

    def begin(self) -> None:
        """Take the keyboard to the first line."""
        self.refresh()
        next(iter(self.lines.values())).setFocus(Qt.FocusReason.ShortcutFocusReason)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._typed_in.clear()
            self.refresh()
            self.finished.emit()
        else:
            event.ignore()

    def _record(self) -> list[int]:
        state, at = self.state, self.state.row(self._item)
        if at is None:
            return []
        ids, label = state.snapshot.ids, state.snapshot.label
        is_frame = state.is_survey and not state.files.is_object[at]
        rows: list[int] = state.files.grouping.frames(at).tolist() if is_frame else []
        return [int(ids[at]), *(int(ids[row]) for row in rows if row != at and label[row] == label[at])]

    def _line(self, name: str) -> QLineEdit:
        if name not in self.lines:
            line = self.lines[name] = named(QLineEdit(), name)
            if name in CHOICES:
                completer = QCompleter(list(CHOICES[name]), line)
                completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
                completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
                line.setCompleter(completer)
                line.setPlaceholderText(", ".join(CHOICES[name]))
            line.textEdited.connect(lambda: self._typed_in.add(name))
            line.editingFinished.connect(lambda: self._save(name))
            line.returnPressed.connect(self.finished)
            self._table.addWidget(label(name, "muted"), len(self.lines) - 1, 0)
            self._table.addWidget(line, len(self.lines) - 1, 1)
            line.show()
        return self.lines[name]

    def _save(self, name: str) -> None:
        line = self.lines[name]
        if name in self._typed_in and (frames := self._record()):
            # The value replaces the one on screen, whichever frames that came from.
            holders = [each for each in frames if name in self.state.snapshot.fields.get(each, {})]
            self.state.send(Labelling.set_fields(holders or frames[:1], {name: field_value(line.text())}))
        self._typed_in.discard(name)

    def _ask_name(self) -> None:
        ask_text(self.window(), "New field", "", lambda name: self._line(name.strip()).setFocus())


def field_value(typed: str) -> FieldValue:
    """A number only if it reads the same as one, so that a tag such as "007" stays as it was typed."""
    text = typed.strip()
    digits = text.removeprefix("-").replace(".", "", 1)
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 15):
        return text
    number = float(text) if "." in text else int(text)
    return number if str(number) == text else text


class PicturePanel(LivePanel):
    """How many objects the current item's picture has, and whether it is finished."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.text = label(role="muted", wrap=True)
        self.is_finished = tick("Every object has a box", "Mark the picture as finished (Ctrl+Shift+F)")
        self.is_finished.clicked.connect(self._finish)
        self.setLayout(column(self.text, self.is_finished, spacing=4))

    def refresh(self) -> None:
        state, files = self.state, self.state.files
        if (at := state.row(state.selection.current)) is None:
            return
        count = int((files.is_object & (files.image == files.image[at])).sum())
        objects = counted(count, "object")
        if not files.is_object[at]:
            self.text.setText(f"This label is the whole picture's. It also has {objects} to label.")
        elif state.row(int(files.image[at])) is not None:
            self.text.setText(f"The picture has {objects}, and a label of its own.")
        else:
            self.text.setText(f"The picture has {objects}.")
        self.text.setVisible(count > 0)
        self.is_finished.setChecked(bool(state.snapshot.finished[at]))
        self.is_finished.setVisible(job_window(state.snapshot).finishes or self.is_finished.isChecked())

    def _finish(self, finished: bool) -> None:
        if (item := self.state.selection.current) is not None:
            self.state.send(Objects.finish([item], finished)).ended.connect(self.refresh_if_visible)
