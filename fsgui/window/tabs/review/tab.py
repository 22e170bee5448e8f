"""Lays out the Review tab, and decides when its order may change."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QSlider, QStackedWidget, QWidget

from fsgui.window.actions.labelling import LabelActions
from fsgui.window.actions.library import LibraryActions
from fsgui.window.state.jobs import has_pass_line
from fsgui.window.state.lister import Lister
from fsgui.window.state.listing import Section
from fsgui.window.state.preferences import preferences
from fsgui.window.state.query import SELF_ORDERED, Sort, ViewName
from fsgui.window.state.state import State
from fsgui.window.tabs.review.canvas import DEFAULT_SIDE
from fsgui.window.tabs.review.empty import EmptyView
from fsgui.window.tabs.review.field_bar import FieldBar
from fsgui.window.tabs.review.filter_bar import FilterBar
from fsgui.window.tabs.review.grid import Grid
from fsgui.window.tabs.review.groups import GroupWalk
from fsgui.window.tabs.review.hints import (
    ClosedSetOffer,
    GuessedJobNotice,
    Guide,
    LanguageModelOffer,
    UnlikeBatchNotice,
)
from fsgui.window.tabs.review.page import Page
from fsgui.window.tabs.review.pass_line import PassLinePanel
from fsgui.window.tabs.review.threshold import ThresholdPanel
from fsgui.window.tabs.review.tiles import TileStyle
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, button, column, holding, row
from fsgui.window.widgets.drops import dropped_paths, take_as_copy
from fsosr.session.operations.library import Library

SMALLEST, LARGEST, SIZE_STEP = 72, 280, 20
SETTLE_MS = 300


class ReviewTab(QWidget):
    def __init__(
        self, state: State, lister: Lister, labelling: LabelActions, library: LibraryActions
    ) -> None:
        super().__init__(acceptDrops=True)
        self.setObjectName("content")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._state, self._lister, self._labelling, self._library = state, lister, labelling, library
        self.filters, self.guide = FilterBar(state, lister), Guide(state, lister, labelling, library)
        self.grid, self.empty = Grid(state), EmptyView(state, lister, library)
        self.groups, self.page = (
            GroupWalk(state, lister, self.grid),
            Page(state, lister, self.grid, labelling),
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self.grid)
        self.threshold, self.pass_line = ThresholdPanel(state, lister), PassLinePanel(state, lister)
        self._histogram = holding(row(self.threshold, self.pass_line, margin=(12, 4, 12, 4)))
        self._tools = self._tool_bar()
        self.field_bar, self.unlike = FieldBar(state, lister), UnlikeBatchNotice(state)
        self.guessed_job, self.language_offer = GuessedJobNotice(state), LanguageModelOffer(state)
        self.closed_offer = ClosedSetOffer(state)
        layout = column(
            self.filters,
            self.field_bar,
            self.guessed_job,
            self.unlike,
            self.language_offer,
            self.closed_offer,
            self.guide,
            self._pages,
            self._tools,
            self._histogram,
            spacing=0,
        )
        layout.setStretchFactor(self._pages, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.grid)

        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._tried_at = -1
        self._settle.timeout.connect(self._refresh_if_unwatched)
        state.link.tasks_changed.connect(self._settle.start)
        self._follows_scan = False
        """Whether the user has selected nothing since the last scan, whose results may still be coming in."""
        state.link.tasks_changed.connect(self._note_scans)
        labelling.accepted_in_bulk.connect(lister.refresh)
        labelling.check_drawn.connect(lambda: lister.go_to(ViewName.SPOT_CHECK))
        lister.reordered.connect(self._show_new_order)
        lister.updated.connect(self._show_listing)
        lister.query_changed.connect(self._word_confirm)
        labelling.vouched.connect(lister.drop_doubts)
        state.selection.changed.connect(self._show_selection)
        self.filters.finished.connect(self.grid.setFocus)
        self.field_bar.finished.connect(self.grid.setFocus)
        self.grid.section_chosen.connect(self._choose_section)
        self.grid.zoomed.connect(self.resize_tiles)
        self._show_selection()

    def confirm(self) -> None:
        if self._lister.query.view is ViewName.DOUBTFUL:
            self._labelling.vouch()
        else:
            self._labelling.confirm()

    def advance(self) -> None:
        """Move on from the images that were just labelled."""
        (self.groups if self.groups.active else self.page).advance()

    def resize_tiles(self, steps: int) -> None:
        self.size_slider.setValue(self.size_slider.value() + steps * SIZE_STEP)

    def showEvent(self, event: QShowEvent) -> None:
        self.grid.keep_to_tiles()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()):
            take_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        take_as_copy(event)
        self._library.drop_on_images(dropped_paths(event.mimeData()))

    def _tool_bar(self) -> QWidget:
        labelling = self._labelling
        self._confirm = button(
            "Confirm", self.confirm, look="primary", tip="Agree with the labels shown (Enter)"
        )
        self._for_selection = [
            self._confirm,
            button("Label as…", labelling.pick_class, tip="Choose a class (a digit, or type its name)"),
            button("None of these", labelling.reject, tip="It fits no class (Delete)"),
        ]
        self._selected = ElidedLabel("muted")
        self.size_slider = QSlider(Qt.Orientation.Horizontal)
        self.size_slider.setMinimum(SMALLEST)
        self.size_slider.setMaximum(LARGEST)
        self.size_slider.setMaximumWidth(70)
        self.size_slider.setAccessibleName("Thumbnail size")
        self.size_slider.setToolTip("Thumbnail size")
        self.size_slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.size_slider.setValue(int(str(preferences().value("tile size", DEFAULT_SIDE))))
        self.grid.set_side(self.size_slider.value())
        self.size_slider.valueChanged.connect(self.grid.set_side)
        page = button("Confirm page", self.page.confirm, tip="Confirm the suggestions in sight (Ctrl+Enter)")
        rest = button(
            "Accept in bulk…", labelling.accept_above, tip="Accept all suggestions above a confidence"
        )
        parts = *self._for_selection, self._selected, STRETCH, self.size_slider, page, rest
        return holding(row(*parts, margin=(12, 6, 12, 6), spacing=6), "tools")

    def _word_confirm(self) -> None:
        self._confirm.setText("Label is right" if self._lister.query.view is ViewName.DOUBTFUL else "Confirm")
        self._confirm.setAccessibleName(self._confirm.text())

    def _show_new_order(self, was_asked_for: bool) -> None:
        listing, selection = self._lister.listing, self._state.selection
        had_tiles = len(self.grid.listing.ids) > 0
        self.grid.set_listing(listing)
        self.grid.scroll_to_top(0)
        if was_asked_for or self.page.is_last_done or not had_tiles:
            self.page.look_again()
        if self.isVisible() and len(selection):
            if self._lister.query.similar_to == selection.current and self.grid.current is not None:
                self.grid.go_to(self.grid.current)
            else:
                selection.clear()

    def _show_listing(self) -> None:
        lister = self._lister
        listed = len(lister.listing.ids) > 0
        self.grid.tile_style = TileStyle(lister.stacked, dated=lister.query.sort is Sort.DATE)
        self.grid.set_listing(lister.listing)
        if self.isVisible():
            self.grid.keep_to_tiles()
        if listed and self._pages.currentWidget() is not self.grid:
            self._pages.setCurrentWidget(self.grid)
            if self.isVisible() and not self.filters.search.hasFocus():
                self.grid.setFocus()
        elif not listed:
            self._pages.setCurrentWidget(self.empty)
        self._tools.setVisible(listed)
        snapshot = self._state.snapshot
        has_classes = any(info.id != snapshot.background for info in snapshot.classes)
        inspects = has_pass_line(snapshot)
        self.threshold.setVisible(not inspects)
        self.pass_line.setVisible(inspects)
        self._histogram.setVisible(
            self._state.has_scan and (has_classes or inspects) and lister.query.view not in SELF_ORDERED
        )
        if lister.stale and not self._settle.isActive():
            self._settle.start()

    def _refresh_if_unwatched(self) -> None:
        """Sort the tiles again without being asked, but only while the user is not working on them."""
        lister = self._lister
        # Once for each revision, so that a call that fails is not made over and over.
        is_due = lister.stale and not lister.busy and self._tried_at != self._state.snapshot.revision
        view = lister.query.view
        # Grouping is a job of its own, which would compete with a scan and be outdated by it at once.
        follows = not self._library.is_scanning() if view is ViewName.GROUPS else view not in SELF_ORDERED
        if is_due and follows and not self._in_use():
            self._tried_at = self._state.snapshot.revision
            lister.refresh(unless=self._in_use)

    def _note_scans(self) -> None:
        if self._state.calls_of(Library.scan):
            self._follows_scan = not len(self._state.selection)

    def _in_use(self) -> bool:
        if self.page.is_last_done and self._state.saved:
            return False
        # A dropped folder leaves the pointer over the grid, which must not keep the scan's results away.
        pointed_at = self._tools.underMouse() or (self.grid.underMouse() and not self._follows_scan)
        at_work = pointed_at or len(self._state.selection) > 0 or self.grid.verticalScrollBar().value() > 0
        return at_work and len(self._lister.listing.ids) > 0

    def _show_selection(self) -> None:
        count = len(self._state.selection)
        self._follows_scan &= not count
        self._selected.setText(f"{count:,} selected" if count else "")
        for each in self._for_selection:
            each.setEnabled(count > 0)

    def _choose_section(self, section: Section) -> None:
        if self._lister.query.view is ViewName.GROUPS:
            self.groups.choose(section)
            self._labelling.pick_class()
        else:
            self._state.selection.set(section.ids)
