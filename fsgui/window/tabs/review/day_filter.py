"""A button that narrows the grid to a range of days."""

from datetime import date

import numpy as np
from PySide6.QtCore import QDate, Qt, Signal
from PySide6.QtWidgets import QDateEdit, QMenu, QWidget, QWidgetAction

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import button, column, holding, label, named, row

Days = tuple[date, date]


class DayFilter(QWidget):
    chosen = Signal(object)
    """With the first and last day, or None for any."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._days: Days | None = None
        self.first, self.last = _day_field("From"), _day_field("To")
        self.first.dateChanged.connect(lambda day: self.last.setDate(max(day, self.last.date())))
        self.popup = QMenu(self)
        self.popup.aboutToShow.connect(self._fill)
        fields = row(label("From"), self.first, label("to"), self.last)
        answers = row(
            button("Any date", lambda: self._choose(None)), button("Show", self._show, look="primary")
        )
        action = QWidgetAction(self.popup)
        action.setDefaultWidget(holding(column(fields, answers, margin=6)))
        self.popup.addAction(action)
        self.button = button("Any date", lambda: None, "down", tip="Filter by the date taken")
        self.button.setMenu(self.popup)
        self.setLayout(row(self.button))

    def show_days(self, days: Days | None) -> None:
        self._days = days
        self.button.setText(" to ".join(map(str, dict.fromkeys(days))) if days else "Any date")

    def _fill(self) -> None:
        taken = self._state.files.taken
        days = self._days or (np.nanmin(taken), np.nanmax(taken))
        for field, day in zip((self.first, self.last), days, strict=True):
            field.setDate(QDate.fromString(str(day)[:10], Qt.DateFormat.ISODate))

    def _show(self) -> None:
        days = sorted(date(*field.date().getDate()) for field in (self.first, self.last))
        self._choose((days[0], days[1]))

    def _choose(self, days: Days | None) -> None:
        self.popup.close()
        self.chosen.emit(days)


def _day_field(name: str) -> QDateEdit:
    field = named(QDateEdit(), name)
    field.setCalendarPopup(True)
    field.setDisplayFormat("yyyy-MM-dd")
    return field
