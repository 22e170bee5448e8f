"""The line above the grid: what is listed, and the filters and order."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from fsgui.window.state.jobs import job_window
from fsgui.window.state.lister import Lister
from fsgui.window.state.query import SELF_ORDERED, Sort, ViewName
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, button, holding, label, named, row
from fsgui.window.widgets.theme import icon
from fsgui.window.wording import counted
from fsosr.results import Status


class FilterBar(QWidget):
    finished = Signal()
    """The user is done here, and the keyboard should go back to the images."""

    def __init__(self, state: State, lister: Lister) -> None:
        super().__init__()
        self._state, self._lister = state, lister
        self.title, self.count = ElidedLabel("heading"), label(role="muted")
        self.offer = button(
            "Refresh", lister.refresh, "refresh", tip="Results have changed: sort and filter again (F5)"
        )
        self.offer.setObjectName("offer")
        self.search = named(QLineEdit(), "Search by file name, subfolder or phrase")
        self.search.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.textEdited.connect(lambda text: lister.change(text=text))
        self.status, self.folder, self.sort = _choice("Status", 8), _choice("Folder", 8), _choice("Order", 13)
        self.status.addItem("Any status")
        for status in Status:
            self.status.addItem(status.capitalize(), status.value)
        self._sorts: tuple[Sort, ...] = ()
        self._list_sorts()
        self.status.activated.connect(self._choose_status)
        self.folder.activated.connect(lambda: lister.change(folder=self.folder.currentData()))
        self.sort.activated.connect(self._choose_sort)
        for choice in (self.status, self.folder, self.sort):
            choice.activated.connect(self.finished)
        self._filters = holding(row(self.search, self.status, self.folder, self.sort, spacing=6))
        self.setLayout(row(self.title, self.count, self.offer, STRETCH, self._filters, margin=(14, 0, 12, 0)))
        self.setFixedHeight(self.offer.sizeHint().height() + 20)
        self._folders: list[tuple[str, int]] | None = None
        lister.query_changed.connect(self._show_query)
        lister.updated.connect(self._show_listing)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape, Qt.Key.Key_Down):
            self.finished.emit()
        else:
            event.ignore()

    def _choose_status(self) -> None:
        value = self.status.currentData()
        self._lister.change(status=Status(value) if value else None)

    def _choose_sort(self) -> None:
        sort, current = Sort(self.sort.currentText()), self._state.selection.current
        if sort is Sort.SIMILAR and current is None:
            self._state.notice.emit("Select an image first, to sort the others by how like it they are.")
            self._show_query()
        else:
            self._lister.change(sort=sort, similar_to=current)

    def _show_query(self) -> None:
        query = self._lister.query
        self._filters.setVisible(query.view not in SELF_ORDERED)
        if self.search.text() != query.text:
            self.search.setText(query.text)
        self.status.setCurrentIndex(max(0, self.status.findData(query.status and query.status.value)))
        self.folder.setCurrentIndex(max(0, self.folder.findData(query.folder)))
        self.sort.setCurrentText(query.sort)

    def _list_sorts(self) -> None:
        """The job's own orders come first."""
        if (first := job_window(self._state.snapshot).sorts) != self._sorts:
            self._sorts = first
            self.sort.clear()
            self.sort.addItems([*first, *(sort for sort in Sort if sort not in (*first, Sort.WORST))])
            self.sort.insertSeparator(len(first))
            self.sort.setCurrentText(self._lister.query.sort)

    def _counted(self) -> str:
        """What the view holds now, as in the sidebar. Answered tiles stay in place, but no longer count."""
        lister, view = self._lister, self._lister.query.view
        if view is ViewName.GROUPS:
            return counted(len(lister.listing.sections), "group")
        if view in SELF_ORDERED:
            return f"{len(lister.listing.ids):,}"
        matches, whole = lister.count_matches(), lister.count(view)
        return str(whole) if matches.number == whole.number else f"{matches.number:,} of {whole}"

    def _show_listing(self) -> None:
        state, lister = self._state, self._lister
        query = lister.query
        info = None if query.class_id is None else state.classes.get(query.class_id)
        title = (
            lister.chosen[0]
            if query.view is ViewName.CHOSEN
            else query.view.heading(state.files, job_window(state.snapshot).noun)
        )
        self.title.setText(info.name if info else title)
        self.count.setText(self._counted() if len(lister.listing.ids) else "")
        self._list_sorts()
        has_second = state.snapshot.second.chosen
        self.search.setPlaceholderText("Phrase or file name" if has_second else "File name")
        self.search.setFixedWidth(180 if has_second else 120)
        self.sort.setEnabled(not lister.by_phrase)
        self.offer.setVisible(lister.stale and not lister.busy)
        folders = [(folder.path.name, folder.id) for folder in state.snapshot.folders if folder.scanned]
        if folders != self._folders:
            self._folders = folders
            self.folder.clear()
            for name, id in [("Any folder", None), *folders]:
                self.folder.addItem(name, id)
            self.folder.setVisible(len(folders) > 1)
            self._show_query()


def _choice(name: str, letters: int) -> QComboBox:
    choice = named(QComboBox(minimumContentsLength=letters), name)
    choice.setToolTip(name)
    choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    choice.view().setMinimumWidth(180)
    return choice
