"""The Survey tab: the tables of the `survey` export, as they are now."""

from PySide6.QtWidgets import QCheckBox, QScrollArea, QWidget

from fsgui.window.dialogs.card import CardDialog
from fsgui.window.dialogs.export import ExportDialog
from fsgui.window.dialogs.stations import StationsDialog
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, Part, button, column, holding, label, row
from fsgui.window.widgets.independence import Independence
from fsgui.window.widgets.live import LivePanel, Question
from fsgui.window.widgets.painting import faded
from fsgui.window.widgets.tables import FigureTable
from fsgui.window.widgets.theme import theme
from fsosr.session.operations.exchange import Exchange
from fsosr.survey.summary import Survey, Table

_DARKEST = 0.6


class SurveyTab(LivePanel):
    def __init__(self, state: State) -> None:
        super().__init__(state, follows_selection=False)
        self.survey: Survey | None = None
        self.suggestions = QCheckBox("Count the suggestions too")
        self.independence = Independence()
        self.problem = label(role="problem", wrap=True)
        self._page = QScrollArea(widgetResizable=True)
        self._question = Question(self, self._show)
        heading = row(
            label("Survey", "heading"),
            STRETCH,
            button("Add a card…", lambda: CardDialog(state, self).open(), "plus"),
            button("Stations…", lambda: StationsDialog(state, self).open()),
            button("Save as a page…", self._export, "export"),
        )
        top = column(heading, row(self.independence, self.suggestions), self.problem, margin=(16, 12, 16, 0))
        self.setLayout(column(top, self._page))
        for signal in (self.suggestions.toggled, self.independence.minutes.valueChanged):
            signal.connect(self.refresh_if_visible)

    def refresh(self) -> None:
        self.independence.follow()
        call = Exchange.survey(
            "all" if self.suggestions.isChecked() else "confirmed", self.independence.value
        )
        self._question.ask(call, self.state.snapshot.revision)
        self.problem.setText(self._question.error)
        self.problem.setVisible(bool(self._question.error))

    def _show(self, survey: Survey) -> None:
        if survey == self.survey:
            return
        self.survey, scrolled = survey, self._page.verticalScrollBar().value()
        parts: list[Part] = [label(" ".join(survey.basis), wrap=True)]
        parts += [label(warning, "warning", wrap=True) for warning in survey.warnings]
        for table in filter(lambda table: table.rows and table.headings[1:], survey.shown):
            about = label(table.explanation, "muted", wrap=True)
            parts += [10, label(table.title, "strong"), about, _figures(table, table is survey.activity)]
        self._page.setWidget(holding(column(*parts, STRETCH, margin=16, spacing=4), "scrolled"))
        self._page.verticalScrollBar().setValue(scrolled)

    def _export(self) -> None:
        dialog = ExportDialog(self.state, self, self.state.path.parent, self.state.files.ids[:0], "survey")
        dialog.suggestions.setChecked(self.suggestions.isChecked())
        dialog.open()


def _figures(table: Table, shaded: bool) -> QWidget:
    """Shading shows each row's peak, and so when a species is active."""
    figures = FigureTable(table.title, table.headings, table.rows)
    for line, (_, *cells) in enumerate(table.rows if shaded else ()):
        counts = [int(cell or 0) for cell in cells]
        for place, count in enumerate(counts):
            if count and (item := figures.item(line, place)):
                item.setBackground(faded(theme().colours.accent, _DARKEST * count / max(counts)))
    return figures
