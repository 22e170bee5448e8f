"""The Training tab: adaptive retraining, and the comparison of methods."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QScrollArea

from fsgui.window.state.state import State
from fsgui.window.tabs.training.comparison import ComparisonPanel
from fsgui.window.tabs.training.retraining import RetrainingPanel
from fsgui.window.widgets.basic import STRETCH, column, holding, row

_WIDEST = 900


class TrainingTab(QScrollArea):
    def __init__(self, state: State) -> None:
        super().__init__(widgetResizable=True)
        self.retraining = RetrainingPanel(state)
        self.comparison = ComparisonPanel(state)
        each = (holding(column(panel, margin=14), "card") for panel in (self.retraining, self.comparison))
        cards = holding(column(*each, STRETCH, spacing=12))
        cards.setMaximumWidth(_WIDEST)
        self.setWidget(holding(row(cards, margin=12), "scrolled"))
        # The table has its size only once the page has been laid out again.
        self.comparison.compared.connect(lambda: QTimer.singleShot(50, self, self._show_comparison))

    def _show_comparison(self) -> None:
        self.ensureWidgetVisible(self.comparison.use)
