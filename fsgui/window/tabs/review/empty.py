"""What an empty grid says: always the next thing to do."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from fsgui.window.actions.library import LibraryActions
from fsgui.window.dialogs.names import NamesDialog
from fsgui.window.state.jobs import job_window
from fsgui.window.state.lister import Lister
from fsgui.window.state.query import SELF_ORDERED, ViewName
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, holding, label, row
from fsgui.window.widgets.theme import icon
from fsosr.features.phrases import has_words
from fsosr.jobs import IMAGES
from fsosr.session.operations.library import Library
from fsosr.session.operations.support import Support

NOTHING = {
    ViewName.TO_REVIEW: (
        "check",
        "All reviewed",
        "Every image has a label. Export them, or scan another folder.",
    ),
    ViewName.UNKNOWN: (
        "check",
        "No unknowns",
        "Every image fits a class. Drag the threshold below to be stricter.",
    ),
    ViewName.GROUPS: (
        "groups",
        "No groups",
        "Unknown images that look alike will be offered here as new classes.",
    ),
    ViewName.SPOT_CHECK: (
        "target",
        "Nothing to answer",
        "Draw a sample to measure how often the labels are right.",
    ),
    ViewName.DOUBTFUL: (
        "check",
        "No doubtful labels",
        "None of your confirmed images looks more like another class.",
    ),
    ViewName.DUPLICATES: ("check", "No duplicates", "No two images are near-identical."),
    ViewName.CLASS: (
        "image",
        "No images in this class",
        "Drop examples on it, or drag images to it from another view.",
    ),
}
FILTERED = ("search", "No image matches", "Try another name, or change the filters above.")
NO_PHRASES = (
    "search",
    "No file name matches",
    "To search by what images show, choose the backbone “thorough” under Edit ▸ Method and backbone.",
)
CLOSED = ("check", "No unknowns", "You have said that these are all your classes, so nothing is flagged.")
OUTDATED = ("refresh", "Not up to date", "Press Refresh to look again.")
WORKING = ("search", "Working on it…", "The status bar shows how far it has come.")


class EmptyView(QWidget):
    def __init__(self, state: State, lister: Lister, library: LibraryActions) -> None:
        super().__init__()
        self._state, self._lister = state, lister
        self._symbol, self.title, self._text = QLabel(), label(role="heading"), label(role="muted", wrap=True)
        for part in (self._symbol, self.title, self._text):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._examples = button("Add examples…", library.choose_class_folder, look="primary")
        self._scan = button("Scan a folder…", library.choose_scan)
        self._names = button("Type names…", lambda: NamesDialog(state, self.window()).open())
        buttons = row(STRETCH, self._examples, self._names, self._scan, STRETCH)
        middle = holding(column(STRETCH, self._symbol, self.title, self._text, 8, buttons, STRETCH))
        middle.setFixedWidth(440)
        self.setLayout(row(STRETCH, middle, STRETCH))
        lister.updated.connect(self._follow)
        state.changed.connect(self._follow)
        state.link.tasks_changed.connect(self._follow)

    def _follow(self) -> None:
        if len(self._lister.listing.ids):
            return
        symbol, title, text = self._message()
        job = job_window(self._state.snapshot)
        wants_examples = (title, text) == job.start and job.starts_with_examples
        self._symbol.setPixmap(icon(symbol).pixmap(132 if symbol.startswith("job-") else 48))
        self.title.setText(title)
        self._text.setText(text)
        self._examples.setVisible(wants_examples)
        self._names.setVisible(wants_examples and self._state.snapshot.job == IMAGES.name)
        self._scan.setVisible((title, text) in (job.start, job.scan))

    def _message(self) -> tuple[str, str, str]:
        snapshot, query = self._state.snapshot, self._lister.query
        reading = self._state.calls_of(Library.scan, Support.add, Support.add_folder)
        if query.text and self._lister.busy:
            return WORKING
        if has_words(query.text) and not snapshot.second.chosen:
            return NO_PHRASES
        if query.folder is not None or any(
            (query.text, query.status, query.station, query.camera, query.days)
        ):
            return FILTERED
        if (self._lister.busy and query.view is not ViewName.TO_REVIEW) or (
            reading and query.view is ViewName.TO_REVIEW
        ):
            return WORKING
        if self._lister.stale and query.view in SELF_ORDERED:
            return OUTDATED
        if query.view is not ViewName.CLASS and not self._state.has_scan:
            job = job_window(snapshot)
            return f"job-{snapshot.job}", *(job.scan if snapshot.classes else job.start)
        if snapshot.closed_set and query.view is ViewName.UNKNOWN:
            return CLOSED
        return NOTHING.get(query.view, ("image", "No images here", "Choose another view at the left."))
