"""Adding and changing classes."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QMenu, QWidget

from fsgui.window.actions.library import LibraryActions
from fsgui.window.dialogs.class_picker import ClassPicker
from fsgui.window.dialogs.dialog import ask_text
from fsgui.window.dialogs.names import NamesDialog
from fsgui.window.state.state import State
from fsosr.session.operations.classes import Classes
from fsosr.session.operations.subjects import Subjects
from fsosr.session.snapshot import ClassInfo


class ClassActions(QObject):
    def __init__(self, state: State, library: LibraryActions, parent: QWidget) -> None:
        super().__init__(parent)
        self._state, self._library, self._widget = state, library, parent

    def add(self) -> None:
        ask_text(self._widget, "New class", "", lambda name: self._state.send(Classes.add(name)))

    def add_names(self) -> None:
        NamesDialog(self._state, self._widget).open()

    def describe(self, info: ClassInfo) -> None:
        ask_text(
            self._widget,
            f"What does {info.name} look like?",
            info.description,
            lambda text: self._state.send(Classes.describe(info.name, text)),
            optional="A few words in English",
        )

    def rename(self, info: ClassInfo) -> None:
        ask_text(
            self._widget,
            "Rename class",
            info.name,
            lambda new: self._state.send(Classes.rename(info.name, new)),
        )

    def recolour(self, info: ClassInfo) -> None:
        dialog = QColorDialog(QColor(info.colour), self._widget)
        dialog.colorSelected.connect(
            lambda colour: self._state.send(Classes.recolour(info.name, colour.name()))
        )
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def merge(self, info: ClassInfo) -> None:
        others = [other for other in self._state.snapshot.classes if other != info]
        picker = ClassPicker(self._widget, f"Merge {info.name} into", others, creates=False)
        picker.picked.connect(lambda into: self._state.send(Classes.merge(info.name, into)))
        picker.pop_up()

    def delete(self, info: ClassInfo) -> None:
        sentence = f"Deleted {info.name}. Undo brings it back with its labels."
        self._state.send(Classes.delete(info.name), done=lambda _: self._state.notice.emit(sentence))

    def menu(self, info: ClassInfo) -> QMenu:
        menu = QMenu(self._widget)
        menu.addAction("Add &examples…", lambda: self._library.choose_examples(info.name))
        menu.addSeparator()
        snapshot = self._state.snapshot
        background = menu.addAction("Is the &background class")
        background.setCheckable(True)
        background.setChecked(info.id == snapshot.background)
        background.setEnabled(not snapshot.frozen)
        background.toggled.connect(
            lambda on: self._state.send(Subjects.set_background(info.id if on else None))
        )
        if self._state.is_survey or snapshot.people:
            people = menu.addAction("Shows &people")
            people.setCheckable(True)
            people.setChecked(info.id in snapshot.people)
            people.toggled.connect(lambda on: self._state.send(Classes.mark_people(info.name, on)))
        menu.addAction("&Rename…", lambda: self.rename(info))
        if snapshot.second.chosen:
            menu.addAction("De&scribe…", lambda: self.describe(info))
        menu.addAction("Change &colour…", lambda: self.recolour(info))
        menu.addAction("&Merge into…", lambda: self.merge(info)).setEnabled(len(self._state.classes) > 1)
        menu.addAction("&Delete", lambda: self.delete(info))
        menu.aboutToHide.connect(menu.deleteLater)
        return menu
