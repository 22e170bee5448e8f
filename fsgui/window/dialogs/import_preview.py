"""What an import of labels would do, and the user's say in it, before anything is saved."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.state.link import EngineTask
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, button, column, holding, label, named, row, table
from fsgui.window.widgets.picture_view import PictureView
from fsgui.window.widgets.tiles import ClassExamples
from fsgui.window.wording import counted
from fsosr.exchange.importing.plan import ImportPlan, Layout
from fsosr.labels import Answer
from fsosr.session.operations.importing import Importing

_PROBLEMS_LISTED = 1000
_NONE = "(none)"
_SIDE_WIDTH = 220


class ImportDialog(Dialog):
    def __init__(self, state: State, parent: QWidget, source: Path) -> None:
        super().__init__(parent, f"Import labels from {source.name}", "Import", width=680)
        self._state, self._source = state, source
        self._plan: ImportPlan | None = None
        self._task: EngineTask | None = None
        self._chosen: dict[QComboBox, str | None] = {}
        self.paths, self.folders, self.labels = QComboBox(), QComboBox(), QComboBox()
        grid = table()
        for line, (text, box) in enumerate(
            {"Images": self.paths, "Their folders": self.folders, "Labels": self.labels}.items()
        ):
            grid.addWidget(label(text), line, 0)
            grid.addWidget(named(box, f"Column for {text.lower()}"), line, 1)
            box.activated.connect(lambda _, box=box: self._choose(box))
        self._columns = holding(column(grid))
        self._columns.hide()
        self.summary = label(wrap=True)
        self.details = named(QPlainTextEdit(readOnly=True), "Details")
        self.details.setMinimumHeight(220)
        self.lay_out(self._columns, holding(column(self.summary, margin=10), "card"), self.details)
        self.finished.connect(self._stop)
        self._preview()

    def accept(self) -> None:
        if self._plan and self._plan.disagreements:
            DisagreementsDialog(self._state, self, self._plan, self._import).open()
        elif self._plan:
            self._import(self._plan)

    def _import(self, plan: ImportPlan) -> None:
        state = self._state
        state.send(Importing.apply(plan), lambda made: state.notice.emit(str(made)), "Importing labels")
        super().accept()

    def _choose(self, box: QComboBox) -> None:
        self._chosen[box] = box.currentData()
        self._preview()

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()

    def _preview(self) -> None:
        self._stop()
        self._plan = None
        self.go.setEnabled(False)
        self.summary.setText("Reading…")
        self.details.clear()
        path, labels, folder = map(self._chosen.get, (self.paths, self.labels, self.folders))
        call = Importing.plan(self._source, path, labels, folder)
        self._task = self._state.send(call, self._show, failed=self.summary.setText)
        self._task.advanced.connect(self._show_progress)

    def _show_progress(self) -> None:
        if self._task:
            self.summary.setText(self._task.summary())

    def _show(self, plan: ImportPlan) -> None:
        self._plan = plan
        self._offer(plan.layout)
        self.summary.setText(plan.question or f"This will import {plan.counts}.")
        lines = [*plan.explanation, "", *plan.problems[:_PROBLEMS_LISTED]]
        if unlisted := len(plan.problems[_PROBLEMS_LISTED:]):
            lines.append(f"… and {counted(unlisted, 'more row')}.")
        self.details.setPlainText("\n".join(lines).strip())
        self.go.setText("Compare the disagreements…" if plan.disagreements else "Import")
        self.go.setEnabled(plan.changes_anything or bool(plan.disagreements))

    def _offer(self, layout: Layout) -> None:
        """Each list starts with the import's own choice, which may join several columns."""
        self._columns.setVisible(bool(layout.headings))
        one_hot = "The column with a 1" if layout.labels[1:] else "".join(layout.labels)
        found = {self.paths: layout.path, self.folders: " + ".join(layout.folders), self.labels: one_hot}
        for box, text in found.items():
            if self._chosen.get(box) is None:
                box.clear()
                box.addItem(text or (_NONE if box is self.folders else "Choose a column"), None)
                for heading in layout.headings:
                    if heading != text:
                        box.addItem(heading, heading)
                if box is self.folders and text:
                    box.addItem(_NONE, "")


class DisagreementsDialog(Dialog):
    """Each picture on which an import contradicts the user, between examples of the two classes.

    `settled` gets the plan with the answers that were taken. The others stay the user's.
    """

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
            shortcut = QShortcut(QKeySequence(key), self)
            # A key held down must not replace the labels of pictures that nobody has seen.
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(target.click)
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
