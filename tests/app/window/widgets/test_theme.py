import numpy as np
import pytest
from PySide6.QtGui import QColor

from fsgui.window.widgets.theme import DARK, LIGHT


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_text_has_the_contrast_that_wcag_asks_for(colours):
    def luminance(name):
        parts = np.array(QColor(getattr(colours, name)).getRgbF()[:3])
        linear = np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    pairs = [
        (ink, paper) for ink in ("text", "muted", "accent") for paper in ("base", "panel", "accent_wash")
    ]
    for pair in [*pairs, ("unknown", "unknown_wash"), ("danger", "danger_wash"), ("on_accent", "accent")]:
        darker, lighter = sorted(map(luminance, pair))
        assert lighter / darker >= 4.5, pair
