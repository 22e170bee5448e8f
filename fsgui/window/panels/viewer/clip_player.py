"""Plays and steps through a clip in the large view. Its frames are decoded off the window's thread."""

import threading
from bisect import bisect
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QSlider, QWidget

from fsgui.window.background import in_background
from fsgui.window.state.pictures import as_qt
from fsgui.window.widgets.basic import button, label, named, row
from fsgui.window.widgets.theme import icon

if TYPE_CHECKING:
    from fsosr.images.clip import Playback

_TICK_MS = 10


class _Clip:
    """A `Playback` that any thread may use or close."""

    def __init__(self, path: Path) -> None:
        self.seconds: list[float] = []
        self.clearest = 0
        self._path, self._lock, self._is_closed = path, threading.Lock(), False
        self._playback: Playback | None = None

    def open(self) -> None:
        from fsosr.images.clip import Playback

        with self._lock:
            if not self._is_closed:
                self._playback = Playback(self._path)
                self.seconds, self.clearest = self._playback.seconds, self._playback.clearest

    def frame(self, number: int) -> QImage:
        with self._lock:
            picture = self._playback and self._playback.frame(number)
        return as_qt(picture) if picture else QImage()

    def close(self) -> None:
        with self._lock:
            if self._playback:
                self._playback.close()
            self._playback, self._is_closed = None, True


class ClipPlayer(QWidget):
    """It rests on the clip's clearest frame. A slow computer skips frames, so that time keeps its pace."""

    frame_changed = Signal(QImage)
    """With a null image for the clearest frame, which is the picture that labels and boxes belong to."""

    def __init__(self) -> None:
        super().__init__(visible=False)
        self.shown: int | None = None
        """The number of the frame on screen, once the clip is open."""
        self._path: Path | None = None
        self._clip: _Clip | None = None
        self._is_decoding, self._began = False, 0.0
        self.play = button("", self.toggle, "play", look="quiet", tip="Play or pause (Ctrl+P)")
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Frame of the clip")
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.valueChanged.connect(self._decode)
        self.slider.actionTriggered.connect(self._pause)
        self.time = label(role="muted")
        self._clock = QTimer(self, interval=_TICK_MS)
        self._clock.timeout.connect(self._keep_time)
        self.setLayout(row(self.play, self.slider, self.time))

    @property
    def playing(self) -> bool:
        return self._clock.isActive()

    def show_clip(self, path: Path | None) -> None:
        if path == self._path:
            return
        self._pause()
        if self._clip:
            in_background(self, self._clip.close, bool, bool)
        clip = self._clip = _Clip(path) if path else None
        self._path, self.shown, self._is_decoding = path, None, False
        self.frame_changed.emit(QImage())
        self.slider.setEnabled(False)
        self.time.setText("")
        self.setVisible(clip is not None)
        if clip:
            in_background(self, clip.open, lambda _: self._start(clip), lambda error: self._fail(clip, error))

    def toggle(self) -> None:
        """Play or pause. If it rests on the clearest frame, it plays from the start."""
        if self.playing:
            self._pause()
        elif self._clip:
            self.play.setIcon(icon("pause"))
            self._clock.start()
            self._set_clock()

    def step(self, by: int) -> None:
        self._pause()
        self.slider.setValue(self.slider.value() + by)

    def _pause(self) -> None:
        self._clock.stop()
        self.play.setIcon(icon("play"))

    def _start(self, clip: _Clip) -> None:
        if clip is self._clip:
            with QSignalBlocker(self.slider):
                self.slider.setRange(0, len(clip.seconds) - 1)
                self.slider.setValue(clip.clearest)
            self.slider.setEnabled(True)
            self._take(clip, clip.clearest, QImage())
            self._set_clock()

    def _set_clock(self) -> None:
        if self._clip and self.shown is not None:
            at = self.slider.value()
            rewinds = at in (self._clip.clearest, self.slider.maximum())
            self._began = monotonic() - (0 if rewinds else self._clip.seconds[at])

    def _keep_time(self) -> None:
        if self._clip and self.shown is not None:
            elapsed = monotonic() - self._began
            if elapsed > self._clip.seconds[-1] and self.shown == self.slider.maximum():
                self._pause()
                self.slider.setValue(self._clip.clearest)
            else:
                self.slider.setValue(bisect(self._clip.seconds, elapsed) - 1)

    def _decode(self) -> None:
        """One frame at a time, and always the one that is wanted by then."""
        clip, number = self._clip, self.slider.value()
        if clip and self.shown not in (None, number) and not self._is_decoding:
            self._is_decoding = True
            in_background(
                self,
                lambda: clip.frame(number),
                lambda frame: self._take(clip, number, frame),
                lambda error: self._fail(clip, error),
            )

    def _take(self, clip: _Clip, number: int, frame: QImage) -> None:
        if clip is self._clip:
            self.shown, self._is_decoding = number, False
            self.time.setText(f"{clip.seconds[number]:04.1f} of {clip.seconds[-1]:.1f} s")
            self.frame_changed.emit(QImage() if number == clip.clearest and not self.playing else frame)
            self._decode()

    def _fail(self, clip: _Clip, error: str) -> None:
        if clip is self._clip:
            self._pause()
            self._is_decoding = False
            self.time.setText(error)
