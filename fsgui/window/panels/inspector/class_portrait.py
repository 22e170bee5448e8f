"""A class's examples: some that show its range, and those that count least and so may be mislabelled."""

import numpy as np

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import column, holding, label
from fsgui.window.widgets.live import LivePanel, Question, examples_version
from fsgui.window.widgets.tiles import Pictured, Tiles
from fsgui.window.wording import percent
from fsosr.session.explaining.values import Portrait
from fsosr.session.operations.explanations import Explanations

_TYPICAL = 8
_DOUBTFUL = 0.5
"""An example that counts less than this share of what is usual in its class is pointed out."""
_ABOUT_TYPICAL = "Images that you confirmed, chosen to be clear cases and to differ from each other."


class ClassPortrait(LivePanel):
    """Show it only on request: while it is visible, each new label starts a job that needs torch."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._class_id: int | None = None
        self._portraits: dict[int, Portrait] = {}
        self._question = Question(self, self._take)
        self.typical = Tiles(state, 4, self._open)
        self.least = Tiles(state, 4, self._open)
        self._note = label(role="muted", wrap=True)
        self.verdict = label(role="muted", wrap=True)
        self._least = holding(
            column(6, label("LEAST CLEAR EXAMPLES", "section"), self.least, self.verdict, spacing=6)
        )
        self.setLayout(
            column(
                label("A SAMPLE OF THE CLASS", "section"), self._note, self.typical, self._least, spacing=6
            )
        )

    def show_class(self, class_id: int | None) -> None:
        self._class_id = class_id
        self.refresh_if_visible()

    def refresh(self) -> None:
        snapshot, portrait = self.state.snapshot, None
        if self._class_id in self.state.classes:
            self._question.ask(Explanations.portraits(), version=examples_version(snapshot))
            portrait = self._portraits.get(self._class_id)
        waiting = "Finding them…" if self._question.task else "This class has no examples yet."
        self._note.setText(_ABOUT_TYPICAL if portrait else self._question.error or waiting)
        typical = portrait.typical[~np.isin(portrait.typical, portrait.least)].tolist() if portrait else []
        self.typical.show_images([Pictured(image) for image in typical[:_TYPICAL]])
        self._least.setVisible(portrait is not None and len(portrait.least) > 0)
        if portrait:
            self._show_least(portrait)

    def _open(self, image: int) -> None:
        if self._class_id is not None:
            title = f"Examples of {self.state.classes[self._class_id].name}"
            self.state.open_image(title, self.least.ids + self.typical.ids, image)

    def _take(self, portraits: dict[int, Portrait]) -> None:
        self._portraits = portraits

    def _show_least(self, portrait: Portrait) -> None:
        weighed = zip(portrait.least.tolist(), portrait.contributions.tolist(), strict=True)
        self.least.show_images(
            [
                Pictured(image, percent(weight), note=f"Fits this class {percent(weight)}")
                for image, weight in weighed
            ]
        )
        doubtful = int(np.count_nonzero(portrait.contributions < _DOUBTFUL * portrait.usual))
        first = "The first is" if doubtful == 1 else f"The first {doubtful} are"
        finding = (
            f"{first} under half of that, and may be mislabelled. Click to check."
            if doubtful
            else "None is under half of that."
        )
        self.verdict.setText(
            "Each figure says how well the example fits this class and no other. "
            f"The usual figure here is {percent(portrait.usual)}. {finding}"
        )
