"""The map itself: hover to see an image, click or lasso to select, drag and scroll to move."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPen, QPolygonF

from fsgui.window.state.state import State
from fsgui.window.tabs.map.cloud import Cloud
from fsgui.window.tabs.map.marks import KEY_HEIGHT, draw_key, draw_prototypes, marks_of, prototype_places
from fsgui.window.widgets.marks import draw_badge, mark_of
from fsgui.window.widgets.painting import draw_thumbnail, faded, fill_rounded
from fsgui.window.widgets.plots import Peek, PlotCanvas
from fsgui.window.widgets.theme import theme
from fsosr.arrays import Floats, Ints, Mask
from fsosr.session.explaining.values import MapLayout

_REACH = 9
_CLICK = 4
_THUMBNAIL = 52
_ZOOM_FOR_THUMBNAILS = 1.8
"""How many times larger than at its widest the map must be drawn for images to show."""
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_PANS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}
_ZOOMS = {Qt.Key.Key_PageUp: 0.8, Qt.Key.Key_PageDown: 1.25}


class MapView(PlotCanvas):
    def __init__(self, state: State) -> None:
        super().__init__("Map of the images")
        self.state = state
        self.peek = Peek(state, self)
        self.ids: Ints = np.empty(0, np.int64)
        self.lassoing = True
        self.moved = False
        """Whether the user has panned or zoomed since the whole map was last in view."""
        self.box = pg.ViewBox(lockAspect=True, enableMenu=False)
        self.box.disableAutoRange()
        self.box.sigRangeChangedManually.connect(self._note_move)
        self.setCentralItem(self.box)
        self.cloud = Cloud(self.box)
        self._colouring = "class"
        self._prototypes: dict[int, Floats] = {}
        self._trail: list[QPointF] = []
        self._panning = False
        self._widest = 0.0
        self._pictured: dict[int, QRectF] | None = None
        self.box.sigTransformChanged.connect(self._forget_pictured)
        state.thumbnails.ready.connect(self.viewport().update)
        self.setAccessibleDescription("Arrows move, Page Up and Page Down zoom, Home shows all.")

    def show_layout(self, layout: MapLayout, colouring: str) -> None:
        snapshot = self.state.snapshot
        present = np.isin(layout.ids, snapshot.ids)
        self.ids, points, self._colouring = layout.ids[present], layout.points[present], colouring
        rows = np.searchsorted(snapshot.ids, self.ids)
        self._prototypes = prototype_places(snapshot, rows, points)
        selected = np.isin(self.ids, self.state.selection.ids)
        self._forget_pictured()
        self.cloud.show_marks(points, marks_of(snapshot, rows, colouring, selected))

    def show_all(self) -> None:
        if len(self.ids):
            x, y = self.cloud.points.T
            width, height = max(float(np.ptp(x)), 1.0), max(float(np.ptp(y)), 1.0)
            under_key = height * KEY_HEIGHT / max(self.height(), 1)
            self.box.setRange(QRectF(x.min(), y.min() - under_key, width, height + under_key), padding=0.06)
            self._widest = self.box.viewRect().width()
        self.moved = False

    def shows_all(self) -> bool:
        return bool(self._in_sight().all())

    def shows_any(self, ids: Ints) -> bool:
        return bool(np.isin(self.ids[self._in_sight()], ids).any())

    def place_of(self, image: int | None) -> QPointF | None:
        """Where an image is in the view, if it is on the map."""
        found = self.cloud.points[self.ids == image] if image is not None else []
        return QPointF(*self.cloud.pixels(found[0])) if len(found) else None

    @property
    def pictured(self) -> dict[int, QRectF]:
        """Once the map is zoomed in, as many images as can be drawn at their places without overlapping."""
        if self._pictured is None:
            pictured = {}
            if self.moved and self.box.viewRect().width() * _ZOOM_FOR_THUMBNAILS <= self._widest:
                rows = np.flatnonzero(self._in_sight())
                pixels = self.cloud.pixels(self.cloud.points[rows])
                for at in spread_out(pixels - self.cloud.pixels(np.zeros(2)), _THUMBNAIL + 2):
                    corner = QPointF(*(pixels[at] - _THUMBNAIL / 2))
                    pictured[int(self.ids[rows[at]])] = QRectF(corner, QSize(_THUMBNAIL, _THUMBNAIL))
            self._pictured = pictured
        return self._pictured

    def annotate(self, painter: QPainter) -> None:
        colours, classes, view = theme().colours, self.state.classes, QRectF(self.viewport().rect())
        places = ((id_, QPointF(*self.cloud.pixels(point))) for id_, point in self._prototypes.items())
        in_view = [(classes[id_], at) for id_, at in places if id_ in classes and view.contains(at)]
        self._draw_thumbnails(painter)
        draw_prototypes(painter, in_view, coloured=self._colouring == "class")
        painter.setBrush(Qt.BrushStyle.NoBrush)
        hovered = self.peek.images[0] if self.peek.isVisible() else None
        for image, colour in ((self.state.selection.current, colours.accent), (hovered, colours.text)):
            if image not in self.pictured and (at := self.place_of(image)) is not None:
                painter.setPen(QPen(QColor(colour), 2))
                painter.drawEllipse(at, _REACH, _REACH)
        if not self._panning:
            painter.setPen(QPen(QColor(colours.accent), 1.5, Qt.PenStyle.DashLine))
            painter.setBrush(faded(colours.accent, 0.12))
            painter.drawPolygon(self._trail, Qt.FillRule.WindingFill)
        draw_key(painter, view, self._colouring)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.peek.hide()
        self._trail = [event.position()]
        self._panning = event.button() != Qt.MouseButton.LeftButton or not self.lassoing

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._trail:
            self._hover(event.position())
        else:
            if self._panning:
                self._pan(
                    self.box.mapSceneToView(self._trail[-1]) - self.box.mapSceneToView(event.position())
                )
            self._trail.append(event.position())
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        trail, self._trail = QPolygonF(self._trail), []
        self.viewport().update()
        if trail.isEmpty():
            return
        adding = bool(event.modifiers() & _ADDING)
        if max(trail.boundingRect().width(), trail.boundingRect().height()) > _CLICK:
            if not self._panning:
                self._select(
                    self.ids[inside(trail, self.cloud.pixels(self.cloud.points), self.size())], adding
                )
        elif event.button() == Qt.MouseButton.LeftButton:
            self._select(self._under(event.position()), adding)
        elif event.button() == Qt.MouseButton.RightButton:
            under = self._under(event.position())
            if len(under) and under[0] not in self.state.selection.ids:
                self._select(under, adding)
            if len(self.state.selection):
                self.state.label_menu_requested.emit(event.globalPosition().toPoint())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not len(self._under(event.position())):
            self.show_all()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in _PANS:
            self._pan(QPointF(*_PANS[Qt.Key(key)]) * self.box.viewRect().height() / 10)
        elif key in _ZOOMS:
            self.box.scaleBy((_ZOOMS[Qt.Key(key)],) * 2)
            self._note_move()
        elif key == Qt.Key.Key_Home:
            self.show_all()
        else:
            event.ignore()

    def _forget_pictured(self) -> None:
        self._pictured = None

    def _draw_thumbnails(self, painter: QPainter) -> None:
        state, colours = self.state, theme().colours
        selected = np.isin(list(self.pictured), state.selection.ids)
        for (image, box), is_selected in zip(self.pictured.items(), selected, strict=True):
            if (row := state.row(image)) is not None:
                if is_selected:
                    fill_rounded(painter, box.adjusted(-3, -3, 3, 3), colours.accent, 6)
                draw_thumbnail(painter, box, state.tile(image)[0], 4)
                badge = QRectF(box.left() + 2, box.bottom() - 15, 13, 13)
                draw_badge(painter, badge.toRect(), mark_of(state, row))

    def _in_sight(self) -> Mask:
        x, y = self.cloud.pixels(self.cloud.points).T
        in_sight: Mask = (x >= 0) & (x <= self.width()) & (y >= 0) & (y <= self.height())
        return in_sight

    def _pan(self, by: QPointF) -> None:
        self.box.translateBy(by)
        self._note_move()

    def _note_move(self) -> None:
        self.moved, self._pictured = True, None
        self.peek.hide()

    def _under(self, pointer: QPointF) -> Ints:
        """The image nearest the pointer, or none if it is out of reach."""
        if shown := [image for image, box in self.pictured.items() if box.contains(pointer)]:
            return np.array(shown[:1])
        x, y = self.cloud.pixels(self.cloud.points).T
        distances = np.hypot(x - pointer.x(), y - pointer.y())
        near = np.flatnonzero(distances <= _REACH)
        return self.ids[near[np.argsort(distances[near])[:1]]]

    def _hover(self, pointer: QPointF) -> None:
        under = self._under(pointer).tolist()
        row = self.state.row(under[0]) if under else None
        if row is None:
            self.peek.hide()
        else:
            name = self.state.files.relative[row].rpartition("/")[2]
            self.peek.show_at(pointer.toPoint(), under, [mark_of(self.state, row).detail, name])

    def _select(self, ids: Ints, adding: bool) -> None:
        held = self.state.selection.ids
        self.state.selection.set(np.append(ids, held[~np.isin(held, ids)]) if adding else ids)


def spread_out(pixels: Floats, side: int) -> list[int]:
    """The rows of places around which squares of this side do not overlap. Earlier rows come first."""
    cells = (pixels // (side / 2)).astype(np.int64)
    taken: list[int] = []
    for row in np.sort(
        np.unique(cells[:, 0] << 32 | cells[:, 1] & 0xFFFFFFFF, return_index=True)[1]
    ).tolist():
        if (np.abs(pixels[taken] - pixels[row]).max(axis=1) >= side).all():
            taken.append(row)
    return taken


def inside(lasso: QPolygonF, pixels: Floats, view: QSize) -> Mask:
    """Which pixels of the view the lasso encloses. Filling it costs the same for any number of points."""
    filled = QImage(view + QSize(2, 2), QImage.Format.Format_Alpha8)
    filled.fill(0)
    with QPainter(filled) as painter:
        painter.setClipRect(1, 1, view.width(), view.height())
        painter.setBrush(Qt.GlobalColor.black)
        painter.drawPolygon(lasso.translated(1, 1), Qt.FillRule.WindingFill)
    # Every point outside the view lands on the empty border.
    x, y = (pixels + 1).clip(0, (view.width() + 1, view.height() + 1)).astype(int).T
    return np.frombuffer(filled.constBits(), np.uint8).reshape(filled.height(), -1)[y, x] > 0
