"""Each picture on which an import contradicts the user, between examples of the two classes."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.dialogs.resemblance import ClassExamples
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, button, column, label, row
from fsgui.window.widgets.picture_view import PictureView
from fsosr.exchange.importing.plan import ImportPlan
from fsosr.labels import Answer

_SIDE_WIDTH = 220


class DisagreementsDialog(Dialog):
    """`settled` gets the plan with the answers that were taken. The others stay the user's."""

    def __init__(
        self, state: State, parent: QWidget, plan: ImportPlan, settled: Callable[[ImportPlan], object]
    ) -> None:
        super().__init__(parent, "Which label is right?", "Import", width=980)
        self._plan, self._images = plan, list(plan.disagreements)
        self._takes: list[bool] = []
        """For each image so far, whether the other answer is taken."""
        self.mine = _Side(state, "Yours", "← Keep mine", lambda: self._decide(False))
        self.theirs = _Side(state, f"From {plan.source}", "Take theirs →", lambda: self._decide(True))
        self.picture = PictureView(state, "The picture in question")
        self.picture.setMinimumSize(440, 360)
        self._name = ElidedLabel("muted", Qt.TextElideMode.ElideMiddle)
        self._name.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.tally = label(wrap=True)
        self.back = button("Back", self._go_back, look="quiet")
        self.keep_rest = button("Keep mine for the rest", lambda: self._decide(False, len(self._images)))
        self.take_rest = button("Take theirs for the rest", lambda: self._decide(True, len(self._images)))
        middle = column(self.picture, self._name)
        middle.setStretch(0, 1)
        pictures = row(self.mine, middle, self.theirs, spacing=16)
        pictures.setStretch(1, 1)
        self.lay_out(pictures, self.tally, row(self.back, STRETCH, self.keep_rest, self.take_rest))
        for key, target in (
            ("Left", self.mine.choose),
            ("Right", self.theirs.choose),
            ("Backspace", self.back),
        ):
            QShortcut(QKeySequence(key), self).activated.connect(target.click)
        self.accepted.connect(lambda: settled(plan.taking(self._taken())))
        self._show()

    def _taken(self) -> list[int]:
        return [image for image, takes in zip(self._images, self._takes, strict=False) if takes]

    def _decide(self, takes: bool, count: int = 1) -> None:
        self._takes += [takes] * min(count, len(self._images) - len(self._takes))
        self._show()

    def _go_back(self) -> None:
        self._takes.pop()
        self._show()

    def _show(self) -> None:
        done, total = len(self._takes), len(self._images)
        image = self._images[min(done, total - 1)]
        disagreement = self._plan.disagreements[image]
        self.picture.show_image(image)
        self._name.setText(disagreement.path)
        self.mine.show_answer(disagreement.mine, self._images)
        self.theirs.show_answer(disagreement.theirs, self._images)
        for choice in (self.mine.choose, self.theirs.choose, self.keep_rest, self.take_rest):
            choice.setEnabled(done < total)
        self.back.setEnabled(done > 0)
        place = f"Picture {done + 1:,} of {total:,}." if done < total else "All are decided."
        taken = sum(self._takes)
        self.tally.setText(
            f"{place} The import takes theirs for {taken:,}, and keeps yours for {total - taken:,}."
        )


class _Side(QWidget):
    def __init__(self, state: State, whose: str, verb: str, chosen: Callable[[], object]) -> None:
        super().__init__()
        self._state = state
        self.name, self._examples = ElidedLabel("heading"), ClassExamples(state, columns=2, count=4)
        self._about = label(role="muted", wrap=True)
        self.choose = button(verb, chosen)
        self.setFixedWidth(_SIDE_WIDTH)
        heading = label(whose, "muted", wrap=True)
        self.setLayout(
            column(heading, self.name, self._about, self._examples, STRETCH, self.choose, spacing=6)
        )

    def show_answer(self, answer: Answer, disputed: list[int]) -> None:
        info = next((each for each in self._state.snapshot.classes if each.name == answer.label), None)
        self.name.setText(answer.label or "None of these")
        self._examples.show_class(info, disputed)
        about = "Other images of this class:" if self._examples.tiles else "It has no other images."
        self._about.setText(about if answer.label else "It fits no class.")
