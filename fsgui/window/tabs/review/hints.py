"""The tinted lines above the grid, each of which advises or offers one thing."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from fsgui.window.actions.labelling import LabelActions
from fsgui.window.actions.library import LibraryActions
from fsgui.window.state.lister import Lister
from fsgui.window.state.preferences import preferences
from fsgui.window.state.query import ViewName
from fsgui.window.state.state import State
from fsgui.window.tabs.review.spot_check import SpotCheckPanel
from fsgui.window.widgets.basic import button, hint_line, holding, label, row
from fsgui.window.widgets.live import LivePanel, Question
from fsgui.window.wording import language_model_cost
from fsosr.features.backbones import DEFAULT_BACKBONE
from fsosr.jobs import AUTO, IMAGES, JobState
from fsosr.review.batch import UnlikeBatch, arrivals
from fsosr.session.operations.review import Review
from fsosr.session.operations.settings import Settings
from fsosr.session.operations.words import Words

GUIDANCE = {
    ViewName.GROUPS: "Images that look alike and fit no class well; groups are rough until a scan ends. "
    "Type a name to select the next group and confirm it, or press Ctrl+Down to choose another. "
    "Then answer a page of To review.",
    ViewName.DOUBTFUL: "Images that you confirmed, but that look more like another class. Relabel the wrong "
    "ones. Press Enter on a right one, and it is not listed again.",
    ViewName.DUPLICATES: "These are copies and bursts. An export keeps each set together, "
    "so that none is split between training and validation.",
    ViewName.PROBLEMS: "Missing images keep their labels. If the folder has moved, relink it; "
    "if its drive is back, check again.",
}
_ANSWER, _YES, _NO = "second network", "yes", "no"


class Guide(QWidget):
    """For the views that need a word of guidance or a control of their own."""

    def __init__(
        self, state: State, lister: Lister, labelling: LabelActions, library: LibraryActions
    ) -> None:
        super().__init__()
        self._state, self._lister = state, lister
        self._left_out = button("", library.list_left_out, tip="List the files that a scan passes over")
        self.text = label(wrap=True)
        self.text.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.spot_check = SpotCheckPanel(state, lister, labelling)
        self._controls = {
            ViewName.SPOT_CHECK: self.spot_check,
            ViewName.PROBLEMS: holding(
                row(
                    self._left_out,
                    button("Check again", library.check_files),
                    button("Relink…", library.relink),
                )
            ),
        }
        self.setLayout(hint_line(self.text, *self._controls.values()))
        lister.query_changed.connect(self._show_view)
        state.changed.connect(self._show_view)

    def _show_view(self) -> None:
        view = self._lister.query.view
        self.setVisible(view in GUIDANCE or view in self._controls)
        self.text.setVisible(view in GUIDANCE)
        self.text.setText(GUIDANCE.get(view, ""))
        for owner, controls in self._controls.items():
            controls.setVisible(owner is view)
        self._left_out.setText(f"{self._state.snapshot.left_out:,} left out…")
        self._left_out.setVisible(self._state.snapshot.left_out > 0)


class GuessedJobNotice(QWidget):
    """Says which job was guessed and why, when the guess is made or changes."""

    change_requested = Signal()

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._told = state.snapshot.job if len(state.snapshot.ids) else ""
        self.text = label(wrap=True)
        change = button("Change…", self.change_requested.emit)
        self.setLayout(hint_line(self.text, change, button("OK", self.hide, look="quiet")))
        self.hide()

    def show_job(self, job: JobState) -> None:
        self.text.setText(job.reason)
        if job.choice != AUTO:
            self._told = job.name
            self.hide()
        elif job.name != self._told and len(self._state.snapshot.ids):
            self._told = job.name
            self.show()


class ClosedSetOffer(QWidget):
    """Offers to stop flagging when the flagged images keep turning out to be of known classes."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._is_declined = state, False
        text = "The flagged images that you last answered were all of known classes."
        yes = button("These are all my classes", lambda: state.send(Settings.set_closed_set()))
        self.setLayout(
            hint_line(label(text, wrap=True), yes, button("Keep flagging", self._decline, look="quiet"))
        )
        state.changed.connect(self._follow)
        self.hide()

    def _follow(self) -> None:
        snapshot = self._state.snapshot
        # It stays once shown, so that the tiles under it do not move with each answer.
        is_due = snapshot.seems_closed or not self.isHidden()
        self.setVisible(is_due and not (self._is_declined or snapshot.closed_set))

    def _decline(self) -> None:
        self._is_declined = True
        self.hide()


class UnlikeBatchNotice(LivePanel):
    """Says when new images are unlike those that a frozen recogniser learnt from.

    The batch is what has arrived since the recogniser was frozen or opened, or the line was dismissed.
    """

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._last_seen: int | None = None
        self.text = label(wrap=True)
        self._line = holding(hint_line(self.text, button("Dismiss", self._dismiss)))
        self.setLayout(row(self._line))
        self._question = Question(self, self._show)
        self._line.hide()

    def refresh(self) -> None:
        snapshot = self.state.snapshot
        if self._last_seen is None or not snapshot.frozen:
            self._dismiss()
        elif len(batch := arrivals(snapshot.ids, self._last_seen)):
            self._question.ask(Review.unlike_batch(batch.tolist()), version=snapshot.revision)

    def _show(self, unlike: UnlikeBatch | None) -> None:
        self.text.setText(str(unlike or ""))
        self._line.setVisible(unlike is not None)

    def _dismiss(self) -> None:
        self._last_seen = int(self.state.snapshot.ids.max(initial=-1))
        self._question.forget()
        self._show(None)


class LanguageModelOffer(QWidget):
    """Offers the vision-language model when the first results are up.

    It asks once. After a yes, later sessions get the model as soon as they would have been asked.
    """

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._answer, self._is_settled = preferences().value(_ANSWER), False
        self.text = label(wrap=True)
        yes = button("Use it", self._accept, tip="Also for later sessions")
        no = button(
            "No, thanks", self._decline, look="quiet", tip="It stays under Edit ▸ Method and backbone"
        )
        self.setLayout(hint_line(self.text, yes, no))
        state.changed.connect(self._follow)
        self.hide()

    def _applies(self) -> bool:
        snapshot = self._state.snapshot
        has_results = self._state.has_scan and bool((snapshot.best >= 0).any())
        would_help = snapshot.second.of_use and snapshot.backbone == DEFAULT_BACKBONE
        # It is good at everyday photos. On small subjects it gains little, and flags fewer novel ones.
        is_ordinary = snapshot.job == IMAGES.name and not (
            snapshot.look.close or snapshot.look.coming or snapshot.frozen
        )
        return has_results and would_help and is_ordinary and snapshot.second.chosen is None

    def _follow(self) -> None:
        is_due = not self._is_settled and self._answer != _NO and self._applies()
        if is_due and self._answer == _YES:
            self._start()
            return
        if is_due:
            self.text.setText(
                "A vision-language model makes fewer mistakes on everyday photos, and can search by phrase. "
                + language_model_cost(len(self._state.snapshot.ids))
            )
        self.setVisible(is_due)

    def _accept(self) -> None:
        self._start()
        self._remember(_YES)

    def _decline(self) -> None:
        self._remember(_NO)
        self.hide()

    def _remember(self, answer: str) -> None:
        self._answer = answer
        preferences().setValue(_ANSWER, answer)

    def _start(self) -> None:
        self._is_settled = True
        self.hide()
        self._state.send(Words.add_second(), title="Adding the vision-language model")
