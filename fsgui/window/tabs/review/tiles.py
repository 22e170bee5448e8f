"""Draws the grid's tiles and section headers."""

from bisect import bisect
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen, QTextLayout

from fsgui.window.state.listing import Section
from fsgui.window.state.state import State
from fsgui.window.widgets.marks import Mark, draw_badge, draw_clip_mark, draw_mark, mark_of
from fsgui.window.widgets.painting import (
    CENTRE,
    LEFT,
    RIGHT,
    draw_box,
    draw_text,
    draw_whole_thumbnail,
    fill_rounded,
    place_box,
    smaller,
)
from fsgui.window.widgets.theme import icon, theme, tinted
from fsosr.images.overlay import SUBJECT_COLOUR
from fsosr.images.region import WHOLE
from fsosr.results import Status

RADIUS = 7
INSET = 3
MARK = 14
COMPACT_BELOW = 110
"""A narrower tile has its mark on the picture, which leaves two whole lines for its name."""


class TileStyle(NamedTuple):
    """What tiles show beside their picture and class."""

    stacked: bool = False
    dated: bool = False


def caption_height(font: QFont, side: int) -> int:
    if side < COMPACT_BELOW:
        return 2 * QFontMetrics(smaller(font)).height() + 5
    return QFontMetrics(font).height() + 7


