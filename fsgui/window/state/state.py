"""All that the panels know of the open session, and the one way in which they act on it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtGui import QPixmap

from fsgui.engine.messages import Changed
from fsgui.window.state.link import EngineTask, Link
from fsgui.window.state.pictures import Thumbnails
from fsosr.arrays import Ints, Mask
from fsosr.images.region import WHOLE, Region
from fsosr.jobs import JOBS
from fsosr.session.operations.operation import Call, Operation
from fsosr.session.snapshot import ClassInfo, Files, Snapshot
from fsosr.subjects.close_look import crop_around

T = TypeVar("T")
TILE_CONTEXT = 2
"""A tile shows this many times the box, which often holds only the part of an animal that moved."""


@runtime_checkable
class SelectionView(Protocol):
    """A panel that highlights the selected images. They can be labelled only in such a panel."""

    def highlighted(self) -> Ints:
        """The selected images that it highlights, or none if they are all out of sight."""

    def reveal_selection(self) -> None: ...


class ImageSelection(QObject):
    """The image ids that the grid, the plots and the inspector share. The inspector shows `current`."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.ids: Ints = np.empty(0, np.int64)
        self.current: int | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def set(self, ids: ArrayLike, current: int | None = None) -> None:
        """Select these distinct ids; `current` defaults to the first."""
        ids = np.asarray(ids, np.int64)
        if current is None and len(ids):
            current = int(ids[0])
        if current != self.current or not np.array_equal(ids, self.ids):
            self.ids, self.current = ids, current
            self.changed.emit()

    def clear(self) -> None:
        self.set([])


