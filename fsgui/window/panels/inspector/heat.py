"""The map that is laid over the current image: its heat, or under the close look its anomaly map."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QComboBox

from fsgui.window.state.jobs import has_pass_line
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import column, label, named, row, tick
from fsgui.window.widgets.live import LivePanel, Question, examples_version
from fsgui.window.wording import overlay_name
from fsosr.arrays import Floats
from fsosr.images.overlay import heat_colours
from fsosr.images.region import WHOLE
from fsosr.session.explaining.values import Heat
from fsosr.session.operations.explanations import Explanations
from fsosr.session.operations.subjects import Subjects
from fsosr.session.snapshot import NO_CLASS

_SIDE = 320
_MAPS = {
    "match": ("Two classes", "The bright parts look more like {name} than like {rival}."),
    "class": ("FDOL: class", "The bright parts make FDOL's class feature."),
    "openness": ("FDOL: openness", "The bright parts make FDOL's openness feature."),
}


class HeatPanel(LivePanel):
    overlay_changed = Signal(QImage)
    """With an overlay for the whole upright picture; a null image stands for none."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._heat: Heat | None = None
        self._anomalies: tuple[int | None, Floats | None] = None, None
        self._anomalies_asked_for: int | None = None
        self._overlaid: Floats | None = None
        self._ask_heat = Question(self, self._take_heat)
        self._ask_anomalies = Question(self, self._take_anomalies)
        self.switch = tick("", "Show which parts of the picture decided the label")
        self.switch.toggled.connect(self._toggle)
        self.kind = named(QComboBox(), "Which heat map")
        for name, (title, _) in _MAPS.items():
            self.kind.addItem(title, name)
        self.kind.currentIndexChanged.connect(self.refresh)
        self.note = label(role="muted", wrap=True)
        self.setLayout(column(row(self.switch, self.kind), self.note, spacing=6))

    def refresh(self) -> None:
        snapshot, at = self.state.snapshot, self.state.row(self.state.selection.current)
        is_judged = at is not None and bool(snapshot.best[at] != NO_CLASS)
        is_on = is_judged and self.switch.isChecked()
        has_choice = is_on and bool(snapshot.heat_maps) and not snapshot.look.close
        self.switch.setText(overlay_name(snapshot))
        self.switch.setVisible(is_judged)
        self.kind.setVisible(has_choice)
        self.note.setVisible(is_on)
        if at is None or not is_on:
            self._overlay(None)
        elif snapshot.look.close:
            self._show_anomalies(at)
        else:
            self._show_heat(at, self.kind.currentData() if has_choice else "match")

    def _toggle(self) -> None:
        if self._ask_heat.error:
            self._ask_heat.forget()
        self.refresh()

    def _take_heat(self, heat: Heat) -> None:
        self._heat = heat

    def _take_anomalies(self, anomalies: Floats | None) -> None:
        self._anomalies = self._anomalies_asked_for, anomalies

    def _show_anomalies(self, at: int) -> None:
        state, image = self.state, int(self.state.snapshot.ids[at])
        if not self._ask_anomalies.task:
            self._anomalies_asked_for = image
            self._ask_anomalies.ask(Subjects.heat(image), version=state.snapshot.revision)
        what = "differs from the good parts" if has_pass_line(state.snapshot) else "moved, or is unusual"
        self.note.setText(f"What is bright {what}.")
        answered_for, anomalies = self._anomalies
        self._overlay(
            anomalies if answered_for == image else None, state.box(image) or state.region(at) or WHOLE
        )

    def _show_heat(self, at: int, kind: str) -> None:
        snapshot, classes, heat = self.state.snapshot, self.state.classes, self._heat
        class_id = int(snapshot.best[at] if snapshot.label[at] == NO_CLASS else snapshot.label[at])
        wanted = int(snapshot.ids[at]), class_id
        version = examples_version(snapshot), snapshot.folders, bool(snapshot.missing[at])
        self._ask_heat.ask(Explanations.heat(*wanted), version)
        if not self._ask_heat.error and heat and heat[:2] == wanted and kind in heat.maps:
            rival = classes[heat.rival].name if heat.rival in classes else "the rest of the folder"
            self.note.setText(_MAPS[kind][1].format(name=classes[class_id].name, rival=rival))
            self._overlay(heat.maps[kind], heat.box)
        else:
            self.note.setText(self._ask_heat.error or "Looking at the picture…")
            self._overlay(None)

    def _overlay(self, heat: Floats | None, box: tuple[float, float, float, float] = WHOLE) -> None:
        if heat is not self._overlaid:
            self._overlaid = heat
            self.overlay_changed.emit(QImage() if heat is None else heat_overlay(heat, box))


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
