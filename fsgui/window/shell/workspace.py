"""Lays out the panels of an open session."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget, QWidget

from fsgui.window.actions.boxes import BoxActions
from fsgui.window.actions.classes import ClassActions
from fsgui.window.actions.exchange import ExchangeActions
from fsgui.window.actions.labelling import LabelActions
from fsgui.window.actions.library import LibraryActions
from fsgui.window.dialogs.card import CardDialog
from fsgui.window.dialogs.export import ExportDialog
from fsgui.window.dialogs.recogniser import RecogniserDialog
from fsgui.window.dialogs.stations import StationsDialog
from fsgui.window.panels.folders import FoldersDialog
from fsgui.window.panels.inspector.inspector import Inspector
from fsgui.window.panels.sidebar.sidebar import Sidebar
from fsgui.window.panels.viewer.viewer import Viewer
from fsgui.window.shell.job_bar import JobBar
from fsgui.window.shell.status_bar import StatusBar
from fsgui.window.shell.tabs import LazyTab, RetrainingSuggestion
from fsgui.window.state.jobs import job_window
from fsgui.window.state.lister import Lister
from fsgui.window.state.next_step import Action, sample_of_frames, unfinished_pictures
from fsgui.window.state.preferences import last_query, preferences, remember_query
from fsgui.window.state.query import Sort, ViewName
from fsgui.window.state.state import SelectionView, State
from fsgui.window.tabs.pictures.tab import PicturesTab
from fsgui.window.tabs.review.tab import ReviewTab
from fsgui.window.widgets.basic import button, column, holding, named, row

PLOT_TABS = {
    "Map": "fsgui.window.tabs.map.tab:MapTab",
    "Graph": "fsgui.window.tabs.graph.tab:GraphTab",
    "Training": "fsgui.window.tabs.training.tab:TrainingTab",
}
SURVEY_TAB = "fsgui.window.tabs.survey:SurveyTab"
REPORT_TAB = "fsgui.window.tabs.report:ReportTab"
COMMAND_KEYS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)


class Workspace(QWidget):
    turned = Signal()
    """Another panel has come to the front."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self.export_folder = state.path.parent
        self.lister = Lister(state, self)
        self.labelling = LabelActions(state, self, self._labels_by_event, self.selection_view)
        self.boxes, self.exchange = BoxActions(state, self.labelling), ExchangeActions(state, self)
        self.library = LibraryActions(state, self.exchange, self)
        self.classes = ClassActions(state, self.library, self)
        self.sidebar = Sidebar(state, self.lister, self.labelling, self.library, self.classes)
        self.review = ReviewTab(state, self.lister, self.labelling, self.library)
        self.inspector = Inspector(state, self.lister)
        self.viewer = Viewer(state, self.boxes, self._labels_by_event)
        self.status = StatusBar(state, self.library)

        self.tabs = named(QTabWidget(), "Tabs")
        self.tabs.addTab(self.review, "Review")
        plots = [LazyTab(state, location) for location in PLOT_TABS.values()]
        for title, tab in zip(PLOT_TABS, plots, strict=True):
            self.tabs.addTab(tab, title)
        self.tabs.addTab(LazyTab(state, REPORT_TAB), "Report")
        self.survey_tab = self.tabs.addTab(LazyTab(state, SURVEY_TAB), "Survey")
        self.pictures = PicturesTab(state)
        self.pictures.canvas.removing.connect(lambda ids: self.labelling.announce(ids, None))
        self.pictures_tab = self.tabs.addTab(self.pictures, "Pictures")
        self._has_shown_pictures = self._hid_subjects = False
        scan = button("Scan a folder…", self.library.choose_scan, "folder", look="quiet")
        export = button("Export…", self.export, "export", look="quiet")
        self._corner = holding(row(scan, export, margin=(0, 0, 10, 4), spacing=4))
        self.tabs.setCornerWidget(self._corner)
        self.job_bar = JobBar(state, self.lister, self._steps())
        self._middle = QStackedWidget()
        self._middle.addWidget(self.tabs)
        self._middle.addWidget(self.viewer)
        self._splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        for part in (self.sidebar, self._middle, self.inspector):
            self._splitter.addWidget(part)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([240, 800, 310])
        if isinstance(remembered := preferences().value("panels"), QByteArray):
            self._splitter.restoreState(remembered)
        layout = column(self.job_bar, self._splitter, holding(row(self.status), "status"), spacing=0)
        layout.setStretchFactor(self._splitter, 1)
        self.setLayout(layout)

        self.image_panels: list[QWidget] = [self.review.grid, self.viewer, self.pictures, *plots]
        """Where plain keys, such as Enter and the digits, act on the selected images."""
        for panel in self.image_panels:
            panel.installEventFilter(self)
        self.tabs.currentChanged.connect(lambda: self.tabs.currentWidget().setFocus())
        for signal in (self.tabs.currentChanged, self._middle.currentChanged):
            signal.connect(self.turned)
        self.turned.connect(lambda: self.inspector.show_picture_keys(self.front is self.pictures))
        self.status.recogniser_requested.connect(self.choose_recogniser)
        state.changed.connect(self.library.warn_if_stranded)
        self._suggestion = RetrainingSuggestion(state, self.tabs, list(PLOT_TABS).index("Training") + 1)
        self.labelling.labelled.connect(self._advance)
        self.review.grid.enlarge_requested.connect(self.toggle_viewer)
        heat = self.inspector.heat
        heat.overlay_changed.connect(self.viewer.view.set_overlay)
        heat.switch.toggled.connect(self.viewer.heat.setChecked)
        self.viewer.heat.toggled.connect(heat.switch.setChecked)
        self.viewer.dismissed.connect(self.toggle_viewer)
        self.viewer.stepped.connect(self.review.grid.step)
        self.job_bar.job_known.connect(self.review.guessed_job.show_job)
        self.review.guessed_job.change_requested.connect(self.job_bar.choose_job)
        self.inspector.fields.finished.connect(lambda: (self.front or self).setFocus())
        for signal in (state.changed, self.lister.updated, self.turned):
            signal.connect(self._hide_what_is_idle)
        self.lister.query_changed.connect(self._show_review)
        self.lister.query_changed.connect(self._restore_subjects)
        if query := last_query(state.path):
            self.lister.show(query)
        else:
            self.lister.go_to(ViewName.TO_REVIEW)
        state.changed.connect(self._offer_pictures)
        self._offer_pictures()

    @property
    def front(self) -> QWidget | None:
        """The panel in the middle of the window, or None for a tab that has not been shown yet."""
        panel = self.viewer if self._middle.currentWidget() is self.viewer else self.tabs.currentWidget()
        return panel.content if isinstance(panel, LazyTab) else panel

    def selection_view(self) -> SelectionView | None:
        panel = self.review.grid if self.front is self.review else self.front
        return panel if isinstance(panel, SelectionView) else None

    def show_tab(self, index: int) -> None:
        self._middle.setCurrentWidget(self.tabs)
        self.tabs.setCurrentIndex(index)
        self.tabs.currentWidget().setFocus()

    def toggle_viewer(self) -> None:
        if self.viewer.isVisible():
            self.show_tab(self.tabs.currentIndex())
        elif (current := self.state.selection.current) is not None:
            self.state.selection.set([current])
            self._middle.setCurrentWidget(self.viewer)
            self.viewer.setFocus()

    def toggle_editing(self) -> None:
        if not self.viewer.isVisible():
            self.toggle_viewer()
        self.viewer.boxes.switch.toggle()

    def play_clip(self) -> None:
        if not self.viewer.isVisible():
            self.toggle_viewer()
        self.viewer.player.toggle()

    def confirm(self) -> None:
        (self.review if self.tabs.currentWidget() is self.review else self.labelling).confirm()

    def find_by_name(self) -> None:
        self.show_tab(0)
        self.review.filters.search.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def export(self) -> None:
        ExportDialog(self.state, self, self.export_folder, self.lister.unstacked_ids()).open()

    def show_folders(self) -> None:
        FoldersDialog(self.state, self.library, self).open()

    def show_stations(self) -> None:
        StationsDialog(self.state, self).open()

    def add_card(self) -> None:
        CardDialog(self.state, self).open()

    def choose_recogniser(self) -> None:
        RecogniserDialog(self.state, self).open()

    def remember(self) -> None:
        preferences().setValue("panels", self._splitter.saveState())
        preferences().setValue("tile size", self.review.size_slider.value())
        remember_query(self.state.path, self.lister.query)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Typing a letter over the images starts the search for a class, and Escape selects nothing."""
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if event.key() == Qt.Key.Key_Escape and watched is not self.viewer:
            self.state.selection.clear()
            return True
        is_letter = event.text().isalpha() and not event.modifiers() & COMMAND_KEYS
        if is_letter:
            self.review.groups.start()
            self.labelling.pick_class(event.text())
        return is_letter

    def _steps(self) -> dict[Action, Callable[[], object]]:
        def show_whole() -> None:
            self.lister.go_to(ViewName.ALL)
            self._hide_subjects()

        def show_sample() -> None:
            self.state.show_images.emit("A sample of the frames", sample_of_frames(self.state))
            self._hide_subjects()

        def show_unfinished() -> None:
            self.show_tab(self.pictures_tab)
            self.pictures.open_next()

        def show_reopened() -> None:
            # They come first in this order only.
            self.lister.go_to(ViewName.TO_REVIEW)
            self.lister.change(sort=Sort.USEFUL)

        return {
            Action.ADD_EXAMPLES: self.library.choose_class_folder,
            Action.SCAN: self.library.choose_scan,
            Action.ADD_CARD: self.add_card,
            Action.SHOW_WHOLE: show_whole,
            Action.SHOW_SAMPLE: show_sample,
            Action.REVIEW: lambda: self.lister.go_to(ViewName.TO_REVIEW),
            Action.SHOW_REOPENED: show_reopened,
            Action.NAME_GROUPS: lambda: self.lister.go_to(ViewName.GROUPS),
            Action.ACCEPT: self.labelling.accept_above,
            Action.SHOW_UNFINISHED: show_unfinished,
            Action.EXPORT: self.export,
        }

    def _hide_subjects(self) -> None:
        """Show whole pictures until the user goes back to the review."""
        self.review.field_bar.subjects.setChecked(False)
        self._hid_subjects = True

    def _restore_subjects(self) -> None:
        if self._hid_subjects and self.lister.query.view is ViewName.TO_REVIEW:
            self.review.field_bar.subjects.setChecked(True)
            self._hid_subjects = False

    def _hide_what_is_idle(self) -> None:
        """Before the first scan there is nothing to list, filter, inspect or export, unless the user asks."""
        has_asked = self.front is not self.review or self.lister.query.view is not ViewName.TO_REVIEW
        self.tabs.setTabVisible(self.survey_tab, self.state.is_survey)
        for part in (
            self.sidebar.views,
            self.tabs.tabBar(),
            self._corner,
            self.review.filters,
            self.inspector,
        ):
            part.setVisible(self.state.has_scan or has_asked or len(self.lister.listing.ids) > 0)

    def _offer_pictures(self) -> None:
        """A job that finishes pictures has their tab. It comes forward once, if there is work in it."""
        state, is_offered = self.state, job_window(self.state.snapshot).finishes
        self.tabs.setTabVisible(self.pictures_tab, is_offered)
        is_due = is_offered and not self._has_shown_pictures and unfinished_pictures(state).any()
        if is_due and (state.snapshot.finding.is_on or not state.files.is_object.any()):
            self._has_shown_pictures = True
            if self.front is self.review:
                self.show_tab(self.pictures_tab)

    def _labels_by_event(self) -> bool:
        return self.tabs.currentWidget() is self.review and self.lister.stacked

    def _advance(self) -> None:
        if self.tabs.currentWidget() is self.review and not self.viewer.boxes.editing:
            self.review.advance()

    def _show_review(self) -> None:
        if not self.review.filters.search.hasFocus():
            self.show_tab(0)
