"""How an image's status looks and reads. Each status has a shape and a word, so colour is never needed."""

import math
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import ElidedLabel, column
from fsgui.window.widgets.painting import fill_rounded
from fsgui.window.widgets.theme import ink_on, theme, tinted
from fsgui.window.wording import percent
from fsosr.labels import Rank
from fsosr.results import FROM_NAME, Status
from fsosr.session.snapshot import STATUSES, WAITING

SIDE = 22


class Mark(NamedTuple):
    name: str
    """The class, or what stands in its place."""
    detail: str
    """The status in words."""
    colour: str
    symbol: str
    filled: bool
    confidence: str = ""
    status: Status | None = None
    nearest: str = ""
    """The name of an amber image's nearest class, unless that is the background."""
    is_weak: bool = False

    @property
    def is_amber(self) -> bool:
        """Whether it waits for the user, with no suggestion or only a weak one."""
        return self.status is Status.UNKNOWN or bool(self.nearest) or self.is_weak

    @property
    def caption(self) -> str:
        """For a tile, whose symbol and colour already say that it is unknown."""
        return f"near {self.nearest}" if self.nearest else self.name + "?" * self.is_weak


def mark_of(state: State, row: int) -> Mark:
    snapshot, colours = state.snapshot, theme().colours
    if snapshot.status[row] == WAITING:
        return Mark("Waiting", "Waiting to be read again", colours.muted, "pause", False)
    status = STATUSES[snapshot.status[row]]
    if status is Status.UNREADABLE:
        return Mark("Unreadable", "It cannot be labelled", colours.danger, "warning", False, status=status)
    source = snapshot.source_names[snapshot.source[row]]
    if snapshot.reopened[row]:
        name = state.classes[int(snapshot.best[row])].name
        detail = f"You said so before {name} was a class"
        return Mark("None of these", detail, colours.unknown, "cross", True, "", status, name)
    if status is Status.REJECTED:
        detail = f"Rejected in {source}" if source else "You said that it fits no class"
        if snapshot.rank[row] != Rank.ANSWERED:
            detail = _how_unseen(state, row)
        return Mark("None of these", detail, colours.muted, "cross", True, "", status)
    if status is Status.UNKNOWN:
        nearest = state.classes.get(int(snapshot.best[row]))
        name = nearest.name if nearest else ""
        detail = f"Nearest: {name}" if name else "There are no examples yet"
        if nearest and nearest.id == snapshot.background:
            # “near empty” would misdescribe an animal of a kind that has no class yet.
            name, detail = "", f"{'Probably not' if snapshot.unknown[row] > 0.5 else 'Not safely'} {name}"
        return Mark("Unknown", detail, colours.unknown, "question", True, status=status, nearest=name)
    info = state.classes[int(snapshot.label[row])]
    if status is Status.CONFIRMED:
        detail = f"From {source}" if source else "Confirmed by you"
        return Mark(info.name, detail, info.colour, "check", True, status=status)
    if status is Status.ACCEPTED:
        return Mark(info.name, _how_unseen(state, row), info.colour, "checks", False, status=status)
    confidence = float(snapshot.confidence[row])
    sure = "" if math.isnan(confidence) else percent(confidence)
    by_name = info.id in snapshot.by_name
    is_weak = bool(snapshot.is_weak[row])
    how = FROM_NAME.capitalize() if by_name else "Only a guess" if is_weak else "Suggested"
    detail, colour = how + (f", {sure} likely" if sure else ""), colours.unknown if is_weak else info.colour
    return Mark(info.name, detail, colour, "tag" * by_name, False, sure, status, is_weak=is_weak)


def _how_unseen(state: State, row: int) -> str:
    """Where a label that nobody has checked came from."""
    snapshot, grouping = state.snapshot, state.files.grouping
    source = snapshot.source_names[snapshot.source[row]]
    if snapshot.rank[row] == Rank.GUESSED:
        return f"A program's guess, from {source}" if source else "Another program's guess"
    if grouping.sizes[row] > 1 and (snapshot.rank[grouping.frames(row)] == Rank.ANSWERED).any():
        return "Handed on from its event, unseen"
    return f"Accepted unseen in {source}" if source else "Accepted unseen"


def describe(state: State, row: int) -> list[str]:
    """The image in a few lines, for tooltips and screen readers."""
    mark = mark_of(state, row)
    trouble = "The file is missing or has changed" if state.snapshot.missing[row] else state.files.note[row]
    return [mark.name, mark.detail, trouble, state.files.relative[row]]


def draw_clip_mark(painter: QPainter, picture: QRect) -> None:
    """The sign for playing, in the picture's top right corner."""
    badge = QRect(picture.right() - 19, picture.top() + 2, 18, 18)
    fill_rounded(painter, QRectF(badge), QColor(0, 0, 0, 165), 4)
    tinted("play", "white").paint(painter, badge.adjusted(2, 2, -2, -2))


def draw_mark(painter: QPainter, box: QRect, mark: Mark) -> None:
    """A disc with a symbol for what is settled or flagged, and a ring for a mere suggestion."""
    if mark.filled:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(mark.colour))
        painter.drawEllipse(box)
        tinted(mark.symbol, ink_on(mark.colour)).paint(painter, box.adjusted(2, 2, -2, -2))
    elif mark.symbol:
        tinted(mark.symbol, mark.colour).paint(painter, box)
    else:
        painter.setPen(QPen(QColor(mark.colour), 2.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(QRectF(box).adjusted(2.5, 2.5, -2.5, -2.5))


def draw_badge(painter: QPainter, box: QRect, mark: Mark) -> None:
    """The mark on a disc of the background colour, so that it can be read on top of a picture."""
    fill_rounded(painter, QRectF(box).adjusted(-1, -1, 1, 1), theme().colours.base, box.width())
    draw_mark(painter, box, mark)


class MarkLabel(QWidget):
    """The current image's class and status, in two lines."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.name, self.detail = ElidedLabel("heading"), ElidedLabel("muted")
        self.setLayout(column(self.name, self.detail, margin=(SIDE + 10, 0, 0, 0), spacing=0))
        state.changed.connect(self._follow)
        state.selection.changed.connect(self._follow)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (row := self._state.row(self._state.selection.current)) is not None:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                draw_mark(
                    painter, QRect(0, (self.height() - SIDE) // 2, SIDE, SIDE), mark_of(self._state, row)
                )

    def _follow(self) -> None:
        if (row := self._state.row(self._state.selection.current)) is not None:
            mark = mark_of(self._state, row)
            self.name.setText(mark.name)
            self.detail.setText(mark.detail)
            self.update()
