"""What is written on the map: the classes' names at their prototypes, and the key."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QBrush, QColor, QPainter

from fsgui.window.tabs.map.marks import COLOURINGS, SHAPE_NAMES, Shape, draw_shape, score_colours
from fsgui.window.widgets.painting import CENTRE, RIGHT, draw_text, faded, fill_rounded
from fsgui.window.widgets.theme import theme
from fsosr.session.snapshot import ClassInfo

KEY_HEIGHT = 28
_STAR, _CROWDED_STAR = 12, 8
_CROWD = 20
_LONGEST_NAME = 150
_MOST_NAMES = 40
_SCALE = 90


def draw_prototypes(
    painter: QPainter, prototypes: Sequence[tuple[ClassInfo, QPointF]], coloured: bool
) -> None:
    """A star for each, and its name wherever that covers no other. Zooming in makes room for more."""
    colours, metrics = theme().colours, painter.fontMetrics()
    star = _CROWDED_STAR if len(prototypes) > _CROWD else _STAR
    taken: list[QRectF] = []
    for info, at in prototypes:
        draw_shape(painter, at, Shape.PROTOTYPE, info.colour if coloured else colours.base, star)
    for info, at in prototypes:
        width, height = min(metrics.horizontalAdvance(info.name), _LONGEST_NAME) + 12, metrics.height() + 2
        above = QRectF(at.x() - width / 2, at.y() - star - height, width, height)
        for box in (above, above.translated(0, height + 2 * star)):
            if len(taken) < _MOST_NAMES and not any(map(box.intersects, taken)):
                taken.append(box)
                painter.setPen(faded(info.colour if coloured else colours.muted, 0.8))
                painter.setBrush(faded(colours.base, 0.85))
                painter.drawRoundedRect(box, height / 2, height / 2)
                draw_text(painter, box.adjusted(4, 0, -4, 0), info.name, colours.text, CENTRE)
                break


def draw_key(painter: QPainter, view: QRectF, colouring: str) -> None:
    """The shapes along the bottom of the view, and the scale of a score at its top right."""
    colours = theme().colours
    strip = QRectF(0, view.bottom() - KEY_HEIGHT, view.width(), KEY_HEIGHT)
    painter.fillRect(strip, faded(colours.base, 0.9))
    left = 18.0
    for shape, name in SHAPE_NAMES.items():
        width = painter.fontMetrics().horizontalAdvance(name)
        draw_shape(painter, QPointF(left, strip.center().y()), shape, colours.muted, 8)
        draw_text(painter, QRectF(left + 11, strip.top(), width + 2, KEY_HEIGHT), name, colours.muted)
        left += width + 32
    if colouring != "class":
        scale = QRectF(view.right() - _SCALE - 26, 14, _SCALE, 8)
        title = f"{COLOURINGS[colouring]}   0"
        width = painter.fontMetrics().horizontalAdvance(title) + 8
        box = scale.adjusted(-width - 6, -8, 20, 8)
        fill_rounded(painter, box, faded(QColor(colours.base), 0.9), 6)
        draw_text(painter, box.adjusted(6, 0, 0, 0), title, colours.muted)
        draw_text(painter, box.adjusted(0, 0, -6, 0), "1", colours.muted, RIGHT)
        gradient = score_colours(colouring).getGradient(scale.topLeft(), scale.topRight())
        fill_rounded(painter, scale, QBrush(gradient), 4)
