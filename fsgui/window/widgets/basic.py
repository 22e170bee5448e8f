"""Short ways to make the small widgets that every panel uses."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QGridLayout, QLabel, QLayout, QPushButton, QWidget

from fsgui.window.widgets.theme import icon

W = TypeVar("W", bound=QWidget)
STRETCH = None
Part = QWidget | QLayout | int | None
"""A widget, a layout, a gap in pixels, or STRETCH."""


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Plain text, styled by one of the style sheet's roles."""
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setProperty("role", role)
    return result


def button(
    text: str, on_click: Callable[[], object], symbol: str = "", *, look: str = "", tip: str = ""
) -> QPushButton:
    """`look` is "primary" or "quiet". A button without text is named by its `tip`."""
    result = named(QPushButton(text, autoDefault=False), text or tip)
    result.setToolTip(tip)
    # A click must leave the keyboard with the images.
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if symbol:
        result.setIcon(icon(symbol))
    if look:
        result.setProperty(look, True)
    result.clicked.connect(lambda: on_click())
    return result


def tick(text: str, tip: str) -> QCheckBox:
    """A check box that, like a button, leaves the keyboard with the images."""
    result = QCheckBox(text)
    result.setToolTip(tip)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return result


def row(*parts: Part, margin: int | tuple[int, int, int, int] = 0, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, margin, spacing)


def column(*parts: Part, margin: int | tuple[int, int, int, int] = 0, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, margin, spacing)


def table() -> QGridLayout:
    """Short things in the first column, and what they mean in the second."""
    grid = QGridLayout()
    grid.setHorizontalSpacing(10)
    grid.setVerticalSpacing(7)
    grid.setColumnStretch(1, 1)
    return grid


def named(widget: W, name: str) -> W:
    """The widget, with the name that a screen reader gives it."""
    widget.setAccessibleName(name)
    return widget


def holding(layout: QLayout, name: str = "") -> QWidget:
    """A widget around a layout, which the style sheet knows by `name`."""
    widget = QWidget()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


def hint_line(text: QLabel, *controls: QWidget) -> QBoxLayout:
    """A tinted strip with a sentence and its controls, to stand above the grid."""
    inside = row(text, *controls, margin=(12, 6, 8, 6))
    inside.setStretch(0, 1)
    return row(holding(inside, "hint"), margin=(12, 0, 12, 6))


def _box(
    direction: QBoxLayout.Direction, parts: tuple[Part, ...], margin: int | tuple[int, ...], spacing: int
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setContentsMargins(*((margin,) * 4 if isinstance(margin, int) else margin))
    box.setSpacing(spacing)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


class ElidedLabel(QLabel):
    """One line of plain text that gives way, with an ellipsis, when there is no room."""

    def __init__(self, role: str = "", elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self._elide = elide

    def minimumSizeHint(self) -> QSize:
        return QSize(24, super().minimumSizeHint().height())

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(2, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), self._elide, self.width())
            painter.drawText(self.rect(), self.alignment(), text)
