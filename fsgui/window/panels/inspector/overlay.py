"""A heat map as a picture to lay over the inspector's preview."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from fsosr.arrays import Floats

_SIDE = 320
_STOPS = (0, 0.45, 0.65, 0.85, 1)
# Cold patches are dimmed and hot ones stay bright, so that the map reads without its colours.
_RGBA = ((5, 8, 35, 205), (5, 8, 35, 165), (150, 30, 60, 85), (255, 120, 20, 55), (255, 205, 40, 70))


def heat_overlay(heat: Floats, box: tuple[float, float, float, float]) -> QImage:
    """A translucent square that stands for the whole picture, with the map, from 0 to 1, inside `box`."""
    rgba = np.stack([np.interp(heat, _STOPS, channel) for channel in zip(*_RGBA, strict=True)], axis=-1)
    height, width = heat.shape
    data = rgba.astype(np.uint8).tobytes()
    patches = QImage(data, width, height, 4 * width, QImage.Format.Format_RGBA8888)
    left, top, right, bottom = (_SIDE * edge for edge in box)
    overlay = QImage(_SIDE, _SIDE, QImage.Format.Format_ARGB32_Premultiplied)
    overlay.fill(Qt.GlobalColor.transparent)
    with QPainter(overlay) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(left, top, right - left, bottom - top), patches)
    return overlay
