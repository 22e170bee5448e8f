"""Importing boxes, and making an object of a subject."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from fsgui.window.dialogs import places
from fsgui.window.dialogs.boxes import BoxesDialog
from fsgui.window.state.state import State
from fsosr.session.operations.library import Library
from fsosr.session.operations.objects import Objects

BOX_SUFFIXES = ".json", ".yaml", ".yml", ".xml", ".txt"


class ObjectActions(QObject):
    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(state)
        self._state, self._widget = state, parent

    def choose_file(self) -> None:
        kinds = f"COCO, MegaDetector, YOLO and Pascal VOC ({' '.join(f'*{each}' for each in BOX_SUFFIXES)})"
        if file := places.choose_file(self._widget, "Import boxes", kinds):
            self.import_boxes(file)

    def choose_folder(self) -> None:
        if folder := places.choose_folder(self._widget, "Choose a folder of YOLO or Pascal VOC files"):
            self.import_boxes(folder)

    def import_boxes(self, source: Path) -> None:
        """A box needs its image, so this waits for the scans that are under way."""
        if scan := next(iter(self._state.calls_of(Library.scan)), None):
            self._state.notice.emit(f"The boxes in {source.name} will be read when the scan has ended.")
            scan.succeeded.connect(lambda _: self.import_boxes(source))
        else:
            BoxesDialog(self._state, self._widget, source).open()

    def keep_subject(self) -> None:
        state = self._state
        row = state.row(state.selection.current)
        if row is None or state.files.is_object[row] or not (box := state.subject_box(row)):
            state.notice.emit("No subject was found in this image; use Label ▸ Draw boxes.")
        else:
            state.send(Objects.draw(int(state.files.ids[row]), box))
