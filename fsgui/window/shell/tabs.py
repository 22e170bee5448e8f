"""The tabs beside Review: each is built on first sight, and Training can ask for attention."""

from pkgutil import resolve_name

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import column
from fsgui.window.wording import tooltip


class LazyTab(QWidget):
    """A tab that is imported and built when it is first shown, so that the window opens without its plots."""

    def __init__(self, state: State, location: str) -> None:
        super().__init__()
        self.setObjectName("content")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.content: QWidget | None = None
        self._state, self._location = state, location

    def showEvent(self, event: QShowEvent) -> None:
        if self.content is None:
            # This import must stay on the window's thread, although it takes a moment. PySide sets up each
            # Qt class on its first use, and crashes if two threads do that at once.
            self.content = content = resolve_name(self._location)(self._state)
            self.setLayout(layout := column(content))
            content.show()
            # The tab has its size already, so no resize will come to lay the content out.
            layout.setGeometry(self.rect())
            self.setFocusProxy(content)


class RetrainingSuggestion(QObject):
    """The tab has a dot until the user has looked at it. A notice comes once for each backbone."""

    def __init__(self, state: State, tabs: QTabWidget, index: int) -> None:
        super().__init__(tabs)
        self._state, self._tabs, self._index = state, tabs, index
        self._title, reason = tabs.tabText(index), self._reason_now()
        self._advised = {state.snapshot.tuning} if reason else set()
        self._mark(reason)
        state.changed.connect(self._follow)
        tabs.currentChanged.connect(self._unmark_if_seen)

    def _reason_now(self) -> str:
        snapshot = self._state.snapshot
        advice = None if snapshot.frozen else snapshot.advice
        return advice.reason if advice and advice.worthwhile else ""

    def _follow(self) -> None:
        reason, tuning = self._reason_now(), self._state.snapshot.tuning
        if not reason:
            self._mark("")
        elif tuning not in self._advised:
            # The advice can come and go with each label, so it is announced only the first time.
            self._advised.add(tuning)
            if self._tabs.currentIndex() != self._index:
                self._mark(reason)
                self._state.notice.emit(f"{reason} See the {self._title} tab.")

    def _unmark_if_seen(self, index: int) -> None:
        if index == self._index:
            self._mark("")

    def _mark(self, reason: str) -> None:
        self._tabs.setTabText(self._index, f"{self._title} •" if reason else self._title)
        self._tabs.setTabToolTip(self._index, reason and tooltip(reason))
