"""Retraining: one button and one sentence, and afterwards the suggestions that changed."""

from pathlib import Path

from PySide6.QtGui import QIcon

from fsgui.window.dialogs import places
from fsgui.window.state.state import State
from fsgui.window.tabs.training.changes import Changes, ChangesView, changes_between
from fsgui.window.tabs.training.details import DetailsPanel
from fsgui.window.widgets.basic import button, column, label, row
from fsgui.window.widgets.live import RunPanel
from fsgui.window.wording import counted
from fsosr.session.operations.retraining import Retraining
from fsosr.session.reports import Retrained, TunedBackbone


class RetrainingPanel(RunPanel):
    """It fills the `details`, which the tab lays out, as it does the button `with_folder`."""

    def __init__(self, state: State, details: DetailsPanel) -> None:
        super().__init__(state, "Retrain", lambda: self._retrain(None))
        self.result: Retrained | TunedBackbone | None = None
        self._details, self._adopted, self._is_deciding = details, False, False
        self._before = state.snapshot
        """The last snapshot in which the old model answered."""
        self._changes: Changes | None = None
        self.start.setProperty("primary", True)
        self.start.setIcon(QIcon())
        self.sentence = label(wrap=True)
        self.adopt = button("Use it anyway", self._adopt)
        self.roll_back = button("Roll back", self._roll_back, tip="Go back to the model from before")
        self.with_folder = button(
            "Retrain with negatives…",
            self._choose_folder,
            look="quiet",
            tip="Also mine a folder that holds none of your classes",
        )
        self.changes = ChangesView(state)
        lead = row(self.sentence, self.adopt, self.roll_back, self.cancel, self.start)
        lead.setStretch(0, 1)
        self.setLayout(column(lead, self.progress, self.changes, spacing=12))
        # The new model may begin to answer while the user is in another tab.
        state.changed.connect(self._watch)

    def refresh(self) -> None:
        super().refresh()
        self.sentence.setText(self._sentence())
        self.adopt.setVisible(self.result is not None and not (self._is_in_use() or self._is_deciding))
        self.adopt.setText("Use the new model" if _is_advisable(self.result) else "Use it anyway")
        self.adopt.setAccessibleName(self.adopt.text())
        self.roll_back.setVisible(self.state.snapshot.retrained and self.task is None)
        self.with_folder.setEnabled(self.start.isEnabled() and self.task is None)
        self.changes.setVisible(self._changes is not None and self._is_answering())
        if self._changes is not None:
            self.changes.show_changes(self._changes)

    def obstacle(self) -> str:
        if self.state.snapshot.frozen:
            return "The recogniser is frozen. Unfreeze it to retrain."
        return super().obstacle()

    def _choose_folder(self) -> None:
        if folder := places.choose_folder(self, "Choose a folder that holds none of your classes"):
            self._retrain(folder)

    def _sentence(self) -> str:
        snapshot, result = self.state.snapshot, self.result
        if self.task or self._is_deciding:
            return "Retraining changes none of your labels, and you can go on labelling meanwhile."
        if result is None:
            if snapshot.advice:
                return snapshot.advice.reason
            if snapshot.retrained:
                return "A retrained model is in use."
            return "Retraining teaches a detector for each class to refuse the images that fit none."
        if self._is_answering():
            return f"{_verdict(result)} The new model is now in use."
        if self._is_in_use():
            return f"{_verdict(result)} The new model takes over once it has read every image."
        return f"{_verdict(result)} The old model is in use."

    def _is_in_use(self) -> bool:
        return self._adopted and self.state.snapshot.retrained

    def _is_answering(self) -> bool:
        """Whether the present suggestions come from the new model."""
        if isinstance(self.result, TunedBackbone):
            return self.state.snapshot.tuning == self.result.tuning.name
        return self._is_in_use() and (self._changes is not None or not self.state.snapshot.outdated)

    def _watch(self) -> None:
        if not self._is_answering():
            self._changes = None
            if isinstance(self.result, TunedBackbone) or not (self._adopted or self._is_deciding):
                self._before = self.state.snapshot
        elif self._changes is None:
            self._changes = changes_between(self._before, self.state.snapshot)
            if not self.isVisible():
                changed = counted(len(self._changes.ids), "suggestion")
                self.state.notice.emit(f"Retraining changed {changed}. See the Training tab.")
        self.refresh_if_visible()

    def _retrain(self, negatives: Path | None) -> None:
        self.result, self._adopted, self._changes = None, False, None
        self._details.clear()
        task = self.state.send(Retraining.retrain(negatives), done=self._take, title="Retraining")
        task.advanced.connect(self._details.curves.add)
        self.follow(task)
        # Tuning reports all its stages on one scale.
        task.steady = self.state.snapshot.advice is not None

    def _take(self, result: Retrained | TunedBackbone) -> None:
        self.result, self._is_deciding = result, True
        self._details.show_result(result)
        self.state.send(Retraining.offer(result), done=self._offered).ended.connect(self._decided)

    def _offered(self, took_over: bool) -> None:
        self._adopted = took_over
        if not (took_over or self.isVisible()):
            self.state.notice.emit("Retraining is done, and the old model stays. See the Training tab.")

    def _adopt(self) -> None:
        assert self.result is not None
        self._is_deciding = True
        task = self.state.send(Retraining.adopt(self.result), done=lambda _: self._offered(True))
        task.ended.connect(self._decided)

    def _roll_back(self) -> None:
        self.state.send(Retraining.roll_back(), done=lambda _: self._forget_adoption())

    def _decided(self) -> None:
        self._is_deciding = False
        self._watch()

    def _forget_adoption(self) -> None:
        self._adopted = False
        self._watch()


def _is_advisable(result: Retrained | TunedBackbone | None) -> bool:
    if isinstance(result, Retrained):
        return bool(result.mined) and result.after >= result.before
    return result is not None and result.takes_over


def _verdict(result: Retrained | TunedBackbone) -> str:
    if isinstance(result, TunedBackbone):
        return result.comparison.verdict
    if not result.mined:
        return "The new model found no novel image to learn from, so there is little reason to switch."
    points = round(100 * result.after) - round(100 * result.before)
    change = f"{counted(abs(points), 'point')} {'better' if points > 0 else 'worse'}" if points else "as good"
    return f"If half of the folder fitted no class, the new model would be {change}."
