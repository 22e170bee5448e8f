"""A few thumbnails in rows. A click on one never changes the selection by itself."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from fsgui.window.state.pictures import from_jpeg
from fsgui.window.state.query import evenly
from fsgui.window.state.state import State
from fsgui.window.widgets.painting import (
    SMOOTH,
    draw_text,
    draw_thumbnail,
    draw_whole_thumbnail,
    fill_rounded,
    smaller,
)
from fsgui.window.widgets.theme import theme
from fsgui.window.wording import tooltip
from fsosr.images.region import Region
from fsosr.results import Status
from fsosr.session.snapshot import NO_CLASS, ClassInfo

_GAP = 6
_RADIUS = 5
_BAR = 5


class Pictured(NamedTuple):
    """An image, the words under it, and its class's colour or ""."""

    image: int
    caption: str = ""
    colour: str = ""
    note: str = ""
    jpeg: bytes = b""
    """For an image that is not among the session's."""
    part: Region | None = None
    """The part of the image to show. With None, it shows the same as its tile in the grid."""
    former: str = ""
    """What the caption used to be. It is struck through, on a second line."""
    strength: float | None = None
    """From 0 to 1. The picture is as faint as that, and has a bar to show it."""


def faintness(strength: float) -> float:
    """The opacity of a picture, which can still be made out at a strength of 0."""
    return 0.18 + 0.82 * strength


class Tile(QAbstractButton):
    def __init__(self, state: State, parent: QWidget, on_click: Callable[[int], object] | None) -> None:
        super().__init__(parent)
        self.pictured = Pictured(-1)
        self._state = state
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if on_click else Qt.FocusPolicy.NoFocus)
        if on_click:
            self.setAttribute(Qt.WidgetAttribute.WA_Hover)
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.clicked.connect(lambda: on_click(self.pictured.image))

    def show_image(self, pictured: Pictured) -> None:
        self.pictured = pictured
        row = self._state.row(pictured.image)
        lines = [self._state.files.relative[row] if row is not None else "", pictured.note]
        self.setEnabled(row is not None)
        self.setAccessibleName(", ".join(filter(None, lines)))
        self.setToolTip(tooltip(*lines))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, box = theme().colours, QRectF(0, 0, self.width(), self.width())
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            picture, strength = self._thumbnail(), self.pictured.strength
            painter.setOpacity(1 if strength is None else faintness(strength))
            if self.pictured.part and picture:
                draw_whole_thumbnail(painter, box.toRect(), picture)
            else:
                draw_thumbnail(painter, box, picture, _RADIUS)
            painter.setOpacity(1)
            if strength is not None:
                bar = QRectF(0, box.bottom() + 2, box.width(), _BAR - 2)
                fill_rounded(painter, bar, colours.hover, 1)
                bar.setWidth(strength * box.width())
                fill_rounded(painter, bar, colours.accent, 1)
            if self.hasFocus() or (self.underMouse() and self.testAttribute(Qt.WidgetAttribute.WA_Hover)):
                painter.setPen(QPen(QColor(colours.accent), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(box.adjusted(1, 1, -1, -1), _RADIUS, _RADIUS)
            caption = QRectF(0, box.bottom() + 1, self.width(), self.fontMetrics().height())
            if self.pictured.colour:
                fill_rounded(painter, QRectF(0, caption.center().y() - 3, 6, 6), self.pictured.colour, 3)
                caption.setLeft(9)
            painter.setFont(font := smaller(self.font()))
            former = self.pictured.former
            draw_text(painter, caption, self.pictured.caption, colours.text if former else colours.muted)
            font.setStrikeOut(True)
            painter.setFont(font)
            draw_text(painter, caption.translated(0, caption.height()), former, colours.muted)

    def _thumbnail(self) -> QPixmap | None:
        image, part = self.pictured.image, self.pictured.part
        if self.pictured.jpeg:
            return from_jpeg(self.pictured.jpeg, self._state.is_blurred(image))
        return self._state.thumbnails.get(image, part) if part else self._state.tile(image)[0]


class Tiles(QWidget):
    """Fills its width with `columns` tiles a row, and is as high as that makes it."""

    def __init__(self, state: State, columns: int, on_click: Callable[[int], object] | None = None) -> None:
        super().__init__()
        self.tiles: list[Tile] = []
        self._state, self._columns, self._on_click = state, columns, on_click
        state.thumbnails.ready.connect(self.update)

    @property
    def ids(self) -> list[int]:
        return [tile.pictured.image for tile in self.tiles]

    def show_images(self, images: Sequence[Pictured]) -> None:
        while len(self.tiles) > len(images):
            surplus = self.tiles.pop()
            surplus.hide()
            surplus.deleteLater()
        self.tiles += [Tile(self._state, self, self._on_click) for _ in images[len(self.tiles) :]]
        for tile, pictured in zip(self.tiles, images, strict=True):
            tile.show_image(pictured)
            tile.show()
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        step = (self.width() + _GAP) // self._columns
        lines = (bool(tile.pictured.caption) + bool(tile.pictured.former) for tile in self.tiles)
        caption = self.fontMetrics().height() * max(lines, default=0)
        caption += _BAR * any(tile.pictured.strength is not None for tile in self.tiles)
        for index, tile in enumerate(self.tiles):
            row, column = divmod(index, self._columns)
            tile.setGeometry(column * step, row * (step + caption), step - _GAP, step - _GAP + caption)
        self.setFixedHeight(self.tiles[-1].geometry().bottom() + 1 if self.tiles else 0)


class ClassExamples(Tiles):
    """A few of a class's confirmed images, only to look at."""

    def __init__(self, state: State, columns: int, count: int) -> None:
        super().__init__(state, columns)
        self._count = count

    def show_class(self, info: ClassInfo | None, besides: Sequence[int] = ()) -> None:
        snapshot = self._state.snapshot
        members = snapshot.has(Status.CONFIRMED) & (snapshot.label == (info.id if info else NO_CLASS))
        examples = np.setdiff1d(snapshot.ids[members], np.asarray(besides, int), assume_unique=True)
        self.show_images([Pictured(image) for image in evenly(examples, self._count).tolist()])
