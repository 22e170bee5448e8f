"""An image beside an example, both large, with nothing that a key could change."""

from PySide6.QtWidgets import QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import ElidedLabel, column, row
from fsgui.window.widgets.marks import mark_of
from fsgui.window.widgets.picture_view import PictureView

_SIDE = 420


class SideBySide(Dialog):
    def __init__(self, state: State, parent: QWidget, image: int, example: int) -> None:
        super().__init__(parent, "Compare with an example")
        self.views: list[PictureView] = []
        pair = row(spacing=16)
        for title, each in (("The selected image", image), ("The example", example)):
            view, caption = PictureView(state, title), ElidedLabel("strong")
            view.setMinimumSize(_SIDE, _SIDE)
            view.show_image(each)
            if (at := state.row(each)) is not None:
                caption.setText(f"{title}: {mark_of(state, at).caption}")
            side = column(caption, view)
            side.setStretch(1, 1)
            pair.addLayout(side, 1)
            self.views.append(view)
        self.lay_out(pair)
