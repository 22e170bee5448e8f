"""The session's folders, and what can be done with each."""

import numpy as np
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from fsgui.window.actions.library import LibraryActions
from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.state.query import ViewName, in_view
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, label, named, row
from fsgui.window.widgets.box_editor import BoxEditor, ShownBox
from fsgui.window.widgets.picture_view import PictureView
from fsgui.window.wording import tooltip
from fsosr.arrays import one_for_each
from fsosr.images.region import Region
from fsosr.session.operations.library import Library
from fsosr.session.snapshot import FolderInfo

MIN_SHARE = 0.05
"""A narrower drag is a slip of the hand."""
SAMPLES = 12


class FoldersDialog(Dialog):
    def __init__(self, state: State, library: LibraryActions, parent: QWidget) -> None:
        super().__init__(parent, "Folders", width=760)
        self._state, self._library = state, library
        self._folders: list[FolderInfo] = []
        self.table = named(QTreeWidget(), "Folders")
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["Folder", "Images", "Missing", "State"])
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._watch = button("Watch", self._toggle_watch, tip="Label images as they arrive")
        self._per_folder = [
            button("Scan again", lambda: library.scan(self._chosen().path)),
            self._watch,
            button("Region of interest…", lambda: RegionDialog(state, self._chosen(), self).open()),
        ]
        self._remove = button("Remove…", lambda: library.remove(self._chosen().path, self))
        self.lay_out(
            self.table,
            row(*self._per_folder, self._remove, STRETCH, button("Relink moved images…", library.relink)),
        )
        self.table.currentItemChanged.connect(self._enable)
        state.changed.connect(self._list)
        state.link.tasks_changed.connect(self._list)
        self._list()

    def _chosen(self) -> FolderInfo:
        return self._folders[self.table.currentIndex().row()]

    def _toggle_watch(self) -> None:
        if task := self._library.task_on(self._chosen().path, Library.watch):
            task.cancel()
        else:
            self._library.watch(self._chosen().path)

    def _list(self) -> None:
        snapshot, files = self._state.snapshot, self._state.files
        rows = one_for_each(np.arange(len(files.ids)), files.image)
        homes = files.folder[rows]
        size = max((folder.id + 1 for folder in snapshot.folders), default=0)
        images, missing = (
            np.bincount(homes, minlength=size),
            np.bincount(homes[snapshot.missing[rows]], minlength=size),
        )
        used = [folder for folder in snapshot.folders if folder.scanned or images[folder.id]]
        self._folders = sorted(used, key=lambda folder: not folder.scanned)
        if self.table.topLevelItemCount() > len(used):
            self.table.clear()
        for line, folder in enumerate(self._folders):
            item = self.table.topLevelItem(line) or QTreeWidgetItem(self.table)
            texts = (
                folder.path.name,
                f"{images[folder.id]:,}",
                f"{missing[folder.id]:,}",
                self._describe(folder),
            )
            for place, text in enumerate(texts):
                item.setText(place, text)
            item.setToolTip(0, tooltip(str(folder.path)))
        if self.table.currentItem() is None and (first := self.table.topLevelItem(0)):
            self.table.setCurrentItem(first)
        self._enable()

    def _describe(self, folder: FolderInfo) -> str:
        if self._library.task_on(folder.path, Library.watch):
            state = "Watched"
        else:
            state = (
                "Scan unfinished" if folder.unfinished else "Scanned" if folder.scanned else "Examples only"
            )
        return f"{state}, with a region" if folder.region else state

    def _enable(self) -> None:
        chosen = self.table.currentItem() is not None
        for each in self._per_folder:
            each.setEnabled(chosen)
        self._remove.setEnabled(chosen and self._chosen().scanned)
        self._watch.setText(
            "Stop watching"
            if chosen and self._library.task_on(self._chosen().path, Library.watch)
            else "Watch"
        )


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
    """Drawing the part of a folder's pictures that the recogniser looks at."""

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
