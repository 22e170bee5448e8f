"""The current image's class and status, in two lines."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import ElidedLabel, column
from fsgui.window.widgets.marks import draw_mark, mark_of

SIDE = 22


class MarkLabel(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.name, self.detail = ElidedLabel("heading"), ElidedLabel("muted")
        self.setLayout(column(self.name, self.detail, margin=(SIDE + 10, 0, 0, 0), spacing=0))
        state.changed.connect(self._follow)
        state.selection.changed.connect(self._follow)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (row := self._state.row(self._state.selection.current)) is not None:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                draw_mark(
                    painter, QRect(0, (self.height() - SIDE) // 2, SIDE, SIDE), mark_of(self._state, row)
                )

    def _follow(self) -> None:
        if (row := self._state.row(self._state.selection.current)) is not None:
            mark = mark_of(self._state, row)
            self.name.setText(mark.name)
            self.detail.setText(mark.detail)
            self.update()
