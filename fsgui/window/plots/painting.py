"""Small drawing steps that the plots share."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPixmap, QTransform

from fsgui.window.theme import theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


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
