"""The row of the export dialog that chooses which images and classes go out."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QWidget,
    QWidgetAction,
)

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, holding, named, row
from fsgui.window.widgets.icons import icon
from fsosr.arrays import Ints
from fsosr.session.operations.exchange import ExportOptions

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class ExportScope(QWidget):
    changed = Signal()

    def __init__(self, state: State, listed: Ints) -> None:
        super().__init__()
        parts = {"The selection": state.selection.ids, "The current view": listed}
        parts = {f"{name} ({len(ids):,})": ids for name, ids in parts.items() if len(ids)}
        self._scopes = [None, *parts.values()]
        self.images = named(QComboBox(), "Images to export")
        self.images.addItems(["All images", *parts])
        self.classes = named(QListWidget(), "Classes to export")
        for name in sorted((info.name for info in state.snapshot.classes), key=str.casefold):
            QListWidgetItem(name, self.classes).setCheckState(_CHECKED)
        self._opener = self._class_button()
        self.unique = QCheckBox("Leave out duplicates")
        self.setLayout(row(self.images, self._opener, self.unique, STRETCH))
        self.images.currentIndexChanged.connect(self.changed)
        self.unique.toggled.connect(self.changed)
        self.classes.itemChanged.connect(self._classes_changed)

    def narrowed(self, options: ExportOptions) -> ExportOptions:
        images = self._scopes[self.images.currentIndex()]
        return replace(options, images=images, skip_classes=self._skipped(), unique=self.unique.isChecked())

    def _skipped(self) -> list[str]:
        return [item.text() for item in self._items() if item.checkState() != _CHECKED]

    def _items(self) -> list[QListWidgetItem]:
        return [self.classes.item(line) for line in range(self.classes.count())]

    def _class_button(self) -> QPushButton:
        """The list drops down, since the dialog has no room for it on a small screen."""
        opener, menu = QPushButton("All classes", autoDefault=False), QMenu(self)
        every = row(
            button("All", lambda: self._tick(_CHECKED)), button("None", lambda: self._tick(_UNCHECKED))
        )
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(holding(column(self.classes, every, margin=6)))
        menu.addAction(holder)
        opener.setMenu(menu)
        opener.setIcon(icon("down"))
        return opener

    def _tick(self, state: Qt.CheckState) -> None:
        with QSignalBlocker(self.classes):
            for item in self._items():
                item.setCheckState(state)
        self._classes_changed()

    def _classes_changed(self) -> None:
        total, skipped = self.classes.count(), len(self._skipped())
        self._opener.setText(f"{total - skipped:,} of {total:,} classes" if skipped else "All classes")
        self.changed.emit()
