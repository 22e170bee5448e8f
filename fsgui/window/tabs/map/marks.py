"""The marks on the map, and their key. A shape tells the status, as it does on a tile."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, qGray

from fsgui.window.state.query import evenly
from fsgui.window.widgets.painting import CENTRE, RIGHT, draw_text, faded, fill_rounded
from fsgui.window.widgets.theme import theme
from fsosr.arrays import Floats, Ints, Mask
from fsosr.results import Status
from fsosr.session.snapshot import CODE, NO_CLASS, WAITING, ClassInfo, Snapshot

COLOURINGS = {"class": "Class", "confidence": "Confidence", "unknown": "Unknown score"}
_LEVELS = 24
_LEAST_CONTRAST = 65
_SAMPLE = 5000
KEY_HEIGHT = 28
_STAR, _CROWDED_STAR = 12, 8
_CROWD = 20
_LONGEST_NAME = 150
_MOST_NAMES = 40
_SCALE = 90


class Shape(IntEnum):
    """From the bottom layer to the top."""

    SELECTED = 0
    SUGGESTED = 1
    UNKNOWN = 2
    REJECTED = 3
    EXAMPLE = 4
    PROTOTYPE = 5


SHAPE_NAMES = {
    Shape.EXAMPLE: "Confirmed",
    Shape.SUGGESTED: "Suggested or accepted",
    Shape.UNKNOWN: "Unknown",
    Shape.REJECTED: "None of these",
    Shape.PROTOTYPE: "Middle of a class",
}


class Marks(NamedTuple):
    """Each image's shape, and its colour as an index into `palette`."""

    shapes: Ints
    colours: Ints
    palette: list[str]
    selected: Mask


def marks_of(snapshot: Snapshot, rows: Ints, colouring: str, selected: Mask) -> Marks:
    shape_of = np.full(WAITING + 1, Shape.UNKNOWN, np.int8)
    shape_of[[CODE[Status.SUGGESTED], CODE[Status.ACCEPTED]]] = Shape.SUGGESTED
    shape_of[CODE[Status.CONFIRMED]], shape_of[CODE[Status.REJECTED]] = Shape.EXAMPLE, Shape.REJECTED
    shapes = shape_of[snapshot.status[rows]]
    if colouring == "class":
        palette = [_legible(info.colour) for info in snapshot.classes]
        label = snapshot.label[rows]
        colours = np.searchsorted([info.id for info in snapshot.classes], label)
        colours[label < 0] = len(palette) + (shapes[label < 0] != Shape.UNKNOWN)
        palette.append(theme().colours.unknown)
    else:
        palette = [
            QColor(*rgb).name() for rgb in score_colours(colouring).getLookupTable(nPts=_LEVELS).tolist()
        ]
        scores = (snapshot.confidence if colouring == "confidence" else snapshot.unknown)[rows]
        colours = np.nan_to_num(np.rint(scores * (_LEVELS - 1)), nan=_LEVELS).astype(np.int64)
    palette.append(theme().colours.muted)
    if np.count_nonzero(selected) > 1:
        colours = np.where(selected, colours, colours + len(palette))
        palette += [washed(colour, 0.4) for colour in palette]
    return Marks(shapes, colours, palette, selected)


def washed(colour: str, strength: float) -> str:
    """The colour as it would look if translucent. It is opaque, so that overlapping marks stay as pale."""
    ink, ground = (np.array(QColor(each).getRgbF()) for each in (colour, theme().colours.base))
    return QColor.fromRgbF(*(ground + strength * (ink - ground))).name()


def _legible(colour: str) -> str:
    """The colour, moved away from the background if a thin stroke of it would be lost there."""
    ink, ground = QColor(colour), QColor(theme().colours.base)
    if abs(qGray(ink.rgb()) - qGray(ground.rgb())) >= _LEAST_CONTRAST:
        return colour
    return (ink.darker(122) if ground.lightnessF() > 0.5 else ink.lighter(150)).name()


def score_colours(colouring: str) -> pg.ColorMap:
    """Blue for the sure and known, orange for the doubtful and novel."""
    colours = [theme().colours.accent, "#b9b3c4", "#f06a0f"]
    return pg.ColorMap(None, colours[::-1] if colouring == "confidence" else colours)


def prototype_places(snapshot: Snapshot, rows: Ints, points: Floats) -> dict[int, Floats]:
    """The place of each class's most central image. Its few examples alone may all lie at its fringe."""
    counted = snapshot.has(Status.CONFIRMED)[rows]
    counted[evenly(np.flatnonzero(snapshot.label[rows] != NO_CLASS), _SAMPLE)] = True
    members = np.flatnonzero(counted)
    labels = snapshot.label[rows[members]]
    order = np.argsort(labels, kind="stable")
    classes, starts = np.unique(labels[order], return_index=True)
    groups = np.split(members[order], starts)[1:]
    return {
        class_id: _most_central(points[evenly(group, _SAMPLE)])
        for class_id, group in zip(classes.tolist(), groups, strict=True)
    }


def _most_central(points: Floats) -> Floats:
    # The median itself may lie between a class's clusters, on empty ground or in another class.
    central: Floats = points[np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin()]
    return central


def draw_shape(painter: QPainter, at: QPointF, shape: int, colour: str, size: float) -> None:
    """A mark about `size` wide, and never more than twice that."""
    x, y, reach = at.x(), at.y(), size / 2
    stroke = QPen(QColor(colour), max(1.0, size / 5), c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
    filled = shape in (Shape.SELECTED, Shape.EXAMPLE, Shape.PROTOTYPE)
    painter.setPen(QPen(QColor(theme().colours.text), 1) if filled else stroke)
    painter.setBrush(QColor(colour) if filled else Qt.BrushStyle.NoBrush)
    match shape:
        case Shape.SELECTED:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.drawEllipse(at, size, size)
        case Shape.SUGGESTED:
            painter.drawEllipse(at, 0.8 * reach, 0.8 * reach)
        case Shape.UNKNOWN:
            painter.drawArc(
                QRectF(x - 0.65 * reach, y - 1.3 * reach, 1.3 * reach, 1.3 * reach), -90 * 16, 260 * 16
            )
            painter.drawLine(at, QPointF(x, y + 0.3 * reach))
            painter.drawPoint(QPointF(x, y + 1.15 * reach))
        case Shape.REJECTED:
            arm = 0.75 * reach
            painter.drawLine(QPointF(x - arm, y - arm), QPointF(x + arm, y + arm))
            painter.drawLine(QPointF(x - arm, y + arm), QPointF(x + arm, y - arm))
        case Shape.EXAMPLE:
            painter.drawEllipse(at, 1.1 * reach, 1.1 * reach)
        case Shape.PROTOTYPE:
            angles, radii = np.arange(10) * np.pi / 5, np.tile([1.7 * reach, 0.8 * reach], 5)
            painter.drawPolygon(list(map(QPointF, x + radii * np.sin(angles), y - radii * np.cos(angles))))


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
