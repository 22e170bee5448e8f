"""The one selection that the grid, the plots and the inspector share."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from fsosr.arrays import Ints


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
