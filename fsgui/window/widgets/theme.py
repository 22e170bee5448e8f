"""Light and dark colours, and the style sheet and icons that are drawn in them."""

from functools import cache, lru_cache
from importlib.resources import files
from string import Template
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

ASSETS = files("fsgui_assets")
TINTED_SIDE = 64


class Colours(NamedTuple):
    """As "#rrggbb". `base` is behind content, `panel` behind the side panels, `raised` behind controls."""

    base: str
    panel: str
    raised: str
    hover: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    accent_wash: str
    unknown: str
    unknown_wash: str
    danger: str
    danger_wash: str
    good: str


LIGHT = Colours(
    base="#ffffff", panel="#f5f6f8", raised="#ffffff", hover="#e9ecf1", border="#d9dde4",
    text="#1b2029", muted="#606a79", accent="#1f5be0", on_accent="#ffffff", accent_wash="#e1ebfe",
    unknown="#a85a00", unknown_wash="#fdf0d9", danger="#c22f2f", danger_wash="#fde7e7", good="#157f4b",
)  # fmt: skip
DARK = Colours(
    base="#15181d", panel="#1c2027", raised="#272c35", hover="#313743", border="#343b47",
    text="#e7eaf0", muted="#9aa4b4", accent="#6ea2ff", on_accent="#0c1424", accent_wash="#22345a",
    unknown="#f2b04e", unknown_wash="#3a2d16", danger="#ff8a80", danger_wash="#43201f", good="#5fd099",
)  # fmt: skip


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mode = "system"
        self.colours = LIGHT
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    def use(self, mode: str) -> None:
        """Dress the whole application for the mode "system", "light" or "dark"."""
        self.mode = mode
        system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.colours = DARK if mode == "dark" or (mode == "system" and system_is_dark) else LIGHT
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setPalette(_palette(self.colours))
        sheet = Template((ASSETS / "style.qss").read_text("utf-8"))
        icons = str(ASSETS / "icons").replace("\\", "/")
        application.setStyleSheet(sheet.substitute(self.colours._asdict(), icons=icons))
        self.changed.emit()

    def _follow_system(self) -> None:
        self.use(self.mode)


@cache
def theme() -> Theme:
    return Theme()


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.raised), QColor(colours.panel))
    for colour, roles in (
        (colours.base, [role.Base]),
        (colours.panel, [role.AlternateBase]),
        (colours.raised, [role.ToolTipBase]),
        (colours.text, [role.Text, role.WindowText, role.ButtonText, role.ToolTipText]),
        (colours.muted, [role.PlaceholderText]),
        (colours.accent, [role.Highlight, role.Link, role.Accent]),
        (colours.on_accent, [role.HighlightedText]),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.muted))
    return palette


@cache
def icon(name: str) -> QIcon:
    """A vector drawing, which is sharp at any scale, in a grey that suits both themes."""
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
