"""The icons: vector drawings, so sharp at any scale, in a grey that suits both themes."""

from functools import cache, lru_cache

from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap

from fsgui.window.widgets.theme import ASSETS

TINTED_SIDE = 64


@cache
def icon(name: str) -> QIcon:
    return QIcon(str(ASSETS / "icons" / f"{name}.svg"))


@lru_cache(1024)
def tinted(name: str, colour: str) -> QIcon:
    pixmap = icon(name).pixmap(TINTED_SIDE)
    with QPainter(pixmap) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(pixmap.rect(), QColor(colour))
    return QIcon(pixmap)


@lru_cache(1024)
def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(TINTED_SIDE, TINTED_SIDE)
    pixmap.fill(QColor("transparent"))
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(colour))
        painter.setBrush(QColor(colour))
        painter.drawEllipse(pixmap.rect().adjusted(10, 10, -10, -10))
    result = QIcon(pixmap)
    result.addPixmap(pixmap, QIcon.Mode.Selected)
    return result


def ink_on(colour: str) -> str:
    """Black or white, whichever is easier to read on that colour."""
    fill = QColor(colour)
    return "#000000" if 0.3 * fill.redF() + 0.59 * fill.greenF() + 0.11 * fill.blueF() > 0.6 else "#ffffff"
