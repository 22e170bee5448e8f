"""The inspector's "why this label": the likeliest classes, the nearest examples and the heat overlay."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QComboBox, QGraphicsOpacityEffect

from fsgui.window.dialogs.side_by_side import SideBySide
from fsgui.window.panels.inspector.overlay import heat_overlay
from fsgui.window.state.state import State
from fsgui.window.widgets.bars import Bar, Bars
from fsgui.window.widgets.basic import column, holding, label, named, row
from fsgui.window.widgets.live import LivePanel, Question, examples_version
from fsgui.window.widgets.theme import theme
from fsgui.window.widgets.tiles import Pictured, Tiles
from fsgui.window.wording import percent
from fsosr.arrays import Floats
from fsosr.images.region import WHOLE
from fsosr.results import Status
from fsosr.session.explaining.values import Explanation, Heat
from fsosr.session.operations.explanations import Explanations
from fsosr.session.operations.subjects import Subjects
from fsosr.session.snapshot import CODE, NO_CLASS

_MAPS = {
    "match": ("Class match", "The bright parts look most like {name}."),
    "class": ("FDOL: class", "The bright parts make FDOL's class feature."),
    "openness": ("FDOL: openness", "The bright parts make FDOL's openness feature."),
}


class SubjectHeat:
    """The close look's heat map of one image at a time."""

    def __init__(self, panel: LivePanel) -> None:
        self._state = panel.state
        self._question = Question(panel, self._take)
        self._asked: int | None = None
        self._answer: tuple[int | None, Floats | None] = None, None

    def of(self, row: int) -> Floats | None:
        """None until it has come."""
        image = int(self._state.snapshot.ids[row])
        if not self._question.task:
            self._asked = image
            self._question.ask(Subjects.heat(image), version=self._state.snapshot.revision)
        return self._answer[1] if self._answer[0] == image else None

    def _take(self, heat: Floats | None) -> None:
        self._answer = self._asked, heat


