"""The current image in place of the tabs, with its event. The labelling keys keep working in it."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QImage, QKeyEvent

from fsgui.window.actions.boxes import BoxActions
from fsgui.window.panels.viewer.boxes import PictureBoxes
from fsgui.window.panels.viewer.clip_player import ClipPlayer
from fsgui.window.panels.viewer.filmstrip import Filmstrip
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, button, column, row, tick
from fsgui.window.widgets.live import LivePanel
from fsgui.window.widgets.marks import MarkLabel
from fsgui.window.widgets.zoom_view import ZOOM_STEP, ToneControls, ZoomView
from fsgui.window.wording import overlay_name
from fsosr.arrays import Ints
from fsosr.session.snapshot import NO_CLASS

Key = Qt.Key


class Viewer(LivePanel):
    stepped = Signal(int)
    dismissed = Signal()

    def __init__(self, state: State, actions: BoxActions, by_event: Callable[[], bool]) -> None:
        """`by_event` says whether the list that it steps through has one image for each event."""
        super().__init__(state)
        self.setAccessibleName("Large view")
        self._actions, self._by_event = actions, by_event
        self.view, self.strip, self.tones = ZoomView(state), Filmstrip(state), ToneControls()
        self.boxes = PictureBoxes(state, actions, self.view)
        self.player = ClipPlayer()
        self.player.frame_changed.connect(self._show_frame)
        self.boxes.switch.toggled.connect(self.refresh_if_visible)
        self.tones.changed.connect(self.view.set_tones)
        self._name, self._keys = ElidedLabel("muted", Qt.TextElideMode.ElideMiddle), ElidedLabel("muted")
        close = button("", self.dismissed.emit, "cross", look="quiet", tip="Close (Space)")
        self.heat = tick("", "Show which parts of the picture decided the label")
        self._remove = button("Remove box", actions.remove, tip="Remove the selected box (Ctrl+Delete)")
        heading = row(MarkLabel(state), STRETCH, self._name, self._remove, self.heat, close)
        tools = row(self._keys, STRETCH, self.boxes.switch, self.tones)
        layout = column(heading, self.view, self.player, self.strip, tools, margin=12)
        layout.setStretchFactor(self.view, 1)
        self.setLayout(layout)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def refresh(self) -> None:
        image = self.state.selection.current
        at = self.state.row(image)
        self.view.show_image(image)
        # Boxes belong to the clearest frame, so that one stays while they are edited.
        plays = at is not None and self.state.files.is_clip[at] and not self.boxes.editing
        self.player.show_clip(self.state.present_path(image) if plays else None)
        self.strip.show_event(at)
        self.boxes.show_current()
        self._name.setText("" if at is None else self.state.files.relative[at])
        snapshot = self.state.snapshot
        is_removable = at is not None and (self.state.files.is_object[at] or snapshot.box_corrected[at])
        self._remove.setVisible(self.boxes.editing and bool(is_removable))
        self.heat.setText(overlay_name(snapshot))
        self.heat.setVisible(at is not None and bool(snapshot.best[at] != NO_CLASS))
        self._keys.setText("  ·  ".join(self._hints()))

    def highlighted(self) -> Ints:
        selection = self.state.selection
        return selection.ids[selection.ids == selection.current]

    def reveal_selection(self) -> None:
        """The current image is always in sight."""

    def hideEvent(self, event: QHideEvent) -> None:
        self.view.show_image(None)
        self.player.show_clip(None)
        self.boxes.switch.setChecked(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps_clip = self.player.isVisible() and event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        match event.key():
            case Key.Key_Left | Key.Key_Right if steps_clip:
                self.player.step(1 if event.key() == Key.Key_Right else -1)
            case Key.Key_Up | Key.Key_Down if self.strip.frames:
                self.strip.step(1 if event.key() == Key.Key_Down else -1)
            case Key.Key_Up | Key.Key_Down if self.boxes.items[1:]:
                self.boxes.step(1 if event.key() == Key.Key_Down else -1)
            case Key.Key_Left | Key.Key_Up:
                self.stepped.emit(-1)
            case Key.Key_Right | Key.Key_Down:
                self.stepped.emit(1)
            case Key.Key_Plus | Key.Key_Equal:
                self.view.zoom_by(ZOOM_STEP)
            case Key.Key_Minus:
                self.view.zoom_by(1 / ZOOM_STEP)
            case Key.Key_Escape:
                self.dismissed.emit()
            case _:
                event.ignore()

    def _show_frame(self, frame: QImage) -> None:
        self.view.show_frame(frame)
        self.boxes.editor.setVisible(frame.isNull())

    def _hints(self) -> list[str]:
        if self.player.isVisible():
            return ["Ctrl+P plays", "Shift+← → steps"]
        if not self.boxes.editing:
            across = "← → events" if self.strip.frames and self._by_event() else "← → move"
            within = "↑ ↓ objects" if self.boxes.items[1:] else "wheel zooms"
            return [across, "↑ ↓ frames" if self.strip.frames else within]
        if self._actions.draws_subject(self.state.whole_image(self.state.selection.current)):
            return ["Drag to say where the subject is", "Ctrl+K makes it an object, to add more"]
        return ["Shift draws over a box", "Ctrl+Delete removes one"]
