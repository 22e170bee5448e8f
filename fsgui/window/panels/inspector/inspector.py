"""The right panel: the current image, or else the chosen class, or else how to work."""

import numpy as np
from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from fsgui.window.panels.inspector.class_portrait import ClassPortrait
from fsgui.window.panels.inspector.fields import FieldsPanel, PicturePanel
from fsgui.window.panels.inspector.heat import HeatPanel
from fsgui.window.panels.inspector.same_place import SamePlacePanel
from fsgui.window.panels.inspector.why import EdgesPanel, WhyPanel
from fsgui.window.state.lister import Lister
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, column, holding, label, table
from fsgui.window.widgets.marks import MarkLabel
from fsgui.window.widgets.picture_view import PictureView
from fsgui.window.wording import tooltip

PREVIEW_SHARE = 0.36
FIRST_KEYS = {
    "Arrows": "move; Shift selects",
    "Enter": "confirms the suggestion",
    ".": "takes the nearest class",
    "1 … 0": "label as a class",
    "A … Z": "find or create a class",
    "Delete": "none of these",
    "Space": "shows it large",
    "Shift+Space": "compares it",
    "F1": "all the shortcuts",
}
PICTURE_KEYS = {
    "Drag": "draws or moves a box",
    "Click": "adds a box, or selects one",
    "Delete": "removes the box",
    "1 … 0": "label it as a class",
    "A … Z": "find or create a class",
    "Space": "finishes the picture",
    "← →": "other pictures",
    "Esc": "all pictures",
}


class Inspector(QScrollArea):
    def __init__(self, state: State, lister: Lister) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Inspector")
        self.setMinimumWidth(270)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._state, self._lister = state, lister
        self.preview = PictureView(state, "Preview")
        self.name, self.place = (ElidedLabel(role, Qt.TextElideMode.ElideMiddle) for role in ("", "muted"))
        self.facts, self.trouble = label(role="muted", wrap=True), label(role="problem", wrap=True)
        self.why, self.heat = WhyPanel(state), HeatPanel(state)
        self.heat.overlay_changed.connect(self.preview.set_overlay)
        file = column(label("FILE", "section"), self.name, self.place, self.facts, spacing=3)
        self.mark, self.picture, self.fields = MarkLabel(state), PicturePanel(state), FieldsPanel(state)
        self.same_place, self.edges = SamePlacePanel(state), EdgesPanel(state, self.why.compare)
        about = self.preview, self.mark, self.trouble, self.picture, self.heat
        parts = *about, self.same_place, self.why, self.fields, self.edges, file
        self._column = column(*parts, spacing=10)
        self._image = holding(self._column)
        self._class_name, self._portrait = ElidedLabel("heading"), ClassPortrait(state)
        self._class = holding(column(self._class_name, self._portrait))
        self._first_keys, self._picture_keys = _keys("an image", FIRST_KEYS), _keys("a box", PICTURE_KEYS)
        self._help = holding(column(self._first_keys, self._picture_keys))
        self.show_picture_keys(False)
        self.setWidget(holding(column(self._image, self._class, self._help, STRETCH, margin=14), "scrolled"))
        for signal in (state.changed, state.selection.changed, lister.query_changed):
            signal.connect(self._follow)
        self._follow()

    def show_picture_keys(self, shown: bool) -> None:
        """Some keys mean something else in the Pictures tab."""
        self._first_keys.setVisible(not shown)
        self._picture_keys.setVisible(shown)

    def edit_fields(self) -> None:
        self.ensureWidgetVisible(self.fields)
        self.fields.begin()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.preview.setFixedHeight(min(self.width() - 28, round(self.height() * PREVIEW_SHARE)))
        super().resizeEvent(event)

    def _follow(self) -> None:
        state, class_id = self._state, self._lister.query.class_id
        row = state.row(state.selection.current)
        info = state.classes.get(class_id) if row is None and class_id is not None else None
        self.preview.show_image(state.selection.current)
        # In a survey the fields are filled in for many events, so they must be in sight.
        above = self.picture if state.is_survey else self.why
        if self._column.indexOf(self.fields) != self._column.indexOf(above) + 1:
            self._column.removeWidget(self.fields)
            self._column.insertWidget(self._column.indexOf(above) + 1, self.fields)
        if row is not None:
            self._describe(row)
        elif info:
            self._class_name.setText(info.name)
            self._portrait.show_class(info.id)
        shown = self._image if row is not None else self._class if info else self._help
        for page in sorted((self._image, self._class, self._help), key=lambda page: page is shown):
            page.setVisible(page is shown)

    def _describe(self, row: int) -> None:
        snapshot, files, path = self._state.snapshot, self._state.files, self._state.image_path(row)
        self.preview.region, self.preview.subject = self._state.region(row), self._state.subject_box(row)
        self.preview.update()
        self.name.setText(path.name)
        self.place.setText(str(path.parent))
        self.place.setToolTip(tooltip(str(path)))
        facts = [f"{files.width[row]:,} × {files.height[row]:,} px"] if files.width[row] else []
        if box := self._state.box(int(files.ids[row])):
            left, top, right, bottom = box.box(files.width[row], files.height[row])
            facts = [f"{right - left:,.0f} × {bottom - top:,.0f} px in {facts[0]}"]
        facts.append(
            QLocale().formattedDataSize(int(files.size[row]), 1, QLocale.DataSizeFormat.DataSizeSIFormat)
        )
        taken = "" if np.isnat(files.taken[row]) else f"\nTaken {files.taken[row].item():%Y-%m-%d %H:%M:%S}"
        event, frames = files.grouping.event_name(row), files.grouping.sizes[row]
        event = f"\nEvent {event}, frame {files.grouping.place[row] + 1} of {frames}" if frames > 1 else ""
        self.facts.setText("  ·  ".join(facts) + taken + event)
        gone = "The file is gone, or holds another picture. If it has moved, use File ▸ Relink."
        self.trouble.setText(gone if snapshot.missing[row] else files.note[row])
        self.trouble.setVisible(bool(self.trouble.text()))


def _keys(thing: str, meanings: dict[str, str]) -> QWidget:
    keys = table()
    for line, (key, meaning) in enumerate(meanings.items()):
        keys.addWidget(label(key, "key"), line, 0, Qt.AlignmentFlag.AlignRight)
        keys.addWidget(label(meaning, "muted"), line, 1)
    about = label(f"Select {thing} to see it here, with the reasons for its label.", "muted", wrap=True)
    return holding(column(label("Nothing selected", "heading"), about, 10, keys))
