"""Brightness and contrast, for night frames. They change only what is on screen."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from fsgui.window.widgets.basic import button, label, named, row

STEPS = 20
STRONGEST = 4


def tone_curve(brightness: float, contrast: float) -> bytes:
    """What each level becomes, for settings from −1 to 1. Brightness lifts the shadows and clips nothing."""
    levels = np.linspace(0, 1, 256) ** STRONGEST**-brightness
    levels = (levels - 0.5) * STRONGEST**contrast + 0.5
    return (255 * levels.clip(0, 1)).round().astype(np.uint8).tobytes()


class ToneControls(QWidget):
    changed = Signal(object)
    """With the tone curve, or None for the picture as it is."""

    def __init__(self) -> None:
        super().__init__()
        self.brightness, self.contrast = self._slider("Brightness"), self._slider("Contrast")
        self._reset = button("", self._restore, "refresh", look="quiet", tip="Show the picture as it is")
        self._reset.setEnabled(False)
        parts = label("Brightness", "muted"), self.brightness, label("Contrast", "muted"), self.contrast
        self.setLayout(row(*parts, self._reset, spacing=6))

    def _slider(self, name: str) -> QSlider:
        slider = named(QSlider(Qt.Orientation.Horizontal), name)
        slider.setRange(-STEPS, STEPS)
        slider.setFixedWidth(80)
        slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        slider.valueChanged.connect(self._announce)
        return slider

    def _restore(self) -> None:
        self.brightness.setValue(0)
        self.contrast.setValue(0)

    def _announce(self) -> None:
        settings = self.brightness.value() / STEPS, self.contrast.value() / STEPS
        self._reset.setEnabled(any(settings))
        self.changed.emit(tone_curve(*settings) if any(settings) else None)
