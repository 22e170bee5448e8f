"""The frames of the current image's event, in a row."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.marks import draw_badge, draw_clip_mark, mark_of
from fsgui.window.widgets.painting import SMOOTH, draw_whole_thumbnail, fill_rounded
from fsgui.window.widgets.theme import theme

WIDTH, HEIGHT, BORDER, MARK = 84, 66, 3, 13


class Filmstrip(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__(accessibleName="Frames of the event")
        self._state = state
        self.frames: list[int] = []
        self._place = 0
        self.setFixedHeight(HEIGHT)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        state.thumbnails.ready.connect(self.update)

    def show_event(self, row: int | None) -> None:
        """Of the image in that row. It hides itself for a frame that is on its own."""
        grouping, ids = self._state.files.grouping, self._state.snapshot.ids
        self.frames = (
            ids[grouping.frames(row)].tolist() if row is not None and grouping.sizes[row] > 1 else []
        )
        self._place = 0 if row is None else int(grouping.place[row])
        self.setVisible(bool(self.frames))
        self.update()

    def step(self, by: int) -> None:
        self._state.selection.set([self.frames[min(max(self._place + by, 0), len(self.frames) - 1)]])

    def cell(self, place: int) -> QRect:
        """The row is centred if it fits, and else shifted to keep the current frame in sight."""
        spare = self.width() - len(self.frames) * WIDTH
        centred = (self.width() - WIDTH) // 2 - self._place * WIDTH
        start = spare // 2 if spare >= 0 else min(max(centred, spare), 0)
        return QRect(start + place * WIDTH, 0, WIDTH, HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            for place, image in enumerate(self.frames):
                cell, row = self.cell(place), self._state.row(image)
                if row is None or not cell.intersects(self.rect()):
                    continue
                if place == self._place:
                    fill_rounded(painter, QRectF(cell), theme().colours.accent, 6)
                if thumbnail := self._state.tile(image)[0]:
                    inside = cell.adjusted(BORDER, BORDER, -BORDER, -BORDER)
                    picture = draw_whole_thumbnail(painter, inside, thumbnail)
                    if self._state.files.is_clip[row]:
                        draw_clip_mark(painter, picture)
                mark = QRect(cell.left() + 2 * BORDER, cell.bottom() - 2 * BORDER - MARK, MARK, MARK)
                draw_badge(painter, mark, mark_of(self._state, row))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = (event.position().toPoint().x() - self.cell(0).left()) // WIDTH
        if 0 <= place < len(self.frames):
            self._state.selection.set([self.frames[place]])