def draw_tile(
    painter: QPainter,
    box: QRect,
    state: State,
    row: int,
    selected: bool,
    current: bool,
    compact: bool,
    style: TileStyle,
) -> None:
    colours, mark = theme().colours, mark_of(state, row)
    painter.setBrush(
        QColor(colours.accent_wash if selected else colours.unknown_wash if mark.is_amber else colours.panel)
    )
    painter.setPen(QPen(QColor(colours.accent), 3.5 if current else 2) if selected else Qt.PenStyle.NoPen)
    painter.drawRoundedRect(box, RADIUS, RADIUS)

    side = box.width() - 2 * INSET
    frame = QRect(box.left() + INSET, box.top() + INSET, side, side)
    thumbnail, part = state.tile(int(state.snapshot.ids[row]))
    if thumbnail:
        is_dimmed = (mark.status is Status.REJECTED and not mark.is_amber) or state.snapshot.missing[row]
        painter.setOpacity(0.45 if is_dimmed else 1)
        place = draw_whole_thumbnail(painter, frame, thumbnail)
        if part == WHOLE and (subject := state.subject_box(row)) and subject != WHOLE:
            draw_box(painter, place_box(subject, QRectF(place)), SUBJECT_COLOUR, 1)
        painter.setOpacity(1)
        if state.files.is_clip[row]:
            draw_clip_mark(painter, place)
    elif mark.status is Status.UNREADABLE and not compact:
        painter.setPen(QColor(colours.muted))
        cause = f"{state.files.relative[row].rpartition('/')[2]}\n\n{state.files.note[row]}"
        painter.drawText(frame.adjusted(4, 4, -4, -4), Qt.TextFlag.TextWordWrap, cause)
    else:
        icon("image").paint(painter, frame.adjusted(side // 3, side // 3, -side // 3, -side // 3))

    painter.save()
    if compact:
        painter.setFont(smaller(painter.font()))
    _draw_date_and_count(painter, frame, state, row, style, compact)
    if state.snapshot.missing[row]:
        _draw_missing(painter, frame)
    caption = QRect(frame.left(), frame.bottom() + 1, side, box.bottom() - frame.bottom())
    (_draw_compact_caption if compact else _draw_caption)(painter, caption, mark)
    painter.restore()


def two_lines(text: str, font: QFont, width: int) -> tuple[str, str]:
    """What fits one line, and the rest. The break is between words if both parts then fit."""
    metrics, layout = QFontMetrics(font), QTextLayout(text, font)
    layout.beginLayout()
    line = layout.createLine()
    line.setLineWidth(width)
    layout.endLayout()
    # Qt counts UTF-16 units, of which an emoji has two.
    first = text.encode("utf-16-le", "surrogatepass")[: 2 * line.textLength()].decode(
        "utf-16-le", "surrogatepass"
    )
    if max(metrics.horizontalAdvance(part.strip()) for part in (first, text[len(first) :])) > width:
        first = text[
            : bisect(range(len(text)), width, key=lambda end: metrics.horizontalAdvance(text[: end + 1]))
        ]
    return first.strip(), text[len(first) :].strip()


def _draw_caption(painter: QPainter, box: QRect, mark: Mark) -> None:
    draw_mark(painter, QRect(box.left() + 3, box.center().y() - MARK // 2 + 1, MARK, MARK), mark)
    text = QRectF(box.adjusted(MARK + 7, 0, -3, 0))
    if mark.confidence:
        draw_text(painter, text, mark.confidence, theme().colours.muted, RIGHT)
        text.setRight(text.right() - painter.fontMetrics().horizontalAdvance(mark.confidence) - 5)
    draw_text(painter, text, mark.caption, _ink(mark))


def _draw_compact_caption(painter: QPainter, box: QRect, mark: Mark) -> None:
    draw_badge(painter, QRect(box.left() + 2, box.top() - MARK - 2, MARK, MARK), mark)
    height = painter.fontMetrics().height()
    for index, line in enumerate(two_lines(mark.caption, painter.font(), box.width())):
        draw_text(
            painter, QRectF(box.left(), box.top() + 2 + index * height, box.width(), height), line, _ink(mark)
        )


def _ink(mark: Mark) -> str:
    return theme().colours.unknown if mark.is_amber else theme().colours.text


def _draw_date_and_count(
    painter: QPainter, frame: QRect, state: State, row: int, style: TileStyle, compact: bool
) -> None:
    def draw(text: str, corner: QPoint, at_end: bool) -> None:
        badge = painter.fontMetrics().boundingRect(text).adjusted(-4, 0, 4, 1)
        (badge.moveBottomRight if at_end else badge.moveTopLeft)(corner)
        fill_rounded(painter, QRectF(badge & frame), QColor(0, 0, 0, 165), 4)
        draw_text(painter, QRectF(badge & frame), text, "white", CENTRE)

    painter.save()
    if not compact:
        painter.setFont(smaller(painter.font()))
    if style.dated and not np.isnat(taken := state.files.taken[row]):
        draw(taken.item().strftime("%m-%d %H:%M" if compact else "%Y-%m-%d %H:%M"), frame.topLeft(), False)
    if style.stacked and (frames := state.files.grouping.sizes[row]) > 1:
        draw(f"× {frames}", frame.bottomRight(), True)
    painter.restore()


def _draw_missing(painter: QPainter, frame: QRect) -> None:
    colours = theme().colours
    badge = QRect(frame.left(), frame.top(), frame.width(), painter.fontMetrics().height() + 7)
    painter.fillRect(badge, QColor(colours.danger_wash))
    tinted("warning", colours.danger).paint(
        painter, QRect(badge.left() + 3, badge.top(), MARK, badge.height())
    )
    painter.setPen(QColor(colours.danger))
    painter.drawText(badge.adjusted(MARK + 7, 0, 0, 0), LEFT, "Missing")


def action_box(header: QRect, section: Section, metrics: QFontMetrics) -> QRect:
    width = metrics.horizontalAdvance(section.action) + 24
    return QRect(header.right() - width, header.top() + 7, width, header.height() - 14)


def draw_header(painter: QPainter, box: QRect, section: Section) -> None:
    colours, font = theme().colours, painter.font()
    action = action_box(box, section, painter.fontMetrics())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours.accent_wash))
    painter.drawRoundedRect(QRectF(action), 6, 6)
    painter.setPen(QColor(colours.accent))
    painter.drawText(action, Qt.AlignmentFlag.AlignCenter, section.action)

    room = box.adjusted(2, 0, -action.width() - 8, 0)
    strong = QFont(font)
    strong.setWeight(QFont.Weight.DemiBold)
    for text, face, colour in ((section.title, strong, colours.text), (section.detail, font, colours.muted)):
        painter.setFont(face)
        painter.setPen(QColor(colour))
        shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room.width())
        room.setLeft(painter.drawText(room, LEFT, shown).right() + 12)
