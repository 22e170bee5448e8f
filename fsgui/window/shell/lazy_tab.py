"""A tab whose plots are imported and built on first sight, so that the window opens without them."""

from pkgutil import resolve_name

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from fsgui.window.background import in_background
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import column


class LazyTab(QWidget):
    built = Signal()

    def __init__(self, state: State, location: str) -> None:
        super().__init__()
        self.setObjectName("content")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.content: QWidget | None = None
        self._state, self._location = state, location
        self._layout = column()
        self.setLayout(self._layout)

    def showEvent(self, event: QShowEvent) -> None:
        if self.content is None:
            in_background(self, lambda: resolve_name(self._location), self._build, self._state.problem.emit)

    def _build(self, make: type) -> None:
        if self.content is None:
            self.content = content = make(self._state)
            self._layout.addWidget(content)
            content.show()
            had_focus = self.hasFocus()
            self.setFocusProxy(content)
            if had_focus:
                content.setFocus()
            self.built.emit()
