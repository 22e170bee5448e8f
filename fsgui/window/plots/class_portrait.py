"""A class's typical examples, and those that count least and so may be mislabelled."""

import numpy as np

from fsgui.window.plots.live import LivePanel, Question, examples_version
from fsgui.window.plots.tiles import Pictured, Tiles
from fsgui.window.state import State
from fsgui.window.widgets import column, holding, label
from fsgui.window.wording import percent
from fsosr.session.insight.values import Portrait

_TYPICAL = 8
_DOUBTFUL = 0.5
"""An example that counts less than this share of what is usual in its class is pointed out."""


class ClassPortrait(LivePanel):
    """Show it only on request: while it is visible, each new label starts a job that needs torch."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._class_id: int | None = None
        self._portraits: dict[int, Portrait] = {}
        self._question = Question(self, "insight.portraits", self._take)
        self.typical = Tiles(state, columns=4)
        self.least = Tiles(state, columns=4)
        self._note = label(role="muted", wrap=True)
        self.verdict = label(role="muted", wrap=True)
        self._least = holding(column(6, label("COUNT LEAST", "section"), self.least, self.verdict, spacing=6))
        self.setLayout(
            column(label("TYPICAL EXAMPLES", "section"), self._note, self.typical, self._least, spacing=6)
        )

    def show_class(self, class_id: int | None) -> None:
        self._class_id = class_id
        self.refresh_if_visible()

    def refresh(self) -> None:
        snapshot, portrait = self.state.snapshot, None
        if self._class_id in self.state.classes:
            self._question.ask(version=(examples_version(snapshot), snapshot.answering, snapshot.backbone))
            portrait = self._portraits.get(self._class_id)
        waiting = "Finding them…" if self._question.task else "This class has no examples yet."
        self._note.setText(self._question.error or waiting)
        self._note.setVisible(portrait is None)
        typical = portrait.typical[~np.isin(portrait.typical, portrait.least)].tolist() if portrait else []
        self.typical.show_images([Pictured(image) for image in typical[:_TYPICAL]])
        self._least.setVisible(portrait is not None and len(portrait.least) > 0)
        if portrait:
            self._show_least(portrait)

    def _take(self, portraits: dict[int, Portrait]) -> None:
        self._portraits = portraits

    def _show_least(self, portrait: Portrait) -> None:
        weighed = zip(portrait.least.tolist(), portrait.contributions.tolist(), strict=True)
        self.least.show_images(
            [
                Pictured(image, percent(weight), note=f"Counts {percent(weight)} in its class")
                for image, weight in weighed
            ]
        )
        doubtful = int(np.count_nonzero(portrait.contributions < _DOUBTFUL * portrait.usual))
        first = "The first counts" if doubtful == 1 else f"The first {doubtful} count"
        usual = f"the usual {percent(portrait.usual)}"
        self.verdict.setText(
            f"{first} far less than {usual}, and may be mislabelled. Click to check."
            if doubtful
            else f"None falls far below {usual}."
        )
