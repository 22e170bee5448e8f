"""Drawing the part of a folder's pictures that the recogniser looks at."""

from PySide6.QtWidgets import QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.state.query import ViewName, in_view
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, label, row
from fsgui.window.widgets.box_editor import BoxEditor, ShownBox
from fsgui.window.widgets.picture_view import PictureView
from fsosr.images.region import Region
from fsosr.session.operations.library import Library
from fsosr.session.snapshot import FolderInfo

MIN_SHARE = 0.05
"""A narrower drag is a slip of the hand."""
SAMPLES = 12


class RegionPicture(PictureView):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Drag to draw the region")
        self.setMinimumSize(640, 400)
        self.editor = BoxEditor(self, self.frame)
        self.editor.drawn.connect(self.set_region)
        self.editor.edited.connect(lambda _, region: self.set_region(region))

    def set_region(self, region: Region | None) -> None:
        if region is None or region.shorter_side >= MIN_SHARE:
            self.region = region
        self.editor.show_boxes([ShownBox(self.region, "white")] if self.region else [])
        self.update()


class RegionDialog(Dialog):
    def __init__(self, state: State, folder: FolderInfo, parent: QWidget) -> None:
        super().__init__(parent, f"Region of interest in {folder.path.name}", "Apply")
        usable = (state.files.folder == folder.id) & ~in_view(ViewName.PROBLEMS, state.snapshot)
        ids = state.snapshot.ids[usable]
        self._samples: list[int] = ids[:: max(1, len(ids) // SAMPLES)].tolist()
        self.picture = RegionPicture(state)
        self.picture.set_region(folder.region)
        about = (
            "Drag over the part that matters, to leave out a camera's info bar or a rig's surroundings. "
            "The folder is then read again. Your files and labels stay as they are."
        )
        tools = row(
            button("Another picture", self._next),
            button("Whole picture", lambda: self.picture.set_region(None)),
            STRETCH,
        )
        self.lay_out(label(about, "muted", wrap=True), self.picture, tools)
        self.accepted.connect(lambda: state.send(Library.set_region(folder.path, self.picture.region)))
        self._next()

    def _next(self) -> None:
        if self._samples:
            self._samples.append(self._samples.pop(0))
            self.picture.show_image(self._samples[-1])
