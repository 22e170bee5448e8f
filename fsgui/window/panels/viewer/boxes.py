"""The boxes of the picture in the large view: its objects, or else the subject that the close look found."""

from PySide6.QtCore import QObject

from fsgui.window.actions.boxes import BoxActions
from fsgui.window.state.link import EngineTask
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import tick
from fsgui.window.widgets.box_editor import BoxEditor, ShownBox, object_boxes
from fsgui.window.widgets.theme import theme
from fsgui.window.widgets.zoom_view import ZoomView
from fsosr.images.overlay import SUBJECT_COLOUR
from fsosr.images.region import Region
from fsosr.session.snapshot import Snapshot

_MOST_NAMED = 40
"""More names than this would hide the picture."""


class PictureBoxes(QObject):
    """A box is dashed while it is the recogniser's, and solid once the user has corrected or answered it.

    Boxes change only while `switch` is on, so that a drag to move a zoomed picture moves no box.
    """

    def __init__(self, state: State, actions: BoxActions, view: ZoomView) -> None:
        super().__init__(view)
        self._state, self._actions = state, actions
        self.ids: list[int] = []
        """The item that each box belongs to. That of a subject is its picture."""
        self.items: list[int] = []
        """All that can be labelled in the picture: its objects, the picture itself, or both."""
        self._shown: tuple[Snapshot, object] | None = None
        self._saving = 0
        self.editor = BoxEditor(view, view.frame)
        self.editor.chosen.connect(lambda index: state.selection.set([self.ids[index]]))
        self.editor.drawn.connect(self._draw)
        self.editor.edited.connect(lambda index, box: self._await(actions.move(self.ids[index], box)))
        self.switch = tick("Edit boxes", "Drag to draw a box, or to move or resize one (Ctrl+Shift+B)")
        self.switch.toggled.connect(self.editor.set_editable)
        self.editor.set_editable(False)

    @property
    def editing(self) -> bool:
        return self.switch.isChecked()

    def show_current(self) -> None:
        state, current = self._state, self._state.selection.current
        picture = state.whole_image(current)
        shown = picture, theme().colours
        # The editor shows a moved box at once, so an older snapshot must not put it back.
        is_news = self._shown is not None and self._shown[0] is not state.snapshot and not self._saving
        if self._shown is None or self._shown[1] != shown or is_news:
            self._shown = state.snapshot, shown
            self.items = state.files.ids[state.files.image == picture].tolist()
            boxes = object_boxes(state, picture, _MOST_NAMED) or self._subject(picture)
            if list(boxes) != self.ids:
                self.ids = list(boxes)
                self.editor.let_go()
            self.editor.show_boxes(list(boxes.values()))
        self.editor.set_current(self.ids.index(current) if current in self.ids else None)

    def step(self, by: int) -> None:
        if (current := self._state.selection.current) in self.items:
            self._state.selection.set([self.items[(self.items.index(current) + by) % len(self.items)]])

    def _subject(self, picture: int | None) -> dict[int, ShownBox]:
        state, row = self._state, self._state.row(picture)
        if picture is None or row is None or not (box := state.subject_box(row)):
            return {}
        return {picture: ShownBox(box, SUBJECT_COLOUR, dashed=not state.snapshot.box_corrected[row])}

    def _draw(self, box: Region) -> None:
        if (picture := self._state.whole_image(self._state.selection.current)) is not None:
            self._await(self._actions.draw(picture, box))

    def _await(self, task: EngineTask) -> None:
        self._saving += 1
        task.ended.connect(self._saved)

    def _saved(self) -> None:
        """Show what the session holds, which takes back a change that was refused."""
        self._saving -= 1
        if not self._saving:
            self._shown = None
        self.show_current()