class WhyPanel(LivePanel):
    heat_changed = Signal(QImage)
    """With an overlay for the whole upright picture; a null image stands for none."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._explanation: Explanation | None = None
        self._heat: Heat | None = None
        self._overlaid: Floats | None = None
        self._explain = Question(self, self._take_explanation)
        self._draw_heat = Question(self, self._take_heat)
        self._subject_heat = SubjectHeat(self)

        self.bars = Bars("Likeliest classes")
        self.nearest = Tiles(state, 4, self._compare)
        self.show_heat = QCheckBox("Heat overlay")
        self.show_heat.setToolTip("Light up the parts that the label rests on")
        self.show_heat.toggled.connect(self._toggle_heat)
        self.heat_map = named(QComboBox(), "Which heat map")
        for name, (title, _) in _MAPS.items():
            self.heat_map.addItem(title, name)
        self.heat_map.currentIndexChanged.connect(self.refresh)
        self._own_label = label("These chances have learnt from this very label.", "muted", wrap=True)
        self.held_back = label(wrap=True)
        self._heat_note = label(role="muted", wrap=True)
        self._nearest_title = label("NEAREST EXAMPLES", "section")
        parts = column(
            *(label("WHY THIS LABEL", "section"), self.bars, self.held_back, self._own_label),
            *(row(self.show_heat, self.heat_map), self._heat_note, 4, self._nearest_title, self.nearest),
            spacing=6,
        )
        self._content = holding(parts)
        self._fading = QGraphicsOpacityEffect(self, opacity=0.25)
        self._content.setGraphicsEffect(self._fading)
        self.setLayout(column(self._content))

    def refresh(self) -> None:
        image, snapshot = self.state.selection.current, self.state.snapshot
        at = self.state.row(image)
        judged = at is not None and snapshot.best[at] != NO_CLASS
        if image is not None and judged:
            self._explain.ask(Explanations.explain(image), version=snapshot.revision)
        # The last image's reasons stay, faded, until the next ones come, or the panel would jump.
        self._content.setVisible(bool(judged and self._explanation))
        self._fading.setEnabled(self._explanation is not None and self._explanation.image != image)
        confirmed = at is not None and int(snapshot.status[at]) == CODE[Status.CONFIRMED]
        self._own_label.setVisible(confirmed and not snapshot.frozen)
        if self._explanation:
            self._show_explanation(self._explanation)
        self._refresh_heat(at if judged and self.show_heat.isChecked() else None)

    def _compare(self, example: int) -> None:
        if (image := self.state.selection.current) is not None:
            SideBySide(self.state, self.window(), image, example).open()

    def _toggle_heat(self) -> None:
        if self._draw_heat.error:
            self._draw_heat.forget()
        self.refresh()

    def _take_explanation(self, explanation: Explanation | None) -> None:
        self._explanation = explanation

    def _take_heat(self, heat: Heat) -> None:
        self._heat = heat

    def _show_explanation(self, explanation: Explanation) -> None:
        classes = self.state.classes
        chances = zip(explanation.classes.tolist(), explanation.chances.tolist(), strict=True)
        bars = [
            Bar(classes[id_].name, chance, classes[id_].colour) for id_, chance in chances if id_ in classes
        ]
        self.bars.show_bars([*bars, Bar("None of these", explanation.no_class, theme().colours.muted)])
        self.held_back.setText(self._why_held_back(explanation))
        self.held_back.setVisible(bool(self.held_back.text()))
        nearest = []
        for image, cosine in zip(explanation.examples.tolist(), explanation.cosines.tolist(), strict=True):
            at = self.state.row(image)
            if at is not None and (info := classes.get(int(self.state.snapshot.label[at]))):
                nearest.append(
                    Pictured(image, info.name, info.colour, f"{info.name}, similarity {cosine:.2f}")
                )
        self.nearest.show_images(nearest)
        self._nearest_title.setVisible(bool(nearest))

    def _why_held_back(self, explanation: Explanation) -> str:
        """Why an image does not have the class that leads, if it has not."""
        snapshot, at = self.state.snapshot, self.state.row(explanation.image)
        leader = self.state.classes.get(int(explanation.classes[0]))
        if at is None or leader is None or explanation.no_class > explanation.chances[0]:
            return ""
        is_open = int(snapshot.status[at]) in (CODE[Status.SUGGESTED], CODE[Status.UNKNOWN])
        if is_open and leader.id == snapshot.background != snapshot.label[at]:
            return (
                f"Probably {leader.name}, but not safely so. It is held back for you to check, so that only "
                f"{percent(snapshot.missed_share)} of what is not {leader.name} passes."
            )
        if snapshot.status[at] == CODE[Status.UNKNOWN]:
            return f"Probably {leader.name}, but unusual enough to be flagged for you to check."
        return ""

    def _refresh_heat(self, at: int | None) -> None:
        snapshot = self.state.snapshot
        has_choice = at is not None and bool(snapshot.heat_maps) and not snapshot.look.close
        self.heat_map.setVisible(has_choice)
        self._heat_note.setVisible(at is not None)
        if at is None:
            self._overlay(None)
        elif snapshot.look.close:
            self._heat_note.setText("The bright parts moved, or differ most from the background.")
            searched = self.state.box(int(snapshot.ids[at])) or self.state.region(at)
            self._overlay(self._subject_heat.of(at), searched or WHOLE)
        else:
            self._show_class_heat(at, self.heat_map.currentData() if has_choice else "match")

    def _show_class_heat(self, at: int, name: str) -> None:
        snapshot = self.state.snapshot
        wanted = (
            int(snapshot.ids[at]),
            int(snapshot.best[at] if snapshot.label[at] == NO_CLASS else snapshot.label[at]),
        )
        self._draw_heat.ask(
            Explanations.heat(*wanted),
            version=(examples_version(snapshot), snapshot.folders, bool(snapshot.missing[at])),
        )
        error = self._draw_heat.error
        if not error and self._heat and self._heat[:2] == wanted and name in self._heat.maps:
            self._heat_note.setText(_MAPS[name][1].format(name=self.state.classes[wanted[1]].name))
            self._overlay(self._heat.maps[name], self._heat.box)
        else:
            self._heat_note.setText(error or "Looking at the picture…")
            self._overlay(None)

    def _overlay(self, heat: Floats | None, box: tuple[float, float, float, float] = WHOLE) -> None:
        if heat is not self._overlaid:
            self._overlaid = heat
            self.heat_changed.emit(QImage() if heat is None else heat_overlay(heat, box))
