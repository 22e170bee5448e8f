"""The methods side by side on the user's own labels, and one click to adopt a better one."""

import math
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, holding, label, row
from fsgui.window.widgets.live import RunPanel
from fsgui.window.widgets.painting import RIGHT
from fsosr.evaluation.method_score import MethodScore
from fsosr.methods.registry import METHODS
from fsosr.session.operations.retraining import Retraining
from fsosr.session.operations.settings import Settings

_COLUMNS = {
    "Method": "",
    "Open accuracy": "How often it is right, counting both known and novel images",
    "Accuracy": "How often a known image gets its own class",
    "AUROC": "How well the unknown score tells novel images from known ones; 50% is chance",
    "Fit time": "How long it takes to learn from your labels",
}
_ABOUT = (
    "Hides some of your confirmed labels, and tests how well each method finds them again. The first time, "
    "it reads your labelled images and a sample of the others again, because some methods need patch maps."
)


class ComparisonPanel(RunPanel):
    compared = Signal()

    def __init__(self, state: State) -> None:
        super().__init__(state, "Compare", self._compare)
        self.scores: list[MethodScore] = []
        self.table = QTreeWidget()
        self.table.setAccessibleName("Methods, best first")
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(list(_COLUMNS))
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.header().setStretchLastSection(False)
        self.table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for index, meaning in enumerate(_COLUMNS.values()):
            self.table.headerItem().setToolTip(index, meaning)
        _align(self.table.headerItem())
        self.table.currentItemChanged.connect(self.refresh)
        self.use = button("Use", self._use, look="primary")
        self.verdict = label(wrap=True)
        advice = row(self.verdict, self.use)
        advice.setStretch(0, 1)
        self._results = holding(column(self.table, advice))
        heading = row(label("Compare methods", "heading"), STRETCH, self.cancel, self.start)
        self.setLayout(column(heading, label(_ABOUT, "muted", wrap=True), self.progress, self._results))

    def refresh(self) -> None:
        super().refresh()
        self._results.setVisible(bool(self.scores))
        if self.scores:
            method, chosen = self.state.snapshot.method, self._chosen()
            for index, score in enumerate(self.scores):
                if item := self.table.topLevelItem(index):
                    item.setText(0, f"{score.name} (in use)" if score.name == method else score.name)
            self.use.setText(f"{chosen} is in use" if chosen == method else f"Use {chosen}")
            self.use.setAccessibleName(self.use.text())
            self.use.setEnabled(chosen != method)
            rows = len(self.scores) * self.table.sizeHintForRow(0)
            self.table.setFixedHeight(rows + self.table.header().sizeHint().height() + 4)

    def _chosen(self) -> str:
        return self.scores[max(self.table.currentIndex().row(), 0)].name

    def _compare(self) -> None:
        take = partial(self._take, self.state.snapshot.method)
        self.follow(self.state.send(Retraining.compare(), done=take, title="Comparing methods"))

    def _take(self, current: str, scores: list[MethodScore]) -> None:
        self.scores = []
        self.table.clear()
        for score in scores:
            shares = (score.open_accuracy, score.accuracy, score.auroc)
            cells = ["–" if math.isnan(share) else f"{share:.1%}" for share in shares]
            item = QTreeWidgetItem(self.table, [score.name, *cells, f"{score.fit_seconds:.1f} s"])
            item.setToolTip(0, METHODS[score.name].summary)
            _align(item)
        advised = next((score.name for score in scores if score.recommended), current)
        place = next((index for index, score in enumerate(scores) if score.name == advised), 0)
        self.table.setCurrentIndex(self.table.model().index(place, 0))
        self.verdict.setText(
            f"No method leads {current} by more than chance, so keep it."
            if advised == current
            else f"{advised} leads {current} by more than chance."
        )
        self.scores = scores
        self.compared.emit()
        if not self.isVisible():
            self.state.notice.emit(f"{self.verdict.text()} See the Training tab.")

    def _use(self) -> None:
        self.state.send(Settings.use_method(self._chosen()))


def _align(item: QTreeWidgetItem) -> None:
    for index in range(1, len(_COLUMNS)):
        item.setTextAlignment(index, RIGHT)
