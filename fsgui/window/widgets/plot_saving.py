"""Saving any plot as PNG or SVG, as it looks on screen."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QStandardPaths
from PySide6.QtGui import QAction, QColor, QImage, QPainter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFileDialog, QPushButton, QWidget

from fsgui.window.background import in_background
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import button
from fsgui.window.widgets.theme import theme
from fsosr.errors import UserError

KINDS = {"PNG picture (*.png)": "png", "SVG drawing (*.svg)": "svg"}
PNG_SCALE = 2


def save_action(state: State, plot: QWidget, name: str) -> QAction:
    """An action that asks for a file and saves the plot to it."""
    action = QAction("Save plot…", plot)
    action.triggered.connect(lambda: _ask_and_save(state, plot, name))
    return action


def save_button(state: State, plot: QWidget, name: str) -> QPushButton:
    return button("", lambda: _ask_and_save(state, plot, name), "export", tip="Save this plot as PNG or SVG")


def _ask_and_save(state: State, plot: QWidget, name: str) -> None:
    folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    dialog = QFileDialog(plot, "Save plot", folder)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(KINDS))
    dialog.setDefaultSuffix("png")
    dialog.selectFile(f"{state.path.stem}-{name}")
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(KINDS[kind]))
    dialog.fileSelected.connect(lambda path: save_plot(state, plot, Path(path)))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def save_plot(state: State, plot: QWidget, path: Path) -> None:
    """Draw the plot now, and write it in the background."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in KINDS.values():
        state.problem.emit(f"A plot cannot be saved as {path.name}; end the name in .png or .svg.")
        return
    drawn = _as_svg(plot) if kind == "svg" else _as_image(plot)
    in_background(state, lambda: _write(drawn, path), state.notice.emit, state.problem.emit)


def _draw(plot: QWidget, surface: QImage | QSvgGenerator) -> None:
    with QPainter(surface) as painter:
        painter.fillRect(plot.rect(), QColor(theme().colours.base))
        QWidget.render(plot, painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)


def _as_image(plot: QWidget) -> QImage:
    image = QImage(plot.size() * PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(PNG_SCALE)
    _draw(plot, image)
    return image


def _as_svg(plot: QWidget) -> bytes:
    buffer = QBuffer()
    drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    drawing.setOutputDevice(buffer)
    drawing.setSize(plot.size())
    drawing.setViewBox(plot.rect())
    drawing.setResolution(plot.logicalDpiX())
    drawing.setTitle(plot.accessibleName())
    _draw(plot, drawing)
    return bytes(buffer.data().data())


def _write(drawn: QImage | bytes, path: Path) -> str:
    if isinstance(drawn, QImage):
        buffer = QBuffer()
        drawn.save(buffer, "PNG")  # type: ignore[call-overload]
        drawn = bytes(buffer.data().data())
    try:
        path.write_bytes(drawn)
    except OSError as error:
        raise UserError(
            f"{path.name} could not be saved ({error.strerror}); choose another folder."
        ) from error
    return f"Saved {path.name}."
