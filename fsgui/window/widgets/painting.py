"""Small drawing steps that the grid, the lists and the plots share."""

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPen, QPixmap, QPixmapCache, QTransform

from fsgui.window.widgets.theme import theme
from fsosr.images.region import Region

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
THUMBNAIL_RADIUS = 4


def faded(colour: str | QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def smaller(font: QFont) -> QFont:
    result = QFont(font)
    if font.pixelSize() > 0:
        result.setPixelSize(round(font.pixelSize() * 0.88))
    else:
        result.setPointSizeF(font.pointSizeF() * 0.88)
    return result


def draw_text(painter: QPainter, box: QRectF, text: str, colour: str, align: Qt.AlignmentFlag = LEFT) -> None:
    """One line of plain text, shortened to fit."""
    painter.setPen(QColor(colour))
    fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()) + 1)
    painter.drawText(box, align | Qt.TextFlag.TextSingleLine, fitted)


def fill_rounded(painter: QPainter, box: QRectF, fill: str | QColor | QBrush, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fill) if isinstance(fill, str) else fill)
    painter.drawRoundedRect(box, radius, radius)


def place_box(region: Region, frame: QRectF) -> QRectF:
    """Where a region lies on the screen, if the whole picture fills `frame`."""
    left, top, right, bottom = region.box(frame.width(), frame.height())
    return QRectF(frame.left() + left, frame.top() + top, right - left, bottom - top)


def draw_box(painter: QPainter, box: QRectF, colour: str, width: float, dashed: bool = False) -> None:
    """With a dark edge, so that it shows on snow as well as at night."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(0, 0, 0, 140), width + 2))
    painter.drawRect(box)
    if dashed:
        # Dark gaps would not show between the dashes of a dark colour.
        painter.setPen(QPen(QColor("white"), width))
        painter.drawRect(box)
    painter.setPen(QPen(QColor(colour), width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))
    painter.drawRect(box)


def draw_thumbnail(painter: QPainter, box: QRectF, picture: QPixmap | None, radius: float = 0) -> None:
    """The middle of the picture, filling a square box; a blank until the picture is at hand."""
    if picture is None:
        fill_rounded(painter, box, theme().colours.hover, radius)
        return
    side = min(picture.width(), picture.height())
    middle = picture.copy((picture.width() - side) // 2, (picture.height() - side) // 2, side, side)
    # A painter's own scaling samples four pixels, which makes a small copy of a large picture grainy.
    pixels = max(1, round(box.width() * painter.device().devicePixelRatioF()))
    middle = middle.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
    if not radius:
        painter.drawPixmap(box, middle, QRectF(middle.rect()))
        return
    brush = QBrush(middle)
    scale = box.width() / pixels
    brush.setTransform(QTransform(scale, 0, 0, scale, box.left(), box.top()))
    fill_rounded(painter, box, brush, radius)


def draw_whole_thumbnail(painter: QPainter, frame: QRect, thumbnail: QPixmap) -> QRect:
    """The whole picture, centred in the frame: cropping could hide what is to be labelled. Returns where."""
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
            inner.drawRoundedRect(rounded.rect(), THUMBNAIL_RADIUS * ratio, THUMBNAIL_RADIUS * ratio)
        rounded.setDevicePixelRatio(ratio)
        QPixmapCache.insert(key, rounded)
    spare = frame.size() - size
    place = QRect(frame.topLeft() + QPoint(spare.width() // 2, spare.height() // 2), size)
    painter.drawPixmap(place.topLeft(), rounded)
    return place
