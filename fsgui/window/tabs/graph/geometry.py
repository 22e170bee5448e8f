"""Where the parts of the Graph tab's picture go."""

import math
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

LINE = 18
STRIPE = 6
_MARGIN = 12
_GAP = 12
_LARGEST_THUMBNAIL = 64


class GraphGeometry(NamedTuple):
    """In pixels. `axis` is the width of the thumbnails and class stripes beside the large heatmap."""

    large: QRectF
    cell: int
    axis: int
    small: list[QRectF]

    @classmethod
    def of(cls, view: QRectF, nodes: int, matrices: int) -> "GraphGeometry":
        height = view.height() - 2 * LINE - _MARGIN - 6
        rows = math.ceil(matrices / 2)
        small = max(8, min(int(height / rows) - LINE - 6, int(view.width() / 7)))
        column = 2 * small + _GAP
        room = min(height - LINE, view.width() - column - 2 * _MARGIN - 2 * _GAP) - STRIPE
        thumbnail = max(2, min(int(room / (nodes + 1)), _LARGEST_THUMBNAIL))
        cell = max(2, int((room - thumbnail) / nodes))
        axis, side = thumbnail + STRIPE, cell * nodes
        left = max(_MARGIN, (view.width() - axis - side - 2 * _GAP - column) // 2)
        large = QRectF(left + axis, LINE + axis + 2, side, side)
        corner = QPointF(large.right() + 2 * _GAP, LINE + 2)
        # The truth comes last, under the last edges, which are what it should resemble.
        cells = [divmod(index, 2) for index in range(matrices - 1)] + [(rows - 1, 1)]
        boxes = [
            QRectF(corner.x() + across * (small + _GAP), corner.y() + down * (small + LINE + 6), small, small)
            for down, across in cells
        ]
        return cls(large, cell, axis, boxes)

    def cell_at(self, pointer: QPointF) -> tuple[int, int]:
        """The row and column of the large heatmap under the pointer; −1 on an axis, and less beyond it."""
        x, y = (pointer - self.large.topLeft()).toTuple()
        return self._index(y), self._index(x)

    def _index(self, offset: float) -> int:
        return math.floor(offset / (self.cell if offset >= 0 else self.axis))
