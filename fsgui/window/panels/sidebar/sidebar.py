"""Lays out the left panel, and takes what is dropped on it."""

from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QMenu, QWidget

from fsgui.window.actions.classes import ClassActions
from fsgui.window.actions.labelling import LabelActions
from fsgui.window.actions.library import LibraryActions
from fsgui.window.panels.sidebar.class_list import ClassList
from fsgui.window.panels.sidebar.views import ViewList
from fsgui.window.state.lister import Lister
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, label, row
from fsgui.window.widgets.drops import SELECTION, dropped_paths, take_as_copy
from fsosr.session.snapshot import ClassInfo

FEW_CLASSES = 10
"""With more, the list needs the room of the hint on dropping."""
MANY_CLASSES = 20
"""With more, the list may need two columns, and those must be wide enough to tell names apart."""


class Sidebar(QWidget):
    def __init__(
        self,
        state: State,
        lister: Lister,
        labelling: LabelActions,
        library: LibraryActions,
        classes: ClassActions,
    ) -> None:
        super().__init__(acceptDrops=True)
        self._labelling, self._library = labelling, library
        self.views = ViewList(state, lister)
        self.classes = ClassList(state, lister, classes)
        add = button("", lambda: None, "plus", look="quiet", tip="Add a class or examples")
        menu = QMenu(add)
        menu.addAction("&New class…", classes.add)
        menu.addAction("Classes from n&ames…", classes.add_names)
        menu.addAction("Classes from a &folder…", library.choose_class_folder)
        menu.addAction("Example &images…", lambda: library.choose_examples())
        add.setMenu(menu)
        self.zone = button("Drop a folder of examples", library.choose_class_folder, "folder")
        self.zone.setObjectName("dropzone")
        self.zone.setToolTip(
            "A folder becomes a class, and a folder of folders several. Click to choose one."
        )
        heading = row(8, label("CLASSES", "section"), STRETCH, add, spacing=0)
        self.setLayout(column(self.views, heading, self.classes, self.zone, margin=8, spacing=4))
        state.changed.connect(lambda: self._make_room(len(state.classes)))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasFormat(SELECTION) or dropped_paths(event.mimeData()):
            take_as_copy(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self.zone.setDown(self._class_under(event) is None)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._end_drag()

    def dropEvent(self, event: QDropEvent) -> None:
        info = self._class_under(event)
        self._end_drag()
        take_as_copy(event)
        if not event.mimeData().hasFormat(SELECTION):
            self._library.drop_on_classes(dropped_paths(event.mimeData()), info.name if info else None)
        elif info:
            self._labelling.assign(info.name)
        else:
            self._labelling.pick_class()

    def _make_room(self, classes: int) -> None:
        self.zone.setVisible(classes <= FEW_CLASSES)
        self.setMinimumWidth(320 if classes > MANY_CLASSES else 210)

    def _class_under(self, event: QDropEvent) -> ClassInfo | None:
        return self.classes.aim(self.classes.viewport().mapFrom(self, event.position().toPoint()))

    def _end_drag(self) -> None:
        self.classes.aim(None)
        self.zone.setDown(False)
