"""A heat map as a picture to lay over the image."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from fsosr.arrays import Floats
from fsosr.images.overlay import heat_colours

_SIDE = 320


def heat_overlay(heat: Floats, box: tuple[float, float, float, float]) -> QImage:
    """A translucent square that stands for the whole picture, with the map, from 0 to 1, inside `box`."""
    height, width = heat.shape
    data = heat_colours(heat).tobytes()
    patches = QImage(data, width, height, 4 * width, QImage.Format.Format_RGBA8888)
    left, top, right, bottom = (_SIDE * edge for edge in box)
    overlay = QImage(_SIDE, _SIDE, QImage.Format.Format_ARGB32_Premultiplied)
    overlay.fill(Qt.GlobalColor.transparent)
    with QPainter(overlay) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(left, top, right - left, bottom - top), patches)
    return overlay
