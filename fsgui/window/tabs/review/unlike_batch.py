"""A line above the grid that says when new images are unlike those that a frozen recogniser learnt from."""

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import button, hint_line, holding, label, row
from fsgui.window.widgets.live import LivePanel, Question
from fsosr.review.batch import UnlikeBatch, arrivals
from fsosr.session.operations.review import Review


class UnlikeBatchNotice(LivePanel):
    """The batch is what has arrived since the recogniser was frozen or opened, or the line was dismissed."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._last_seen: int | None = None
        self.text = label(wrap=True)
        self._line = holding(hint_line(self.text, button("Dismiss", self._dismiss)))
        self.setLayout(row(self._line))
        self._question = Question(self, self._show)
        self._line.hide()

    def refresh(self) -> None:
        snapshot = self.state.snapshot
        if self._last_seen is None or not snapshot.frozen:
            self._dismiss()
        elif len(batch := arrivals(snapshot.ids, self._last_seen)):
            self._question.ask(Review.unlike_batch(batch.tolist()), version=snapshot.revision)

    def _show(self, unlike: UnlikeBatch | None) -> None:
        self.text.setText(str(unlike or ""))
        self._line.setVisible(unlike is not None)

    def _dismiss(self) -> None:
        self._last_seen = int(self.state.snapshot.ids.max(initial=-1))
        self._question.forget()
        self._show(None)
