"""Giving the selected images a label.

An action applies only to the images that are highlighted in front of the user, and it says so whenever it
replaces one of the user's answers.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from fsgui.window.dialogs.accept import AcceptDialog
from fsgui.window.dialogs.class_picker import ClassPicker, nearest_class, resemblance
from fsgui.window.dialogs.dialog import choose
from fsgui.window.state.jobs import noun_for
from fsgui.window.state.link import EngineTask
from fsgui.window.state.query import shows_nearest
from fsgui.window.state.state import SelectionView, State
from fsgui.window.wording import counted
from fsosr.arrays import Ints
from fsosr.results import Status
from fsosr.session.operations.events import Events
from fsosr.session.operations.history import History
from fsosr.session.operations.labelling import Labelling
from fsosr.session.operations.operation import Call
from fsosr.session.operations.spot_check import SpotCheck
from fsosr.session.operations.words import Words

MAX_SEEN = 500
"""Before confirming more suggestions than this at once, the user is asked whether they saw them all."""
OUT_OF_SIGHT = "Nothing was changed, because the selection was out of sight. Here it is."
_MOST_NAMED = 3


class LabelActions(QObject):
    labelled = Signal()
    """The selection has been dealt with, and the user will want the next image."""
    vouched = Signal(object)
    """With the ids of the images whose labels are now saved as right."""
    accepted_in_bulk = Signal()
    check_drawn = Signal()
    """There is a sample to answer before a bulk accept."""

    def __init__(
        self,
        state: State,
        parent: QWidget,
        by_event: Callable[[], bool],
        view: Callable[[], SelectionView | None],
    ) -> None:
        """`by_event` says whether each selected image stands for its event. `view` is the panel in front."""
        super().__init__(parent)
        self._state, self._widget, self._by_event, self._view = state, parent, by_event, view
        self._pending: dict[EngineTask, dict[int, str | None]] = {}
        """The answers on their way to the engine, which the tiles do not show yet.

        Each is a class's name, "" for a rejection, or None for a label that is being removed.
        """

    def chosen(self) -> Ints:
        """The images that an action applies to. A selection that is out of sight is shown instead."""
        view, selected = self._view(), self._state.selection.ids
        if view is None:
            return selected[:0]
        if not len(ids := view.highlighted()) and len(selected):
            view.reveal_selection()
            self._state.notice.emit(OUT_OF_SIGHT)
        return ids

    def confirm(self, nearest: bool = False) -> None:
        """Agree with the suggestions. An unknown has none, so the user is asked for its class.

        A weak suggestion is taken only if it is selected alone.
        nearest: every amber tile that names a class gets that class.
        """
        if not len(ids := self.chosen()):
            return
        agreed = ids if nearest or len(ids) == 1 else self._without_weak(ids)
        shown, names = self._as_shown(agreed, Status.SUGGESTED, Status.ACCEPTED, nearest=nearest)
        if len(shown) > MAX_SEEN:
            question = f"Have you looked at all {self._counted(shown)}?"
            detail = "Confirmed images teach the recogniser. Accepted ones are only kept and exported."
            # The answers hold the labels as they are now, which a scan may change while the dialog is open.
            answers: dict[str, Callable[[], object]] = {
                "Accept them unseen": partial(self._send, shown, self._calls.accept(shown, names)),
                "Confirm them": partial(self._confirm_and_move_on, ids, shown, names),
            }
            choose(self._widget, question, detail, answers)
        elif len(shown):
            self._confirm_and_move_on(ids, shown, names)
        elif len(self.undecided(ids)):
            self.pick_class()
        else:
            self.labelled.emit()

    def confirm_as_shown(self, ids: Ints) -> str:
        """Confirm the plain labels on screen, whatever the engine thinks by now. Returns what to tell."""
        return self._confirm(ids, *self._as_shown(self._without_weak(ids), Status.SUGGESTED, Status.ACCEPTED))

    def undecided(self, ids: Ints) -> Ints:
        """Those of the images that are amber, and that the user has not just answered."""
        snapshot, rows = self._state.snapshot, self._state.rows(ids)
        return self.unanswered(snapshot.ids[rows[snapshot.is_amber[rows]]])

    def unanswered(self, ids: Ints) -> Ints:
        """Leave out the images whose answer is being saved. Their tiles still show the old suggestion."""
        if not self._pending:
            return ids
        return ids[~np.isin(ids, [image for answers in self._pending.values() for image in answers])]

    def vouch(self) -> None:
        """Say that the confirmed labels are right. With none among the selection, confirm it."""
        if not len(chosen := self.chosen()):
            return
        if not len(ids := self._among(chosen, Status.CONFIRMED)):
            self.confirm()
            return
        self._state.send(Labelling.vouch(ids), done=lambda _: self.vouched.emit(ids))
        self._state.notice.emit(f"Marked {counted(len(ids), 'label')} as right.")
        self.labelled.emit()

    def assign(self, name: str) -> None:
        self._assign(self._readable(), name)

    def assign_nth(self, index: int) -> None:
        if index < len(classes := self._state.snapshot.classes):
            self.assign(classes[index].name)

    def pick_class(self, typed: str = "") -> None:
        state, ids = self._state, self._readable()
        if len(ids):
            nearest, votes = nearest_class(state, ids)
            aside = resemblance(state, nearest, votes, len(ids)) if nearest and len(ids) > 1 else None
            title = f"Label {self._counted(ids)} as"
            picker = ClassPicker(self._widget, title, state.snapshot.classes, aside=aside)
            picker.picked.connect(lambda name: self._assign(ids, name))
            # A group that fits no class is more often a new one, so Enter alone must not file it away.
            all_unknown = len(self._among(ids, Status.UNKNOWN, Status.REJECTED)) == len(ids) > 1
            picker.pop_up(typed, nearest, preselect=not all_unknown, at_edge=len(ids) > 1)
            if all_unknown and state.snapshot.second.chosen:
                state.send(Words.names_for(ids), picker.offer)

    def reject(self) -> None:
        ids = self._readable()
        self._answer(ids, "", self._calls.reject(ids))

    def accept(self) -> None:
        ids, names = self._as_shown(self.chosen(), Status.SUGGESTED)
        self._send(ids, self._calls.accept(ids, names))

    def accept_above(self) -> None:
        dialog = AcceptDialog(self._state, self._widget)
        dialog.accept_chosen.connect(self._accept_in_bulk)
        dialog.check_chosen.connect(self._check_above)
        dialog.open()

    def accept_checked(self) -> None:
        self._state.send(SpotCheck.accept(), self._tell_accepted)

    def unlabel(self) -> None:
        if len(ids := self.chosen()):
            self.announce(ids, None)
            self._await(self._state.send(self._calls.unlabel(ids)), dict.fromkeys(ids.tolist()))

    def undo(self) -> None:
        if self._pending:
            self._pending.popitem()
        self._undo_or_redo(History.undo(), "Undone", self._state.snapshot.undo)

    def redo(self) -> None:
        self._undo_or_redo(History.redo(), "Redone", self._state.snapshot.redo)

    def announce(self, ids: Ints, new: str | None) -> None:
        """Tell the user which of their answers the label `new` is about to replace."""
        state, answered = self._state, self._among(ids, Status.CONFIRMED, Status.REJECTED)
        names = {info.id: info.name for info in state.snapshot.classes}
        labels = state.snapshot.label[state.rows(answered)].tolist()
        before: dict[int, str | None] = {
            image: names.get(label, "") for image, label in zip(answered.tolist(), labels, strict=True)
        }
        for answers in self._pending.values():
            before |= answers
        replaced = Counter(old for image in ids.tolist() if (old := before.get(image)) not in (None, new))
        if replaced:
            olds = [_quoted(old) for old, _ in replaced.most_common(_MOST_NAMED)]
            what = f"{counted(replaced.total(), 'answer')} of yours ({', '.join(olds)}"
            what += " and others)" if len(replaced) > _MOST_NAMED else ")"
            change = f"Removed {what}" if new is None else f"Replaced {what} with {_quoted(new)}"
            state.notice.emit(f"{change}. Undo takes this back.")

    @property
    def _calls(self) -> type[Events] | type[Labelling]:
        return Events if self._by_event() else Labelling

    def _counted(self, ids: Ints) -> str:
        """As in "3 parts", or "3 events" if each label goes to a whole event."""
        state = self._state
        noun = noun_for(state.snapshot, state.files.is_object[state.rows(ids)])
        return counted(len(ids), "event" if self._by_event() else noun)

    def _undo_or_redo(self, call: Call[bool], verb: str, what: str) -> None:
        # While an action is on its way, the snapshot names the step before it.
        sentence = f"{verb}: {what}." if self._state.saved else f"{verb}."
        self._state.send(call, done=lambda _: self._state.notice.emit(sentence))

    def _check_above(self, confidence: float) -> None:
        self._state.send(SpotCheck.draw_above(confidence), lambda _: self.check_drawn.emit())

    def _accept_in_bulk(self, ids: Ints) -> None:
        self._state.send(Labelling.accept(*self._as_shown(ids, Status.SUGGESTED)), self._tell_accepted)

    def _tell_accepted(self, count: int) -> None:
        self._state.notice.emit(f"Accepted {counted(count, 'suggestion')}.")
        self.accepted_in_bulk.emit()

    def _assign(self, ids: Ints, name: str) -> None:
        self._answer(ids, name, self._calls.confirm(ids, name))

    def _answer(self, ids: Ints, name: str, call: Call[None]) -> None:
        def give() -> None:
            self.announce(ids, name)
            if task := self._send(ids, call):
                self._await(task, dict.fromkeys(ids.tolist(), name))

        if len(ids) > MAX_SEEN:
            question = f"Label all {self._counted(ids)} as {_quoted(name)}?"
            detail = "The recogniser learns from every one of them, as if you had looked at each."
            choose(self._widget, question, detail, {"Label them": give})
        else:
            give()

    def _await(self, task: EngineTask, answers: dict[int, str | None]) -> None:
        self._pending[task] = answers
        task.ended.connect(lambda: self._pending.pop(task, None))

    def _send(self, ids: Ints, call: Call[Any]) -> EngineTask | None:
        """Send a call on these images, if there are any, and move on."""
        if not len(ids):
            return None
        task = self._state.send(call)
        self.labelled.emit()
        return task

    def _confirm_and_move_on(self, chosen: Ints, shown: Ints, names: list[str]) -> None:
        sentence = self._confirm(chosen, shown, names)
        if len(self._among(shown, Status.REJECTED)) or len(self.undecided(chosen)):
            self._state.notice.emit(sentence)
        self.labelled.emit()

    def _confirm(self, chosen: Ints, shown: Ints, names: list[str]) -> str:
        """Give the `shown` among the `chosen` images their names. The sentence says what is left."""
        state, reopened = self._state, len(self._among(shown, Status.REJECTED))
        if names:
            task = state.send(self._calls.confirm(shown, names))
            self._await(task, dict(zip(shown.tolist(), names, strict=True)))
        sentence = f"Confirmed {self._counted(shown)}"
        if reopened:
            sentence += f", in place of {counted(reopened, 'answer')} of yours ({_quoted('')})"
        if amber := len(self.undecided(chosen)):
            sentence += f", and left {counted(amber, 'amber tile')} for you to answer"
        return f"{sentence}."

    def _as_shown(self, ids: Ints, *statuses: Status, nearest: bool = False) -> tuple[Ints, list[str]]:
        """Those of the images that show one of these statuses, and the classes that they show."""
        state, snapshot = self._state, self._state.snapshot
        is_near, rows = shows_nearest(snapshot) & nearest, state.rows(ids)
        ids = self.unanswered(snapshot.ids[rows[(snapshot.has(*statuses) | is_near)[rows]]])
        rows = state.rows(ids)
        labels = np.where(is_near[rows], snapshot.best[rows], snapshot.label[rows])
        return ids, [state.classes[label].name for label in labels.tolist()]

    def _without_weak(self, ids: Ints) -> Ints:
        snapshot, rows = self._state.snapshot, self._state.rows(ids)
        return snapshot.ids[rows[~snapshot.is_weak[rows]]]

    def _readable(self) -> Ints:
        ids = self.chosen()
        return ids[~np.isin(ids, self._among(ids, Status.UNREADABLE))]

    def _among(self, ids: Ints, *statuses: Status) -> Ints:
        snapshot, rows = self._state.snapshot, self._state.rows(ids)
        return snapshot.ids[rows[snapshot.has(*statuses)[rows]]]


def _quoted(name: str | None) -> str:
    return f"“{name or 'None of these'}”"
