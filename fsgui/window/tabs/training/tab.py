"""The Training tab: retraining, with its details and the comparison of methods one click away."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton, QScrollArea, QWidget

from fsgui.window.state.state import State
from fsgui.window.tabs.training.comparison import ComparisonPanel
from fsgui.window.tabs.training.details import DetailsPanel
from fsgui.window.tabs.training.retraining import RetrainingPanel
from fsgui.window.widgets.basic import STRETCH, button, column, holding, row

_WIDEST = 900


class TrainingTab(QScrollArea):
    def __init__(self, state: State) -> None:
        super().__init__(widgetResizable=True)
        self.details = DetailsPanel(state)
        self.retraining = RetrainingPanel(state, self.details)
        self.comparison = ComparisonPanel(state)
        first, details, comparison = (
            holding(column(panel, margin=14), "card")
            for panel in (self.retraining, self.details, self.comparison)
        )
        self.show_details = self._disclosure("Details", details)
        self.show_comparison = self._disclosure("Compare methods", comparison)
        more = row(self.show_details, self.show_comparison, STRETCH, self.retraining.with_folder)
        cards = holding(column(first, more, details, comparison, STRETCH, spacing=12))
        cards.setMaximumWidth(_WIDEST)
        self.setWidget(holding(row(cards, margin=12), "scrolled"))
        self.comparison.compared.connect(lambda: self._scroll_to(self.comparison.use))

    def _disclosure(self, title: str, card: QWidget) -> QPushButton:
        """A button that shows and hides the card."""
        switch = button(title, lambda: self._scroll_to(card), "down", look="quiet")
        switch.setCheckable(True)
        switch.toggled.connect(card.setVisible)
        card.hide()
        return switch

    def _scroll_to(self, widget: QWidget) -> None:
        # It has its size only once the page has been laid out again.
        QTimer.singleShot(
            50, self, lambda: self.ensureWidgetVisible(widget if widget.isVisible() else self.retraining)
        )
