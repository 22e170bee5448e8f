"""The line between the parts that pass and those that are flagged, with what it costs on either side."""

import numpy as np

from fsgui.window.state.lister import Lister
from fsgui.window.state.pass_lines import costs, present_line, unlabelled
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import button, row
from fsgui.window.widgets.live import LivePanel, Question
from fsgui.window.widgets.score_chart import Captions, ScoreChart
from fsgui.window.wording import tooltip
from fsosr.session.operations.operation import Call
from fsosr.session.operations.subjects import Subjects
from fsosr.session.snapshot import PassLine


class PassLinePanel(LivePanel):
    """Each bar holds the unlabelled parts between two places that the line can take."""

    def __init__(self, state: State, lister: Lister) -> None:
        super().__init__(state, follows_selection=False)
        self._lister = lister
        self._lines: list[PassLine] = []
        """Those in the chart. The latest take their place once the user has let go of it."""
        self._latest = self._lines
        self._unanswered = 0
        self._question = Question(self, self._take)
        self.chart = ScoreChart("Pass line", ("most like the good parts", "worst"), self._describe)
        self.chart.snaps = True
        self.chart.hint = "The pass line appears here once there are searched parts to review."
        self.chart.chosen.connect(lambda place: self._move(Subjects.set_pass_line(self._line_at(place))))
        tip = "Go back to the automatic line"
        self.automatic = button(
            "Automatic", lambda: self._move(Subjects.set_flagged_share(None)), "refresh", tip=tip
        )
        layout = row(self.chart, self.automatic, margin=(8, 4, 0, 4), spacing=12)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        snapshot = self.state.snapshot
        self._question.ask(Subjects.pass_lines(), version=snapshot.revision)
        if self.chart.held or self._unanswered or self._question.task:
            return
        self._lines = self._latest
        passed = [0, *(line.passed for line in self._lines), unlabelled(snapshot) * bool(self._lines)]
        self.chart.show_counts(np.diff(passed).clip(0))
        if self._lines:
            self.chart.move_to((present_line(self._lines, snapshot) + 1) / (len(self._lines) + 1))
        self.chart.setToolTip(
            tooltip("Drag the line. Parts to the right of it are flagged.", snapshot.pass_line)
        )

    def _take(self, lines: list[PassLine]) -> None:
        self._latest = lines

    def _line_at(self, place: float) -> PassLine:
        return self._lines[round(place * (len(self._lines) + 1)) - 1]

    def _describe(self, place: float) -> Captions:
        if not self._lines:
            return Captions()
        passes, flagged = costs(self._line_at(place), self.state.snapshot)
        return Captions(left=passes, right=flagged, handle="line")

    def _move(self, call: Call[None]) -> None:
        self._unanswered += 1
        self.state.send(call).ended.connect(self._moved)

    def _moved(self) -> None:
        self._unanswered -= 1
        self.refresh()
        self._lister.refresh()
