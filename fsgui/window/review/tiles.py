"""Draws the grid's tiles and section headers."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen, QPixmap, QPixmapCache

from fsgui.window.icons import icon, tinted
from fsgui.window.marks import draw_mark, mark_of
from fsgui.window.review.listing import Section
from fsgui.window.state import State
from fsgui.window.theme import theme
from fsosr.results import Status

RADIUS = 7
INSET = 3
MARK = 14
WIDTH_FOR_CONFIDENCE = 110
LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


def caption_height(metrics: QFontMetrics) -> int:
    return metrics.height() + 7


def draw_tile(painter: QPainter, box: QRect, state: State, row: int, selected: bool, current: bool) -> None:
    colours, mark = theme().colours, mark_of(state, row)
    unknown = mark.status is Status.UNKNOWN
    painter.setBrush(
        QColor(colours.accent_wash if selected else colours.unknown_wash if unknown else colours.panel)
    )
    painter.setPen(QPen(QColor(colours.accent), 3.5 if current else 2) if selected else Qt.PenStyle.NoPen)
    painter.drawRoundedRect(box, RADIUS, RADIUS)

    side = box.width() - 2 * INSET
    frame = QRect(box.left() + INSET, box.top() + INSET, side, side)
    if thumbnail := state.thumbnails.get(int(state.snapshot.ids[row])):
        painter.setOpacity(0.45 if mark.status is Status.REJECTED or state.snapshot.missing[row] else 1)
        draw_thumbnail(painter, frame, thumbnail)
        painter.setOpacity(1)
    elif mark.status is Status.UNREADABLE:
        painter.setPen(QColor(colours.muted))
        cause = f"{state.files.relative[row].rpartition('/')[2]}\n\n{state.files.note[row]}"
        painter.drawText(frame.adjusted(4, 4, -4, -4), Qt.TextFlag.TextWordWrap, cause)
    else:
        icon("image").paint(painter, frame.adjusted(side // 3, side // 3, -side // 3, -side // 3))
    if state.snapshot.missing[row]:
        _draw_missing(painter, frame)

    caption = QRect(frame.left() + 3, frame.bottom() + 1, side - 6, box.bottom() - frame.bottom())
    draw_mark(painter, QRect(caption.left(), caption.center().y() - MARK // 2 + 1, MARK, MARK), mark)
    caption.setLeft(caption.left() + MARK + 4)
    metrics = painter.fontMetrics()
    if mark.confidence and box.width() >= WIDTH_FOR_CONFIDENCE:
        painter.setPen(QColor(colours.muted))
        painter.drawText(caption, RIGHT, mark.confidence)
        caption.setRight(caption.right() - metrics.horizontalAdvance(mark.confidence) - 3)
    painter.setPen(QColor(colours.unknown if unknown else colours.text))
    painter.drawText(
        caption, LEFT, metrics.elidedText(mark.name, Qt.TextElideMode.ElideRight, caption.width())
    )


def draw_thumbnail(painter: QPainter, frame: QRect, thumbnail: QPixmap) -> None:
    """The whole picture, centred in the frame: cropping could hide the very thing to be labelled."""
    size = thumbnail.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1))
    ratio = painter.device().devicePixelRatio()
    key = f"{thumbnail.cacheKey()} {size.width()} {size.height()} {ratio}"
    rounded = QPixmap()
    if not QPixmapCache.find(key, rounded):
        rounded = QPixmap(size * ratio)
        rounded.fill(Qt.GlobalColor.transparent)
        with QPainter(rounded) as inner:
            inner.setRenderHint(QPainter.RenderHint.Antialiasing)
            inner.setPen(Qt.PenStyle.NoPen)
            inner.setBrush(thumbnail.scaled(rounded.size(), mode=Qt.TransformationMode.SmoothTransformation))
            inner.drawRoundedRect(rounded.rect(), (RADIUS - INSET) * ratio, (RADIUS - INSET) * ratio)
        rounded.setDevicePixelRatio(ratio)
        QPixmapCache.insert(key, rounded)
    spare = frame.size() - size
    painter.drawPixmap(frame.left() + spare.width() // 2, frame.top() + spare.height() // 2, rounded)


def _draw_missing(painter: QPainter, frame: QRect) -> None:
    colours = theme().colours
    badge = QRect(frame.left(), frame.top(), frame.width(), caption_height(painter.fontMetrics()))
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
