"""The top line of a session: its job, what to do next, and how far it has come."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar

from fsgui.window.dialogs.job import JobDialog
from fsgui.window.state.lister import Lister
from fsgui.window.state.next_step import STEP_VIEWS, Action, Step, next_step, share_done
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, button, holding, label, named, row
from fsgui.window.widgets.live import LivePanel, Question
from fsgui.window.wording import percent, tooltip
from fsosr.jobs import JOBS, JobState
from fsosr.session.operations.library import Library
from fsosr.session.operations.settings import Settings


class JobBar(LivePanel):
    job_known = Signal(object)
    """With the `JobState`, whenever that may have changed."""

    def __init__(self, state: State, lister: Lister, actions: Mapping[Action, Callable[[], object]]) -> None:
        super().__init__(state, follows_selection=False)
        self._lister, self._actions = lister, actions
        self._step = Step("")
        self._is_scanning = False
        self._job: JobState | None = None
        self._ask_job = Question(self, self._take_job)
        self.job = button("", self.choose_job, "down", look="quiet")
        self.job.setAccessibleName("Job")
        self.text = ElidedLabel("strong")
        self.go = button("", self._go)
        self.go.setObjectName("offer")
        self._bar = named(QProgressBar(textVisible=False), "How much has a label")
        self._bar.setFixedWidth(110)
        self.done = label(role="muted")
        parts = self.job, 10, self.text, self.go, STRETCH, self._bar, self.done
        line = holding(row(*parts, margin=(8, 0, 14, 0)), "job")
        line.setFixedHeight(self.go.sizeHint().height() + 10)
        self.setLayout(row(line))
        state.link.tasks_changed.connect(self._follow_scans)
        lister.query_changed.connect(self.refresh_if_visible)

    def refresh(self) -> None:
        snapshot, done = self.state.snapshot, share_done(self.state)
        self._ask_job.ask(Settings.job(), version=(snapshot.job, len(snapshot.ids) > 0, snapshot.undo))
        self.job.setText(JOBS[snapshot.job].title)
        self._step = next_step(self.state, self._lister)
        self.text.setText(self._step.text)
        self.go.setText(self._step.action or "")
        self.go.setAccessibleName(self.go.text())
        is_there = self._lister.query.view is STEP_VIEWS.get(self._step.action)
        self.go.setVisible(self._step.action is not None and not is_there)
        self._bar.setVisible(done is not None)
        self._bar.setValue(int(100 * (done or 0)))
        self.done.setText("" if done is None else f"{percent(done)} done")

    def choose_job(self) -> None:
        dialog = JobDialog(self.window(), self._job.reason if self._job else "", self.state.snapshot.job)
        dialog.chosen.connect(lambda job: self.state.send(Settings.set_job(job)))
        dialog.open()

    def _go(self) -> None:
        if self._step.action:
            self._actions[self._step.action]()

    def _follow_scans(self) -> None:
        if self._is_scanning != bool(self.state.calls_of(Library.scan)):
            self._is_scanning = not self._is_scanning
            self.refresh_if_visible()

    def _take_job(self, job: JobState) -> None:
        self._job = job
        self.job.setToolTip(tooltip(job.reason, "Click to change it."))
        self.job_known.emit(job)
