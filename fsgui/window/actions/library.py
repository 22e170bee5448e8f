"""Bringing images in: examples, scans, watched and moved folders."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from fsgui.window.actions.exchange import BOX_SUFFIXES, ExchangeActions
from fsgui.window.background import in_background
from fsgui.window.dialogs import places
from fsgui.window.dialogs.class_picker import ClassPicker
from fsgui.window.dialogs.dialog import choose, show_details
from fsgui.window.state.link import EngineTask
from fsgui.window.state.state import State
from fsgui.window.wording import counted
from fsosr.session.operations.history import History
from fsosr.session.operations.library import Library
from fsosr.session.operations.operation import Operation
from fsosr.session.operations.support import Support
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.snapshot import FolderInfo

STRANDED = (
    "Some classes have lost all their examples, so the recogniser learns nothing for now. "
    "Use File ▸ Relink, or add an example to each."
)
_MOST_SOURCES = 3
"""The most box files that one drop may hold, because each opens a dialog."""


class LibraryActions(QObject):
    def __init__(self, state: State, exchange: ExchangeActions, parent: QWidget) -> None:
        super().__init__(state)
        self._state, self._widget = state, parent
        self._stranded: tuple[int, ...] = ()
        self._exchange = exchange

    def warn_if_stranded(self) -> None:
        snapshot = self._state.snapshot
        if not snapshot.behind and snapshot.stranded != self._stranded:
            self._stranded = snapshot.stranded
            if snapshot.stranded:
                self._state.problem.emit(STRANDED)

    def add_examples(self, name: str, paths: list[Path]) -> None:
        self._state.send(Support.add(name, paths), title="Adding examples", done=self._tell)

    def add_support(self, folder: Path) -> EngineTask:
        return self._state.send(Support.add_folder(folder), title="Adding examples", done=self._tell)

    def drop_on_classes(self, paths: list[Path], name: str | None = None) -> None:
        """A folder makes a class, a folder of folders several, and images join the class they fell on."""

        def add(sorted_paths: tuple[list[Path], list[Path], list[Path]]) -> None:
            files, classes, supports = sorted_paths
            for folder in supports:
                self.add_support(folder)
            for folder in classes:
                self.add_examples(folder.name, [folder])
            if files and name is not None:
                self.add_examples(name, files)
            elif files:
                self._ask_class_of(files)

        in_background(self, lambda: _sort_out(paths), add, self._state.problem.emit)

    def drop_on_images(self, paths: list[Path]) -> None:
        def take(sorted_paths: tuple[list[Path], list[Path]]) -> None:
            folders, boxes = sorted_paths
            for folder in folders:
                self.scan(folder)
            if len(boxes) > _MOST_SOURCES:
                self._state.notice.emit("Drop the folder that holds these boxes, not its files.")
            else:
                for source in boxes:
                    self._exchange.import_boxes(source)
            if len(folders) + len(boxes) < len(paths):
                self._state.notice.emit(
                    "Drop a folder to scan or a file of boxes here, or drop images on a class as examples."
                )

        in_background(self, lambda: _folders_and_boxes(paths), take, self._state.problem.emit)

    def choose_examples(self, name: str | None = None) -> None:
        if files := places.choose_images(self._widget, "Choose example images"):
            self.drop_on_classes(files, name)

    def choose_class_folder(self) -> None:
        if folder := places.choose_folder(
            self._widget, "Choose a class's folder, or a folder of such folders"
        ):
            self.drop_on_classes([folder])

    def choose_scan(self) -> None:
        if folder := places.choose_folder(self._widget, "Choose a folder to scan"):
            self.scan(folder)

    def choose_watch(self) -> None:
        if folder := places.choose_folder(self._widget, "Choose a folder to watch for new images"):
            self.watch(folder)

    def scan(self, folder: Path) -> None:
        if not self.task_on(folder, Library.scan):
            self._state.send(Library.scan(folder), title=f"Scanning {folder.name}", done=self._tell)

    def watch(self, folder: Path) -> None:
        if not self.task_on(folder, Library.watch):
            self._state.send(Library.watch(folder), title=f"Watching {folder.name}")

    def rescan(self) -> None:
        self.check_files()
        for folder in self._state.snapshot.folders:
            if folder.scanned:
                self.scan(folder.path)

    def check_files(self) -> None:
        retry = self._state.thumbnails.retry_failed
        self._state.send(Upkeep.check_files(), title="Checking files", done=lambda _: retry())

    def list_left_out(self) -> None:
        def show(files: dict[Path, str]) -> None:
            lines = [f"{path}: {reason}" for path, reason in files.items()]
            show_details(
                self._widget, "Left out", f"A scan passes over {counted(len(lines), 'file')}.", lines
            )

        self._state.send(Library.left_out(), show, "Finding files")

    def is_scanning(self) -> bool:
        """Whether a folder is being scanned or watched."""
        return bool(self._state.calls_of(Library.scan, Library.watch))

    def unfinished(self) -> list[FolderInfo]:
        """The folders whose scan was cut short, unless one is under way."""
        if self.is_scanning():
            return []
        return [folder for folder in self._state.snapshot.folders if folder.unfinished]

    def resume(self) -> None:
        for folder in self.unfinished():
            self.scan(folder.path)

    def task_on(self, folder: Path, operation: Operation[..., Any, Any]) -> EngineTask | None:
        calls = self._state.calls_of(operation).items()
        return next((task for task, call in calls if call.args == (folder,)), None)

    def remove(self, folder: Path, asker: QWidget) -> None:
        """Take a scanned folder out of the session, once the user has said what becomes of its labels."""

        def go(keep_labels: bool) -> None:
            # A scan or a watch that went on would bring the folder back.
            for task, call in self._state.calls_of(Library.scan, Library.watch).items():
                if call.args[0].is_relative_to(folder):
                    task.cancel()
            self._state.send(
                Library.remove(folder, keep_labels), lambda _: self._tell(f"Removed {folder.name}.")
            )

        detail = (
            "Your files are not touched, and scanning the folder again brings it back. "
            "If you keep the labels, the images that have one stay in the session."
        )
        answers = {
            "Remove, and keep its labels": lambda: go(True),
            "Remove with its labels": lambda: go(False),
        }
        choose(asker, f"Remove {folder.name} from this session?", detail, answers)

    def relink(self) -> None:
        if folder := places.choose_folder(self._widget, "Choose the folder that the images are in now"):
            task = self._state.send(Library.relink(folder), title="Relinking", done=self._tell)
            task.ended.connect(self._state.thumbnails.retry_failed)

    def save_copy(self) -> None:
        proposal = self._state.path.with_stem(f"{self._state.path.stem} copy")
        if path := places.choose_new_session(self._widget, "Save a copy", proposal):
            self._state.send(
                History.save_copy(path), title="Saving a copy", done=lambda _: self._tell(f"Saved {path}.")
            )

    def _ask_class_of(self, files: list[Path]) -> None:
        title = f"Add {counted(len(files), 'example')} to"
        picker = ClassPicker(self._widget, title, self._state.snapshot.classes)
        picker.picked.connect(lambda name: self.add_examples(name, files))
        picker.pop_up()

    def _tell(self, report: object) -> None:
        self._state.notice.emit(str(report))


def _folders_and_boxes(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """Folders to scan, and sources of boxes: their files, or folders that have those and no image."""
    from fsosr.images.find import walk

    def has_boxes(path: Path) -> bool:
        if not path.is_dir():
            return path.suffix.lower() in BOX_SUFFIXES
        return not any(walk(path)) and any(file.suffix.lower() in BOX_SUFFIXES for file in path.rglob("*.*"))

    boxes = list(filter(has_boxes, paths))
    return [path for path in paths if path.is_dir() and path not in boxes], boxes


def _sort_out(paths: list[Path]) -> tuple[list[Path], list[Path], list[Path]]:
    """Files, folders that are one class, and folders whose images are mostly in subfolders."""
    from fsosr.images.find import find_images

    files: list[Path] = []
    classes: list[Path] = []
    supports: list[Path] = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        nested = ["/" in file.relative for file in find_images(path).files]
        (supports if 2 * sum(nested) > len(nested) else classes).append(path)
    return files, classes, supports