class State(QObject):
    """Panels are made after `opened`, so `snapshot` and `files` always exist. The two have the same rows."""

    opened = Signal()
    changed = Signal()
    """There is a new snapshot."""
    problem = Signal(str)
    notice = Signal(str)
    """Emit either to tell the user a sentence."""
    show_images = Signal(str, object)
    """Emit with a title and image ids to list them in the Review tab."""
    label_menu_requested = Signal(QPoint)
    """Emit with a global position to offer the labelling actions for the selection."""

    snapshot: Snapshot
    files: Files

    def __init__(self, path: Path, create: bool = False, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.path = path
        self.is_open = False
        self.classes: dict[int, ClassInfo] = {}
        self.shows_subjects = True
        self.shows_people = False
        self._private: Mask | None = None
        self.exported: tuple[Path, Snapshot] | None = None
        """Where the last export went, and the session as it was then."""
        self.link = Link(path, create, self)
        self.selection = ImageSelection(self)
        self.thumbnails = Thumbnails(path, self.digest_of, self.present_path, self.box, self.is_blurred, self)
        self.link.changed.connect(self._take)
        self.link.problem.connect(self.problem)

    def send(
        self,
        call: Call[T],
        done: Callable[[T], object] | None = None,
        title: str = "",
        failed: Callable[[str], object] | None = None,
    ) -> EngineTask:
        """Have the engine carry out an operation, as in `send(Classes.rename("fir", "pine"))`.

        `done` gets the result once any change is saved and in `snapshot`. A `title` shows the call in the
        status bar. `failed` gets the sentence on an error, which is otherwise shown over the window.
        """
        task = self.link.start(call, title)
        if done:
            task.succeeded.connect(done)
        if failed:
            task.reports_failure = False
            task.failed.connect(failed)
        return task

    def calls_of(self, *operations: Operation[..., Any, Any]) -> dict[EngineTask, Call[Any]]:
        """The calls of these operations that are under way, each by its task."""
        tasks = (task for task in self.link.tasks.values() if not task.cancelled)
        return {task: task.call for task in tasks if task.call and task.call.operation in operations}

    @property
    def saved(self) -> bool:
        """Whether the engine has acknowledged every action."""
        return not any(task.writes for task in self.link.tasks.values())

    def awaited(self) -> list[EngineTask]:
        """The calls that would be lost if the session were closed now."""
        return [task for task in self.link.tasks.values() if task.awaited and not task.cancelled]

    def open_image(self, title: str, ids: Sequence[int], image: int) -> None:
        """List these images in the Review tab, with one of them selected."""
        self.show_images.emit(title, ids)
        self.selection.set([image])

    def rows(self, ids: ArrayLike) -> Ints:
        """The rows of those of these images that still exist."""
        ids = np.asarray(ids, np.int64)
        return np.searchsorted(self.snapshot.ids, ids[np.isin(ids, self.snapshot.ids)])

    def row(self, image: int | None) -> int | None:
        if image is None:
            return None
        row = int(np.searchsorted(self.snapshot.ids, image))
        return row if row < len(self.snapshot.ids) and self.snapshot.ids[row] == image else None

    def image_path(self, row: int) -> Path:
        root = next(folder.path for folder in self.snapshot.folders if folder.id == self.files.folder[row])
        return root / self.files.relative[row]

    def present_path(self, image: int | None) -> Path | None:
        """Where the image can be read. A missing image's path may hold another picture by now."""
        row = self.row(image)
        return None if row is None or self.snapshot.missing[row] else self.image_path(row)

    def region(self, row: int) -> Region | None:
        """The part of the picture that its folder looks at."""
        return next(folder.region for folder in self.snapshot.folders if folder.id == self.files.folder[row])

    def subject_box(self, row: int) -> Region | None:
        box = self.snapshot.subject_box[row]
        return None if np.isnan(box[0]) else Region(*box.tolist())

    def subject_crop(self, row: int, like: int | None = None) -> Region | None:
        """The subject and its surroundings, as a tile shows them. With `like`, that row's box is used."""
        box = self.subject_box(row if like is None else like)
        return box and crop_around(box, self.files.width[row], self.files.height[row], TILE_CONTEXT)

    def show_subjects(self, shown: bool) -> None:
        """Have tiles show each image's subject, or its whole frame."""
        self.shows_subjects = shown
        self.thumbnails.ready.emit()

    @property
    def has_scan(self) -> bool:
        """Whether any folder has been scanned, as opposed to only giving examples."""
        return any(folder.scanned for folder in self.snapshot.folders)

    @property
    def is_survey(self) -> bool:
        return JOBS[self.snapshot.job].has_stations

    @property
    def private(self) -> Mask:
        """The rows that may show people. One frame counts for its whole event, in case they were missed."""
        if self._private is None:
            self._private = self.snapshot.may_show_people
            for groups in (self.files.grouping.event, self.files.image):
                self._private = np.isin(groups, groups[self._private])
        return self._private

    def show_people(self, shown: bool) -> None:
        self.shows_people = shown
        self.changed.emit()
        self.thumbnails.ready.emit()

    def is_blurred(self, image: int | None) -> bool:
        """An image from outside the session, such as a mined negative, was never searched for people."""
        if self.shows_people or not self.snapshot.people:
            return False
        return (row := self.row(image)) is None or bool(self.private[row])

    def tile(self, image: int) -> tuple[QPixmap | None, Region]:
        """The picture for an image's tile, and the part of the image that it is.

        The whole frame stands in until the subject has been cut from the file.
        """
        whole, row = self.thumbnails.get(image, brightened=self.is_survey), self.row(image)
        part = self.subject_crop(row) if self.shows_subjects and row is not None else None
        if part and (subject := self.thumbnails.get(image, part, self.is_survey)):
            return subject, part
        return whole, WHOLE

    def box(self, image: int | None) -> Region | None:
        """The box of an object, or None for a whole image."""
        row = self.row(image)
        return (
            Region(*self.files.box[row].tolist()) if row is not None and self.files.is_object[row] else None
        )

    def whole_image(self, image: int | None) -> int | None:
        """The id that all the objects in one image share."""
        row = self.row(image)
        return None if row is None else int(self.files.image[row])

    def close(self) -> None:
        self.link.close()
        self.thumbnails.close()

    def digest_of(self, image: int | None) -> str:
        row = self.row(image)
        return "" if row is None else self.files.digest[row]

    def _successor(self, files: Files) -> int | None:
        """The item to select after the user has changed the boxes of the selected item's picture.

        It is the object that was just drawn or moved, or else whatever is left of the picture. A change that
        the user did not make, such as a new search for objects, never moves the selection to another item.
        """
        image = self.whole_image(self.selection.current)
        if self.saved or len(self.selection) != 1 or image is None:
            return None
        before, now = self.files.ids[self.files.image == image], files.ids[files.image == image]
        new = np.setdiff1d(now, before)
        if len(new) == 1 or (len(now) and self.selection.current not in now):
            return int((new if len(new) else now)[-1])
        return None

    def _take(self, change: Changed) -> None:
        successor = self._successor(change.files) if change.files is not None and self.is_open else None
        had_people = self.is_open and self.snapshot.people
        self.snapshot, self._private = change.snapshot, None
        self.classes = {info.id: info for info in self.snapshot.classes}
        if change.files is not None:
            self.files = change.files
            kept = self.snapshot.ids[self.rows(self.selection.ids)]
            gone = self.row(self.selection.current) is None
            if successor is None:
                self.selection.set(kept, None if gone else self.selection.current)
            else:
                self.selection.set([successor])
        if not self.is_open:
            self.is_open = True
            self.opened.emit()
        self.changed.emit()
        if had_people or self.snapshot.people:
            self.thumbnails.ready.emit()
