"""What is done to a picture for the screen alone: blurring people, and brightening night frames."""

from enum import Enum, auto
from math import log

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

_BLURRED_SIDES = 14, 56
"""A picture shrinks to 14 pixels, which is too few for a face. Enlarging it in two steps smooths it."""
_LIT = 85
"""The median grey level below which a picture counts as dark, and to which it is lifted."""
_STRONGEST_GAMMA = 0.5
"""A stronger curve would show little but noise."""
_KEEP, _SMOOTH = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation


class Filter(Enum):
    NONE = auto()
    BLURRED = auto()
    BRIGHTENED = auto()

    def apply(self, picture: QImage) -> QImage:
        if self is Filter.NONE or picture.isNull():
            return picture
        return _blurred(picture) if self is Filter.BLURRED else _brightened(picture)


def with_tones(picture: QImage, tones: bytes) -> QImage:
    """`tones` has what each of the 256 levels becomes."""
    rgb = picture.convertToFormat(QImage.Format.Format_RGB888)
    data = bytes(rgb.constBits()).translate(tones)
    toned = QImage(data, rgb.width(), rgb.height(), rgb.bytesPerLine(), rgb.format())
    return toned.convertToFormat(QImage.Format.Format_RGB32)


def _blurred(picture: QImage) -> QImage:
    small = picture
    for side in _BLURRED_SIDES:
        small = small.scaled(side, side, _KEEP, _SMOOTH)
    return small.scaled(picture.size(), mode=_SMOOTH)


def _brightened(picture: QImage) -> QImage:
    """A gamma curve lifts the shadows and clips nothing, so an animal in the flash keeps its markings."""
    grey = picture.scaled(32, 32).convertToFormat(QImage.Format.Format_Grayscale8)
    median = max(1, float(np.median(np.frombuffer(grey.constBits(), np.uint8))))
    if median >= _LIT:
        return picture
    gamma = max(_STRONGEST_GAMMA, log(_LIT / 255) / log(median / 255))
    return with_tones(picture, (255 * np.linspace(0, 1, 256) ** gamma).round().astype(np.uint8).tobytes())
