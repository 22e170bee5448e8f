"""What stands in a plot's place while there is nothing to draw."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from fsgui.window.widgets.basic import STRETCH, button, column, holding, label, named, row
from fsgui.window.widgets.live import Question

_WIDTH = 380


class Placeholder(QWidget):
    def __init__(self, retry: Callable[[], object]) -> None:
        super().__init__()
        self.heading = label(role="heading", wrap=True)
        self.text = label(role="muted", wrap=True)
        self.retry = button("Try again", retry, "refresh")
        self._bar = named(QProgressBar(textVisible=False), "Progress")
        for each in (self.heading, self.text):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = holding(
            column(STRETCH, self.heading, self.text, 4, self._bar, row(STRETCH, self.retry, STRETCH), STRETCH)
        )
        middle.setFixedWidth(_WIDTH)
        self.setLayout(row(STRETCH, middle, STRETCH))

    def say(self, heading: str, text: str) -> None:
        self.heading.setText(heading)
        self.text.setText(text)
        self._bar.hide()
        self.retry.hide()

    def follow(self, question: Question[Any], plot: str) -> None:
        """Say how the work on a plot stands: under way, stopped or failed."""
        if question.task is None and (question.error or question.cancelled):
            self.say(f"The {plot} was not drawn", question.error or "You cancelled it.")
            self.retry.show()
            return
        progress = question.task.progress if question.task else None
        stage = f"{progress.stage}. " if progress else ""
        self.say(f"Drawing the {plot}…", f"{stage}You can go on labelling meanwhile.")
        self._bar.setRange(0, progress.total if progress else 0)
        self._bar.setValue(progress.done if progress else 0)
        self._bar.show()
