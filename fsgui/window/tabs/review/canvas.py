"""The grid's picture: it scrolls through a listing of any length and draws only what is in sight."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from fsgui.window.state.listing import Listing
from fsgui.window.state.state import State
from fsgui.window.tabs.review.tiles import COMPACT_BELOW, TileStyle, caption_height, draw_header, draw_tile
from fsgui.window.widgets.marks import describe
from fsgui.window.widgets.theme import theme
from fsgui.window.wording import tooltip
from fsosr.arrays import Ints

MARGIN = 12
GAP = 8
HEADER = 40
DEFAULT_SIDE = 124
SEEN_SHARE = 0.97
"""A tile is on the page if this much of its height is in sight, which takes in its caption."""


class GridGeometry:
    """Where each tile and header lies. It is worked out from counts alone, so any size costs the same.

    A position is an index into the listing. Coordinates are those of the whole, unscrolled grid.
    """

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


class GridCanvas(QAbstractScrollArea):
    moved = Signal()
    """Other tiles may have been scrolled or resized into sight."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Images")
        self.state = state
        self.listing = Listing()
        self.side = DEFAULT_SIDE
        self.tile_style = TileStyle()
        self.selected = np.zeros(0, bool)
        self.current: int | None = None
        self.places = GridGeometry(self.listing, 1, self.side, 0)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.92)
        self.setFont(font)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A bar that came and went would move the tiles as a scan fills the grid.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().valueChanged.connect(self.moved)
        state.selection.changed.connect(self._mirror_selection)
        for signal in (state.changed, state.thumbnails.ready, theme().changed):
            signal.connect(self._redraw)

    def set_listing(self, listing: Listing) -> None:
        if listing is not self.listing:
            self.listing = listing
            self._lay_out()
            self._mirror_selection()

    def set_side(self, side: int) -> None:
        self.side = side
        self._lay_out_keeping_place()

    def in_sight(self) -> QRect:
        return self.viewport().rect().translated(0, self.verticalScrollBar().value())

    def unscrolled(self, point: QPoint) -> QPoint:
        return point + self.in_sight().topLeft()

    def page(self) -> Ints:
        """The positions of the tiles that the user can see."""
        sight = self.in_sight()
        tiles = {position: self.places.tile(position) for position in self.places.tiles_in(sight)}
        seen = [at for at, tile in tiles.items() if (tile & sight).height() >= SEEN_SHARE * tile.height()]
        return np.array(seen, np.int64)

    def reveal(self, position: int) -> None:
        tile, bar = self.places.tile(position), self.verticalScrollBar()
        lowest = tile.bottom() + GAP - self.viewport().height()
        bar.setValue(0 if position == 0 else min(max(bar.value(), lowest), tile.top() - GAP // 2))

    def bring_into_sight(self, ids: Ints) -> Ints:
        """Scroll as little as shows these neighbouring images. Returns those that then fit on the page."""
        positions = np.flatnonzero(np.isin(self.listing.ids, ids))
        self.reveal(int(positions[-1]))
        self.reveal(int(positions[0]))
        return self.listing.ids[np.union1d(positions[:1], np.intersect1d(positions, self.page()))]

    def scroll_to_top(self, position: int) -> None:
        self.verticalScrollBar().setValue(self.places.tile(position).top() - GAP // 2 if position else 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        sight, compact = self.in_sight(), self.side < COMPACT_BELOW
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(theme().colours.base))
            painter.setFont(self.font())
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.translate(0, -sight.top())
            for section in self.places.sections_in(sight) if self.listing.sections else ():
                draw_header(painter, self.places.header(section), self.listing.sections[section])
            # Backwards, because the thumbnail asked for last is read first.
            for position in reversed(list(self.places.tiles_in(sight))):
                if (row := self.state.row(self.listing.ids[position])) is not None:
                    box, current = self.places.tile(position), position == self.current
                    draw_tile(
                        painter,
                        box,
                        self.state,
                        row,
                        self.selected[position],
                        current,
                        compact,
                        self.tile_style,
                    )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out_keeping_place()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            position = self.places.tile_at(self.unscrolled(event.pos()))
            row = None if position is None else self.state.row(self.listing.ids[position])
            QToolTip.showText(
                event.globalPos(), "" if row is None else tooltip(*describe(self.state, row)), self
            )
            return True
        return super().viewportEvent(event)

    def _redraw(self) -> None:
        self.viewport().update()

    def _lay_out(self) -> None:
        area = self.viewport()
        self.places = GridGeometry(
            self.listing, area.width(), self.side, caption_height(self.font(), self.side)
        )
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, self.places.height - area.height()))
        bar.setEnabled(bar.maximum() > 0)
        bar.setPageStep(area.height())
        bar.setSingleStep(self.places.down // 4)
        self._redraw()

    def _lay_out_keeping_place(self) -> None:
        first, columns = next(self.places.tiles_in(self.in_sight()), 0), self.places.columns
        self._lay_out()
        if self.places.columns != columns:
            self.scroll_to_top(first)
        self.moved.emit()

    def _mirror_selection(self) -> None:
        selection = self.state.selection
        self.selected = np.isin(self.listing.ids, selection.ids)
        row = self.state.row(selection.current)
        found = np.flatnonzero(self.listing.ids == (-1 if row is None else selection.current))
        if row is not None and not len(found) and self.tile_style.stacked:
            # The large view has stepped to another frame of a tile's event.
            frames = self.state.snapshot.ids[self.state.files.grouping.frames(row)]
            found = np.flatnonzero(np.isin(self.listing.ids, frames))[:1]
            self.selected[found] = True
        self.current = int(found[0]) if len(found) else None
        self.setAccessibleDescription(
            "" if row is None else ". ".join(filter(None, describe(self.state, row)))
        )
        self._redraw()
