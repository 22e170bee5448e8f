"""The objects of the image in the large view: choosing one, and drawing, moving and resizing their boxes."""

import numpy as np
from PySide6.QtCore import QObject

from fsgui.window.panels.viewer.zoom_view import ZoomView
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import tick
from fsgui.window.widgets.box_editor import BoxEditor, ShownBox
from fsgui.window.widgets.theme import theme
from fsosr.images.region import Region
from fsosr.results import Status
from fsosr.session.operations.objects import Objects
from fsosr.session.snapshot import Snapshot

_MOST_NAMED = 40
"""More names than this would hide the picture."""


class ObjectBoxes(QObject):
    """Boxes change only while `switch` is on, so that a drag to move a zoomed picture moves no box."""

    def __init__(self, state: State, view: ZoomView) -> None:
        super().__init__(view)
        self._state = state
        self.ids: list[int] = []
        self._shown: tuple[Snapshot, object] | None = None
        self.editor = BoxEditor(view, view.frame)
        self.editor.chosen.connect(lambda index: state.selection.set([self.ids[index]]))
        self.editor.drawn.connect(self._draw)
        self.editor.edited.connect(self._move)
        self.switch = tick(
            "Draw boxes", "Drag to draw a box around an object, or to move or resize one (Ctrl+Shift+B)"
        )
        self.switch.toggled.connect(self.editor.set_editable)
        self.editor.set_editable(False)

    @property
    def drawing(self) -> bool:
        return self.switch.isChecked()

    def show_image(self, row: int | None) -> None:
        """The objects in the image of that row."""
        state = self._state
        image = None if row is None else int(state.files.image[row])
        shown = state.snapshot, (image, theme().colours)
        if self._shown is None or self._shown[0] is not shown[0] or self._shown[1] != shown[1]:
            self._shown = shown
            self._list(image)
        current = state.selection.current
        self.editor.set_current(self.ids.index(current) if current in self.ids else None)

    def step(self, by: int) -> None:
        if (index := self.editor.current) is not None:
            self._state.selection.set([self.ids[(index + by) % len(self.ids)]])

    def _list(self, image: int | None) -> None:
        state, files, snapshot = self._state, self._state.files, self._state.snapshot
        rows = np.flatnonzero(files.is_object & (files.image == image))
        if (ids := files.ids[rows].tolist()) != self.ids:
            self.ids = ids
            self.editor.let_go()
        is_settled = snapshot.has(Status.CONFIRMED, Status.ACCEPTED, Status.REJECTED)[rows]
        is_unknown = snapshot.has(Status.UNKNOWN)[rows]
        columns = files.box[rows], snapshot.label[rows], is_settled, is_unknown
        colours, boxes = theme().colours, []
        for box, label, settled, unknown in zip(*(column.tolist() for column in columns), strict=True):
            info = state.classes.get(label)
            colour = info.colour if info else colours.unknown if unknown else colours.muted
            name = info.name if info else "Unknown" if unknown else ""
            boxes.append(
                ShownBox(Region(*box), colour, not settled, name if len(rows) <= _MOST_NAMED else "")
            )
        self.editor.show_boxes(boxes)

    def _draw(self, box: Region) -> None:
        state = self._state
        if (row := state.row(state.selection.current)) is not None:
            state.send(Objects.draw(int(state.files.image[row]), box))

    def _move(self, index: int, box: Region) -> None:
        # The editor shows the new box at once, and must take it back if that is refused.
        self._state.send(Objects.move(self.ids[index], box)).failed.connect(self._show_again)

    def _show_again(self) -> None:
        self._shown = None
        self.show_image(self._state.row(self._state.selection.current))
