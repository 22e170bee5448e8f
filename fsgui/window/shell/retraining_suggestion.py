"""Pointing the user to the Training tab when there are enough new labels to expect a gain."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QTabWidget

from fsgui.window.state.state import State


class RetrainingSuggestion(QObject):
    """The tab has a dot until the user has looked at it. Reaching enough labels also brings a notice."""

    def __init__(self, state: State, tabs: QTabWidget, index: int) -> None:
        super().__init__(tabs)
        self._state, self._tabs, self._index = state, tabs, index
        self._title, self._reason = tabs.tabText(index), self._reason_now()
        self._mark(self._reason)
        state.changed.connect(self._follow)
        tabs.currentChanged.connect(self._unmark_if_seen)

    def _reason_now(self) -> str:
        snapshot = self._state.snapshot
        advice = None if snapshot.frozen else snapshot.advice
        return advice.reason if advice and advice.worthwhile else ""

    def _follow(self) -> None:
        before, self._reason = self._reason, self._reason_now()
        if not self._reason:
            self._mark("")
        elif not before and self._tabs.currentIndex() != self._index:
            self._mark(self._reason)
            self._state.notice.emit(f"{self._reason} See the {self._title} tab.")

    def _unmark_if_seen(self, index: int) -> None:
        if index == self._index:
            self._mark("")

    def _mark(self, reason: str) -> None:
        self._tabs.setTabText(self._index, f"{self._title} •" if reason else self._title)
        self._tabs.setTabToolTip(self._index, reason)
