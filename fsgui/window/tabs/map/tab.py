"""The Map tab: the map, its controls, and the work that keeps it up to date."""

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QStackedLayout

from fsgui.window.state.state import State
from fsgui.window.tabs.map.marks import COLOURINGS
from fsgui.window.tabs.map.view import MapView
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, button, column, holding, label, named, row
from fsgui.window.widgets.live import LivePanel, Placeholder, Question
from fsgui.window.widgets.plot_saving import save_button
from fsgui.window.wording import counted
from fsosr.arrays import Ints
from fsosr.results import Status
from fsosr.session.explaining.values import GRAPH_SPACES, SPACES, MapLayout
from fsosr.session.operations.explanations import Explanations

_REST_MS = 3000
"""Between two drawings, so that an open map does not take a whole core from a scan."""
_HINTS = {
    True: "Draw around images to select them · right-drag moves · zoom in for pictures",
    False: "Drag to move · scroll zooms · click selects",
}


class MapTab(LivePanel):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._layout: MapLayout | None = None
        self._subject: tuple[str, ...] = ()
        self._afresh = False
        self._reframe = True
        self._first_drawn = 0
        self._resting = QTimer(self, singleShot=True, interval=_REST_MS)
        self._resting.timeout.connect(self.refresh_if_visible)
        self._fetch = Question(self, self._take)
        self._draw = Question(self, self._take_drawn, "Drawing the map")

        self.view = MapView(state)
        self.placeholder = Placeholder(self._retry)
        self._draw.advanced.connect(self._show_progress)
        self._pages = QStackedLayout()
        for page in (self.placeholder, self.view):
            self._pages.addWidget(page)

        self.space = named(QComboBox(), "Features")
        for index, (name, meaning) in enumerate(SPACES.items()):
            self.space.addItem(name.capitalize(), name)
            self.space.setItemData(index, meaning, Qt.ItemDataRole.ToolTipRole)
        self.colouring = named(QComboBox(), "Colour by")
        for name, title in COLOURINGS.items():
            self.colouring.addItem(title, name)
        for choice in (self.space, self.colouring):
            choice.currentIndexChanged.connect(self.refresh)
            choice.activated.connect(lambda: self.view.setFocus())
        self.setFocusProxy(self.view)
        self.lasso = button("Lasso", self.refresh, tip="On: dragging selects. Off: dragging moves the map")
        self.lasso.setCheckable(True)
        self.lasso.setChecked(True)
        self.redraw = button("", self._redraw, "refresh", tip="Draw the map again from scratch")
        show_all = button("", self.view.show_all, "fit", tip="Show the whole map")
        self.save = save_button(state, self.view, "map")
        self._tools = holding(row(self.lasso, show_all, self.redraw, self.save, spacing=6))

        self.status = ElidedLabel("muted")
        self.label_button = button(
            "Label…", self._offer_labels, look="primary", tip="Label the selected images"
        )
        self.review_button = button("Show in Review", self._show_in_review)
        footer = holding(
            row(self.status, STRETCH, self.review_button, self.label_button, margin=(12, 0, 12, 6))
        )
        footer.setFixedHeight(self.label_button.sizeHint().height() + 8)
        choices = (label("Features", "muted"), self.space, 4, label("Colour", "muted"), self.colouring)
        self.setLayout(
            column(row(*choices, STRETCH, self._tools, margin=(12, 8, 12, 4)), self._pages, footer, spacing=0)
        )

    def refresh(self) -> None:
        snapshot, space = self.state.snapshot, self.space.currentData()
        subject = (space, snapshot.backbone, snapshot.answering if space == "recogniser" else "")
        if subject != self._subject:
            self._subject, self._layout, self._afresh, self._reframe = subject, None, False, True
            self._forget()
        blocked = space in GRAPH_SPACES and not snapshot.classes
        if not blocked:
            self._ask(space, (snapshot.files_revision, snapshot.behind))

        drawn = self._layout is not None and len(self._layout.ids) > 0
        self._pages.setCurrentWidget(self.view if drawn else self.placeholder)
        self._tools.setEnabled(drawn)
        if self._layout and drawn:
            self._show_map(self._layout)
        elif blocked:
            self.placeholder.say(
                "These features need examples", "Add a class, and the mask graph will learn from it."
            )
        elif self._layout and not self._layout.absent:
            self.placeholder.say(
                "No images to map yet", "Scan a folder, and similar images will gather here."
            )
        else:
            self._show_progress()
        self._show_status(drawn)

    def highlighted(self) -> Ints:
        ids = self.state.selection.ids
        return ids[np.isin(ids, self.view.ids) & self.view.isVisible() & self.view.shows_any(ids)]

    def reveal_selection(self) -> None:
        self.view.show_all()

    def _ask(self, space: str, version: object) -> None:
        """Show the kept map at once, and draw only what it lacks."""
        if self._draw.task or self._resting.isActive():
            return
        self._fetch.ask(Explanations.kept_map(space), version=version)
        # Work that the user cancelled must not start again with the next scanned image.
        stopped = self._draw.cancelled or self._draw.error
        if self._layout and (self._afresh or self._layout.absent) and not stopped:
            self._draw.ask(Explanations.map(space, self._afresh), version=(version, self._layout.absent))

    def _take(self, layout: MapLayout) -> None:
        self._layout = layout

    def _take_drawn(self, layout: MapLayout) -> None:
        self._reframe |= self._afresh
        self._layout, self._afresh = layout, False
        self._resting.start()

    def _redraw(self) -> None:
        self._afresh = True
        self._retry()

    def _retry(self) -> None:
        self._forget()
        self.refresh()

    def _forget(self) -> None:
        self._fetch.forget()
        self._draw.forget()
        self._resting.stop()

    def _show_map(self, layout: MapLayout) -> None:
        self.view.lassoing = self.lasso.isChecked()
        self.view.setCursor(
            Qt.CursorShape.CrossCursor if self.view.lassoing else Qt.CursorShape.OpenHandCursor
        )
        self.view.show_layout(layout, self.colouring.currentData())
        if self._reframe or (not self.view.moved and not self.view.shows_all()):
            self.view.show_all()
        if self._reframe:
            self._reframe, self._first_drawn = False, len(layout.ids)

    def _show_progress(self) -> None:
        self.placeholder.follow(self._fetch if self._fetch.error else self._draw, "map")

    def _show_status(self, drawn: bool) -> None:
        selected = len(self.state.selection) if drawn else 0
        absent = self._layout.absent if self._layout else 0
        if not drawn:
            text = ""
        elif self._draw.error:
            text = self._draw.error
        elif selected:
            text = f"{counted(selected, 'image')} selected{self._confirmed_note()}"
        elif self._draw.task:
            text = "Drawing the map again…" if self._afresh else f"Adding {counted(absent, 'new image')}…"
        elif absent and self._draw.cancelled:
            text = f"The map lacks {counted(absent, 'image')}; draw it again to add them."
        elif len(self.view.ids) > 2 * self._first_drawn:
            text = "Most of these images joined the map later. Draw it again for a clearer picture."
        else:
            text = f"{counted(len(self.view.ids), 'image')} · {_HINTS[self.view.lassoing]}"
        self.status.setText(text)
        self.label_button.setVisible(selected > 0)
        self.review_button.setVisible(selected > 0)

    def _confirmed_note(self) -> str:
        """A lasso easily takes in a few examples, and a new label would replace theirs."""
        rows = self.state.rows(self.state.selection.ids)
        confirmed = np.count_nonzero(self.state.snapshot.has(Status.CONFIRMED)[rows])
        return f", {confirmed:,} already confirmed" if confirmed else ""

    def _offer_labels(self) -> None:
        self.state.label_menu_requested.emit(
            self.label_button.mapToGlobal(self.label_button.rect().bottomLeft())
        )

    def _show_in_review(self) -> None:
        self.state.show_images.emit("Selected on the map", self.state.selection.ids)
