"""Labels and boxes that come from elsewhere, and images that go to a colleague."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from fsgui.window.dialogs import places
from fsgui.window.dialogs.boxes import BoxesDialog
from fsgui.window.dialogs.dialog import choose
from fsgui.window.dialogs.import_preview import ImportDialog
from fsgui.window.state.state import State
from fsgui.window.wording import counted
from fsosr.arrays import Ints
from fsosr.session.operations.library import Library
from fsosr.session.operations.sharing import Sharing

BOX_SUFFIXES = ".json", ".yaml", ".yml", ".xml", ".txt"
_SOURCES = "Labels (*.csv *.tsv *.txt *.xlsx *.xlsm *.xlsb *.xls *.ods *.json *.jsonl *.zip *.fsgui)"


class ExchangeActions(QObject):
    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(state)
        self._state, self._widget = state, parent

    def import_labels(self) -> None:
        self._preview(places.choose_file(self._widget, "Import labels", _SOURCES))

    def import_keywords(self) -> None:
        scanned = (folder.path for folder in self._state.snapshot.folders if folder.scanned)
        self._preview(places.choose_folder(self._widget, "Choose a scanned folder", next(scanned, None)))

    def choose_box_file(self) -> None:
        kinds = f"Files of boxes ({' '.join(f'*{each}' for each in BOX_SUFFIXES)} *.csv *.tsv *.xlsx)"
        if file := places.choose_file(self._widget, "Import boxes", kinds):
            self.import_boxes(file)

    def choose_box_folder(self) -> None:
        if folder := places.choose_folder(self._widget, "Choose a folder of box files"):
            self.import_boxes(folder)

    def import_boxes(self, source: Path) -> None:
        """A box needs its image, so this waits for the scans that are under way."""
        if scan := next(iter(self._state.calls_of(Library.scan)), None):
            self._state.notice.emit(f"The boxes in {source.name} will be read when the scan has ended.")
            scan.succeeded.connect(lambda _: self.import_boxes(source))
        else:
            BoxesDialog(self._state, self._widget, source).open()

    def share(self) -> None:
        state, images = self._state, self._state.selection.ids
        if private := int(state.private[state.rows(images)].sum()):
            answers = {
                "Leave them out": lambda: self._share(images, people=False),
                "Hand them over too": lambda: self._share(images, people=True),
            }
            detail = f"{counted(private)} in the selection may show people. The copies are not blurred."
            choose(self._widget, "Hand over pictures of people?", detail, answers)
        else:
            self._share(images, people=False)

    def _share(self, images: Ints, people: bool) -> None:
        state = self._state
        proposal = state.path.with_stem(f"{state.path.stem} for review")
        if path := places.choose_new_session(self._widget, f"Hand over {counted(len(images))}", proposal):
            call = Sharing.share(images, path.with_suffix(""), people)
            task = state.send(call, lambda report: state.notice.emit(str(report)), "Copying images")
            task.steady = task.awaited = True

    def _preview(self, source: Path | None) -> None:
        if source:
            ImportDialog(self._state, self._widget, source).open()
