"""The left panel: it lists the views above the classes, and takes what is dropped on it."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QDragEnterEvent, QDragLeaveEvent, QDragMoveEvent, QDropEvent, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from fsgui.window.actions.classes import ClassActions
from fsgui.window.actions.labelling import LabelActions
from fsgui.window.actions.library import LibraryActions
from fsgui.window.panels.sidebar.class_list import ClassList
from fsgui.window.state.jobs import job_window
from fsgui.window.state.lister import Lister
from fsgui.window.state.query import ViewName
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, label, row
from fsgui.window.widgets.drops import SELECTION, dropped_paths, take_as_copy
from fsgui.window.widgets.theme import icon, theme
from fsosr.session.snapshot import ClassInfo

FEW_CLASSES = 10
"""With more classes, the drop zone is hidden to make room for them."""
MANY_CLASSES = 20
"""With more, the list may need two columns, and those must be wide enough to tell names apart."""
SYMBOLS = {
    ViewName.TO_REVIEW: "inbox",
    ViewName.ALL: "grid",
    ViewName.UNKNOWN: "unknown",
    ViewName.GROUPS: "groups",
    ViewName.SPOT_CHECK: "target",
    ViewName.DOUBTFUL: "flag",
    ViewName.DUPLICATES: "copies",
    ViewName.PROBLEMS: "warning",
}
COUNTED = (ViewName.TO_REVIEW, ViewName.ALL, ViewName.UNKNOWN, ViewName.PROBLEMS)
COUNT = Qt.ItemDataRole.AccessibleDescriptionRole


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


class _WithCount(QStyledItemDelegate):
    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        painter.setPen(QColor(theme().colours.muted))
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(option.rect.adjusted(0, 0, -8, 0), right, index.data(COUNT) or "")


class ViewList(QListWidget):
    """The job's own views, and the others once the user has asked for more."""

    def __init__(self, state: State, lister: Lister) -> None:
        super().__init__()
        self.setAccessibleName("Views")
        self._state, self._lister = state, lister
        self._line = self.fontMetrics().height() + 11
        self._shows_all = False
        self.entries = {view: QListWidgetItem(icon(symbol), view, self) for view, symbol in SYMBOLS.items()}
        self.more = QListWidgetItem(icon("down"), "More", self)
        for item in (*self.entries.values(), self.more):
            item.setSizeHint(QSize(0, self._line))
        self.setItemDelegate(_WithCount(self))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)
        state.changed.connect(self._follow)
        lister.query_changed.connect(self._follow)

    def _choose(self, item: QListWidgetItem) -> None:
        if item is self.more:
            self._shows_all = True
            self._follow()
        else:
            self._lister.go_to(list(self.entries)[self.row(item)])

    def _follow(self) -> None:
        counts = {view: self._lister.count(view).number for view in COUNTED}
        counts[ViewName.PROBLEMS] += self._state.snapshot.left_out
        for view, count in counts.items():
            self.entries[view].setData(COUNT, f"{count:,}" if count else "")
            self.entries[view].setText(view.heading(self._state.files, job_window(self._state.snapshot).noun))
        current = self._lister.query.view
        first = {*job_window(self._state.snapshot).views, current}
        for view, item in self.entries.items():
            is_listed = counts[view] > 0 if view is ViewName.PROBLEMS else self._shows_all or view in first
            item.setHidden(not is_listed)
            item.setSelected(view is current)
        self.more.setHidden(self._shows_all)
        self.setFixedHeight(self._line * sum(not self.isRowHidden(line) for line in range(self.count())) + 2)
