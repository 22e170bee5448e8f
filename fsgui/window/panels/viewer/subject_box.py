"""The subject's box in the large view. Dragging it tells the recogniser where the subject is."""

from PySide6.QtWidgets import QWidget

from fsgui.window.panels.viewer.zoom_view import ZoomView
from fsgui.window.state.state import State
from fsgui.window.widgets.box_editor import BoxEditor, ShownBox
from fsosr.images.overlay import SUBJECT_COLOUR
from fsosr.images.region import Region
from fsosr.session.operations.subjects import Subjects


class SubjectBox(BoxEditor):
    """Dashed while it is the recogniser's, and solid once it is the user's."""

    def __init__(self, state: State, view: ZoomView, over: QWidget) -> None:
        super().__init__(over, view.frame, draws=lambda: view.zoom == 1)
        self._state = state
        self._image: int | None = None
        self._saving = 0
        self.drawn.connect(self.correct)
        self.edited.connect(lambda _, region: self.correct(region))

    def show_subject(self, image: int | None) -> None:
        snapshot, row = self._state.snapshot, self._state.row(image)
        self.setVisible(row is not None and snapshot.look.close)
        if image != self._image:
            self.let_go()
        elif self._saving:
            return
        self._image = image
        if row is not None and (box := self._state.subject_box(row)):
            self.show_boxes([ShownBox(box, SUBJECT_COLOUR, dashed=not snapshot.box_corrected[row])])
        else:
            self.show_boxes([])

    def correct(self, region: Region | None) -> None:
        """With None, the recogniser finds the subject again."""
        if self._image is not None:
            self.show_boxes([ShownBox(region, SUBJECT_COLOUR)] if region else [])
            self._saving += 1
            self._state.send(Subjects.correct_box(self._image, region)).ended.connect(self._saved)

    def _saved(self) -> None:
        self._saving -= 1
        self.show_subject(self._image)
