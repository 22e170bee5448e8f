"""The inspector's "why this label": the likeliest classes, the nearest examples, and what counted."""

from collections.abc import Callable

from PySide6.QtWidgets import QGraphicsOpacityEffect

from fsgui.window.dialogs.compare import CompareDialog
from fsgui.window.state.state import State
from fsgui.window.widgets.bars import Bar, Bars
from fsgui.window.widgets.basic import column, holding, label
from fsgui.window.widgets.edges import EdgeLists
from fsgui.window.widgets.live import LivePanel, Question
from fsgui.window.widgets.theme import theme
from fsgui.window.widgets.tiles import Pictured, Tiles
from fsosr.results import Status
from fsosr.session.explaining.values import Candidate, Explanation, Reasons
from fsosr.session.operations.explanations import Explanations
from fsosr.session.snapshot import CODE, NO_CLASS


class WhyPanel(LivePanel):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._explanation: Explanation | None = None
        self._explain = Question(self, self._take_explanation)

        self.bars = Bars("Likeliest classes")
        self.nearest = Tiles(state, 4, self.compare)
        self._own_label = label(
            "This image is one of the examples, so these figures favour its label.", "muted", wrap=True
        )
        self.held_back = label(wrap=True)
        self._nearest_title = label("NEAREST EXAMPLES", "section")
        parts = column(
            *(label("WHY THIS LABEL", "section"), self.bars, self.held_back, self._own_label),
            *(4, self._nearest_title, self.nearest),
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

    def compare(self, example: int | None = None) -> None:
        """Show the current image between its two likeliest classes, one of which is that of `example`."""
        state, image, at = self.state, self.state.selection.current, self.state.row(example)

        def show(candidates: list[Candidate]) -> None:
            if not candidates:
                state.notice.emit("There is nothing to compare it with until a class has examples.")
            elif image is not None and image == state.selection.current:
                CompareDialog(state, self.window(), image, candidates, example).open()

        if image is not None:
            including = None if at is None else int(state.snapshot.label[at])
            state.send(Explanations.candidates(image, including), show)

    def _take_explanation(self, explanation: Explanation | None) -> None:
        self._explanation = explanation

    def _show_explanation(self, explanation: Explanation) -> None:
        classes = self.state.classes
        likeliest = zip(explanation.classes.tolist(), explanation.chances.tolist(), strict=True)
        bars = [
            Bar(classes[id_].name, share, classes[id_].colour) for id_, share in likeliest if id_ in classes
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
        """If an image did not get its likeliest class, a sentence that says why."""
        snapshot, at = self.state.snapshot, self.state.row(explanation.image)
        leader = self.state.classes.get(int(explanation.classes[0]))
        if at is None or leader is None or explanation.no_class > explanation.chances[0]:
            return ""
        is_open = int(snapshot.status[at]) in (CODE[Status.SUGGESTED], CODE[Status.UNKNOWN])
        if is_open and leader.id == snapshot.background != snapshot.label[at]:
            doubt = f"Probably {leader.name}, but not safely so: it lies beyond the pass line."
            return f"{doubt} {snapshot.pass_line}"
        if snapshot.status[at] == CODE[Status.UNKNOWN]:
            return f"Probably {leader.name}, but unusual enough to be flagged for you to check."
        return ""


class EdgesPanel(LivePanel):
    """Which examples and neighbours counted for the current image, if the method is the graph network."""

    def __init__(self, state: State, on_example: Callable[[int], object]) -> None:
        super().__init__(state)
        self._reasons: list[Reasons] = []
        self._question = Question(self, self._take)
        self.lists = EdgeLists(state, on_example)
        self.lists.setLayout(column(label("WHAT COUNTED", "section"), *self.lists.parts, spacing=6))
        self.setLayout(column(self.lists))

    def refresh(self) -> None:
        image, snapshot = self.state.selection.current, self.state.snapshot
        at = self.state.row(image)
        if image is not None and at is not None and snapshot.best[at] != NO_CLASS:
            self._question.ask(Explanations.reasons([image]), version=snapshot.revision)
        is_current = bool(self._reasons) and self._reasons[0].image == image
        self.lists.setVisible(is_current)
        if is_current:
            self.lists.show_reasons(self._reasons[0])

    def _take(self, reasons: list[Reasons]) -> None:
        self._reasons = reasons
