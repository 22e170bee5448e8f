"""Giving the selected images a label, from whichever tab they were selected in."""

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from fsgui.window.dialogs.accept import AcceptDialog
from fsgui.window.dialogs.class_picker import ClassPicker
from fsgui.window.dialogs.questions import choose
from fsgui.window.dialogs.resemblance import nearest_class, resemblance
from fsgui.window.state.query import has_status
from fsgui.window.state.state import State
from fsgui.window.wording import counted
from fsosr.arrays import Ints
from fsosr.results import Status

MAX_SEEN = 500
"""More suggestions than this at once were hardly all looked at."""


class LabelActions(QObject):
    labelled = Signal()
    """The selection has been dealt with, and the user will want the next image."""
    vouched = Signal(object)
    """With the ids of the images whose labels are now saved as right."""
    accepted_in_bulk = Signal()

    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent)
        self._state, self._widget = state, parent

    def confirm(self) -> None:
        """Agree with the suggestions. An unknown has none, so the user is asked for its class."""
        ids = self._state.selection.ids
        suggested = self._among(ids, Status.SUGGESTED, Status.ACCEPTED)
        if len(suggested) > MAX_SEEN:
            question = f"Have you looked at all {len(suggested):,} images?"
            detail = "Confirmed images teach the recogniser. Accepted ones are only kept and exported."
            answers = {"Accept them unseen": self.accept, "Confirm them": lambda: self._confirm_and_go(ids)}
            choose(self._widget, question, detail, answers)
        elif len(suggested):
            self._confirm_and_go(ids)
        elif len(self._among(ids, Status.UNKNOWN)):
            self.pick_class()
        else:
            self.labelled.emit()

    def confirm_as_shown(self, ids: Ints, tell: bool = False) -> None:
        """Confirm the labels that are on screen, whatever the engine has come to think meanwhile."""
        state = self._state
        suggested = self._among(ids, Status.SUGGESTED, Status.ACCEPTED)
        names = [state.classes[label].name for label in state.snapshot.label[state.rows(suggested)].tolist()]
        if names:
            state.act("labelling.confirm", suggested, names)
        sentence = f"Confirmed {counted(len(names), 'image')}"
        if unknown := len(self._among(ids, Status.UNKNOWN)):
            state.notice.emit(
                f"{sentence}, and left {counted(unknown, 'unknown')} for you to label or reject."
            )
        elif tell:
            state.notice.emit(f"{sentence}.")

    def vouch(self) -> None:
        """Say that the confirmed labels are right. With none among the selection, confirm it."""
        ids = self._among(self._state.selection.ids, Status.CONFIRMED)
        if not len(ids):
            self.confirm()
            return
        self._state.act("labelling.vouch", ids, done=lambda _: self.vouched.emit(ids))
        self._state.notice.emit(f"Marked {counted(len(ids), 'label')} as right.")
        self.labelled.emit()

    def assign(self, name: str) -> None:
        self._act("confirm", self._readable(), name)

    def assign_nth(self, index: int) -> None:
        if index < len(classes := self._state.snapshot.classes):
            self.assign(classes[index].name)

    def pick_class(self, typed: str = "") -> None:
        state, ids = self._state, self._readable()
        if len(ids):
            nearest, votes = nearest_class(state, ids)
            aside = resemblance(state, nearest, votes, len(ids)) if nearest and len(ids) > 1 else None
            title = f"Label {counted(len(ids), 'image')} as"
            picker = ClassPicker(self._widget, title, state.snapshot.classes, aside=aside)
            picker.picked.connect(lambda name: self._act("confirm", ids, name))
            # A group that fits no class is more often a new one, so Enter alone must not file it away.
            all_unknown = len(self._among(ids, Status.UNKNOWN, Status.REJECTED)) == len(ids) > 1
            picker.pop_up(typed, nearest, preselect=not all_unknown, at_edge=len(ids) > 1)

    def reject(self) -> None:
        self._act("reject", self._readable())

    def accept(self) -> None:
        self._act("accept", self._among(self._state.selection.ids, Status.SUGGESTED))

    def accept_above(self) -> None:
        dialog = AcceptDialog(self._state, self._widget)
        dialog.accepted.connect(lambda: self._accept_above(dialog.least_confidence()))
        dialog.open()

    def unlabel(self) -> None:
        if len(self._state.selection):
            self._state.act("labelling.unlabel", self._state.selection.ids)

    def undo(self) -> None:
        self._travel("undo", "Undone", self._state.snapshot.undo)

    def redo(self) -> None:
        self._travel("redo", "Redone", self._state.snapshot.redo)

    def _travel(self, name: str, verb: str, what: str) -> None:
        # While an action is on its way, the snapshot names the step before it.
        sentence = f"{verb}: {what}." if self._state.saved else f"{verb}."
        self._state.act(name, done=lambda _: self._state.notice.emit(sentence))

    def _accept_above(self, confidence: float) -> None:
        def tell(count: int) -> None:
            self._state.notice.emit(f"Accepted {counted(count, 'suggestion')}.")
            self.accepted_in_bulk.emit()

        self._state.act("labelling.accept_above", confidence, done=tell)

    def _confirm_and_go(self, ids: Ints) -> None:
        self.confirm_as_shown(ids)
        self.labelled.emit()

    def _act(self, name: str, ids: Ints, *args: object) -> None:
        if len(ids):
            self._state.act(f"labelling.{name}", ids, *args)
            self.labelled.emit()

    def _readable(self) -> Ints:
        ids = self._state.selection.ids
        return ids[~np.isin(ids, self._among(ids, Status.UNREADABLE))]

    def _among(self, ids: Ints, *statuses: Status) -> Ints:
        snapshot, rows = self._state.snapshot, self._state.rows(ids)
        return snapshot.ids[rows[has_status(snapshot, *statuses)[rows]]]
