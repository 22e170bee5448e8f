"""Where each tile and header lies, worked out from counts alone so that any size costs the same."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPoint, QRect

from fsgui.window.state.listing import Listing

MARGIN = 12
GAP = 8
HEADER = 40


class GridGeometry:
    """A position is an index into the listing. Coordinates are those of the whole, unscrolled grid."""

    def __init__(self, listing: Listing, width: int, side: int, caption: int) -> None:
        self._inner = max(1, width - 2 * MARGIN)
        self.columns = max(1, round((self._inner + GAP) / (side + GAP)))
        self._across = (self._inner + GAP) // self.columns
        self.down = self._across + caption
        self._header = HEADER if listing.sections else 0
        self._counts = np.array([len(section.ids) for section in listing.sections] or [len(listing.ids)])
        heights = self._header + -(-self._counts // self.columns) * self.down
        self._starts = np.cumsum(self._counts) - self._counts
        self._tops = np.cumsum(heights) - heights + GAP // 2
        self.height = int(heights.sum()) + GAP

    def tile(self, position: int) -> QRect:
        section = self.section_of(position)
        line, place = divmod(position - int(self._starts[section]), self.columns)
        top = int(self._tops[section]) + self._header + line * self.down
        return QRect(MARGIN + place * self._across, top, self._across - GAP, self.down - GAP)

    def header(self, section: int) -> QRect:
        return QRect(MARGIN, int(self._tops[section]), self.columns * self._across - GAP, self._header)

    def sections_in(self, area: QRect) -> range:
        first, last = np.searchsorted(self._tops, [area.top(), area.bottom()], "right") - 1
        return range(max(0, first), last + 1)

    def tiles_in(self, area: QRect) -> Iterator[int]:
        """The positions whose tiles the area touches, in order."""
        left = max(0, (area.left() - MARGIN + GAP) // self._across)
        right = min(self.columns - 1, (area.right() - MARGIN) // self._across)
        for section in self.sections_in(area):
            top = int(self._tops[section]) + self._header
            start, count = int(self._starts[section]), int(self._counts[section])
            last_line = min((area.bottom() - top) // self.down, count // self.columns)
            for line in range(max(0, (area.top() - top + GAP) // self.down), last_line + 1):
                offset = line * self.columns
                yield from range(start + offset + left, start + min(count, offset + right + 1))

    def tile_at(self, point: QPoint) -> int | None:
        return next(self.tiles_in(QRect(point, point)), None)

    def above_or_below(self, position: int, step: int) -> int:
        """The tile one line up (-1) or down (1), as near to the same column as there is one."""
        section = self.section_of(position)
        line, place = divmod(position - int(self._starts[section]), self.columns)
        line += step
        if not 0 <= line * self.columns < self._counts[section]:
            section += step
            if not 0 <= section < len(self._counts):
                return position
            line = 0 if step > 0 else (int(self._counts[section]) - 1) // self.columns
        return int(self._starts[section] + min(line * self.columns + place, self._counts[section] - 1))

    def section_of(self, position: int) -> int:
        return int(np.searchsorted(self._starts, position, "right")) - 1
