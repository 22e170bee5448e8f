"""An image between examples of its two likeliest classes, all large, with nothing that a key could change."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import ElidedLabel, column, label, row
from fsgui.window.widgets.tiles import Pictured, Tiles
from fsgui.window.widgets.zoom_view import ZoomView
from fsgui.window.wording import percent
from fsosr.session.explaining.values import Candidate

_SMALLEST = 240
_STRIP = 6
_WINDOW_SHARE = 0.94, 0.86


class CompareDialog(Dialog):
    def __init__(
        self, state: State, parent: QWidget, image: int, candidates: list[Candidate], example: int | None
    ) -> None:
        """`example` is shown first, if it is among the candidates' examples."""
        super().__init__(parent, "Compare with examples")
        self.image = Pane(state, "This image", [image])
        self.sides = [
            Pane(state, f"{state.classes[each.class_id].name}, {percent(each.probability)}", ids, example)
            for each in candidates
            if each.class_id in state.classes and (ids := each.examples.tolist())
        ]
        panes = row(spacing=14)
        for pane in (*self.sides[:1], self.image, *self.sides[1:]):
            panes.addWidget(pane, 1)
        keys = "← → show other examples, the most similar first. The wheel zooms. Nothing is labelled here."
        self.lay_out(panes, label(keys, "muted"))
        for key, by in (("Left", -1), ("Right", 1)):
            QShortcut(QKeySequence(key), self).activated.connect(lambda by=by: self._step(by))
        self.resize(round(parent.width() * _WINDOW_SHARE[0]), round(parent.height() * _WINDOW_SHARE[1]))

    def _step(self, by: int) -> None:
        for side in self.sides:
            side.show_image(side.ids[(side.ids.index(side.shown) + by) % len(side.ids)])


class Pane(QWidget):
    """One of some images, large, over a strip of them all. An object is zoomed in on."""

    def __init__(self, state: State, title: str, ids: list[int], first: int | None = None) -> None:
        super().__init__()
        self._state, self.ids = state, ids
        self.title, self._name = ElidedLabel("heading"), ElidedLabel("muted", Qt.TextElideMode.ElideMiddle)
        self.title.setText(title)
        self.view = ZoomView(state)
        self.view.outlines = self.view.follows_subject = True
        self.view.setMinimumSize(_SMALLEST, _SMALLEST)
        self._strip = Tiles(state, _STRIP, self.show_image)
        self._strip.show_images([Pictured(image) for image in ids])
        layout = column(self.title, self._name, self.view, self._strip, spacing=4)
        layout.setStretchFactor(self.view, 1)
        self.setLayout(layout)
        self.show_image(first if first is not None and first in ids else ids[0])

    def show_image(self, image: int) -> None:
        self.shown, at = image, self._state.row(image)
        self.view.subject = None if at is None else self._state.subject_box(at)
        self.view.show_image(image)
        self._name.setText("" if at is None else self._state.files.relative[at])
