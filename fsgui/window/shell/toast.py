"""Sentences for the user. They float over the foot of the inspector, so no tile moves or is covered."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from fsgui.window.widgets.basic import button, label, row

WIDTH = 254
"""The width of the inspector at its narrowest, less the margins."""
MARGIN, ABOVE_BOTTOM = 8, 38
BASE_MS, MS_PER_LETTER = 2500, 50


class Toast(QFrame):
    """A notice goes by itself. A problem stays until it is dismissed, and notices show above it."""

    def __init__(self, parent: QWidget, *, problem: bool, above: "Toast | None" = None) -> None:
        super().__init__(parent)
        self.setObjectName("toast")
        self.setAccessibleName("Problem" if problem else "Notice")
        self.setProperty("problem", problem)
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(1)
        self.text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        dismiss = button("", self.hide, "cross", look="quiet", tip="Dismiss")
        layout = row(self.text, dismiss, margin=(12, 8, 2, 8), spacing=2)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._stays = problem
        self._above = above
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        for watched in filter(None, (parent, above)):
            watched.installEventFilter(self)
        self.hide()

    def say(self, sentence: str) -> None:
        self.text.setText(sentence)
        self.setAccessibleDescription(sentence)
        self._place()
        self.show()
        self.raise_()
        if not self._stays:
            self._timer.start(BASE_MS + MS_PER_LETTER * len(sentence))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show) and self.isVisible():
            self._place()
        return False

    def _place(self) -> None:
        area = self.window().rect()
        height = self.heightForWidth(WIDTH)
        stacked = self._above is not None and self._above.isVisible()
        bottom = self._above.y() - 8 if self._above and stacked else area.height() - ABOVE_BOTTOM
        self.setGeometry(area.width() - WIDTH - MARGIN, bottom - height, WIDTH, height)
