"""The one selection that the grid, the plots and the inspector share."""

from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from fsosr.arrays import Ints


@runtime_checkable
class SelectionView(Protocol):
    """A panel that highlights the selected images. They can be labelled only in such a panel."""

    def highlighted(self) -> Ints:
        """The selected images that it highlights, or none if they are all out of sight."""

    def reveal_selection(self) -> None: ...


class ImageSelection(QObject):
    """Image ids. `current` is the one that the inspector shows."""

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
