"""What the user should do next, from the first drop to the export. It follows from the session alone."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from fsgui.window.state.jobs import has_pass_line, job_window
from fsgui.window.state.lister import Lister
from fsgui.window.state.query import ViewName, in_view
from fsgui.window.state.state import State
from fsgui.window.wording import counted
from fsosr.arrays import Ints, Mask
from fsosr.results import ANSWERS, Status
from fsosr.scoring.blank_filter import LEAST_EXAMPLES
from fsosr.session.operations.library import Library
from fsosr.session.snapshot import NO_CLASS, Snapshot

FIRST_ANSWERS = 20
"""Until the user has given this many answers, the best next step is to give more."""
_WORTH_GROUPING = 10
_WORTH_ACCEPTING = 50
"""With fewer confident suggestions, the check before a bulk accept is as much work as answering them."""
CONFIDENT = 0.9
_FIRST_FINISHED = 4
_SAMPLE = 200


class Action(StrEnum):
    """The text of the button that leads to a step."""

    ADD_EXAMPLES = "Add examples…"
    SCAN = "Scan a folder…"
    ADD_CARD = "Add a card…"
    SHOW_WHOLE = "Show the pictures"
    SHOW_SAMPLE = "Show a sample"
    REVIEW = "Review"
    SHOW_REOPENED = "Show them"
    NAME_GROUPS = "Show the groups"
    ACCEPT = "Accept in bulk…"
    SHOW_UNFINISHED = "Open the next picture"
    EXPORT = "Export…"


STEP_VIEWS: dict[Action | None, ViewName] = {
    Action.ADD_EXAMPLES: ViewName.TO_REVIEW,
    Action.SCAN: ViewName.TO_REVIEW,
    Action.REVIEW: ViewName.TO_REVIEW,
    Action.NAME_GROUPS: ViewName.GROUPS,
}
"""The steps that are taken in a view. They need no button while it is open."""


class Step(NamedTuple):
    text: str
    action: Action | None = None


def next_step(state: State, lister: Lister) -> Step:
    at_work = _inspecting(state, lister) if has_pass_line(state.snapshot) else _reviewing(state, lister)
    return _setting_up(state) or _counting(state) or at_work or _finishing(state)


def share_done(state: State) -> float | None:
    """The share of the scanned items that no longer need the user, or None before the first scan.

    While the detector proposes boxes, their number comes and goes, so the finished pictures count instead.
    """
    if state.snapshot.finding.is_on and (left := int(unfinished_pictures(state).sum())):
        finished = _finished_count(state)
        return min(finished / min(_FIRST_FINISHED, finished + left), 1)
    scanned = _scanned(state) & ~state.snapshot.has(Status.UNREADABLE)
    return 1 - float(_waiting(state.snapshot)[scanned].mean()) if scanned.any() else None


def unfinished_pictures(state: State) -> Mask:
    """One row for each picture that may still have objects without a box."""
    rows = np.flatnonzero(_scanned(state) & ~state.snapshot.finished & ~state.snapshot.has(Status.UNREADABLE))
    first = np.zeros(len(state.files.ids), bool)
    first[rows[np.unique(state.files.image[rows], return_index=True)[1]]] = True
    return first


def sample_of_frames(state: State) -> Ints:
    """One frame each of some events, drawn at random, since the pass line takes its examples as typical."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(_scanned(state) & _waiting(state.snapshot)))
    _, first = np.unique(state.files.grouping.event[rows], return_index=True)
    return state.snapshot.ids[np.random.default_rng(0).permutation(rows[first])[:_SAMPLE]]


def _setting_up(state: State) -> Step | None:
    snapshot = state.snapshot
    if state.calls_of(Library.scan):
        return Step("The images are being read. You can start with those that are there.")
    if not _scanned(state).any():
        if snapshot.job == "cameras":
            return Step(
                "Add a card, or drop a folder that has a subfolder for each station.", Action.ADD_CARD
            )
        if snapshot.classes or not job_window(snapshot).starts_with_examples:
            return Step("Scan the folder that you want labelled.", Action.SCAN)
        examples = "twenty or more good parts" if snapshot.job == "parts" else "a few examples of each class"
        return Step(f"Add {examples}.", Action.ADD_EXAMPLES)
    if snapshot.look.coming:
        return Step("The close look is searching each picture. The suggestions are rough until it ends.")
    # Stop asking for a background class once the user has given many answers without one.
    if _answers(state) < FIRST_ANSWERS:
        is_shown = snapshot.has(Status.CONFIRMED) & (snapshot.label == snapshot.background)
        lacks_background = np.count_nonzero(is_shown) < LEAST_EXAMPLES
        if snapshot.job == "cameras" and lacks_background:
            text = f"Ctrl-click {LEAST_EXAMPLES} to 20 empty frames, if there are any, and type “empty”."
            return Step(text, Action.SHOW_SAMPLE)
        if snapshot.job == "parts" and lacks_background:
            return Step("Ctrl-click twenty good parts, and type “good”.", Action.SHOW_WHOLE)
    return None


def _counting(state: State) -> Step | None:
    snapshot = state.snapshot
    if not job_window(snapshot).finishes or not unfinished_pictures(state).any():
        return None
    if not state.files.is_object.any():
        return Step(
            "Drag a box around a few objects in one picture, or drop a box file.", Action.SHOW_UNFINISHED
        )
    if not snapshot.finding.is_on:
        return None
    if (finished := _finished_count(state)) < _FIRST_FINISHED:
        text = f"Correct a picture's boxes, then press Space ({finished} of about {_FIRST_FINISHED})."
        return Step(text, Action.SHOW_UNFINISHED)
    return Step(
        "Export the counts with their measured error, or finish more pictures to lower it.", Action.EXPORT
    )


def _inspecting(state: State, lister: Lister) -> Step | None:
    if (flagged := lister.count(ViewName.TO_REVIEW, _waiting(state.snapshot))).number:
        return Step(f"Check {flagged} that did not pass. Type each one's defect, or “good”.", Action.REVIEW)
    return None


def _reviewing(state: State, lister: Lister) -> Step | None:
    snapshot = state.snapshot
    if not in_view(ViewName.TO_REVIEW, snapshot).any():
        return None
    if reopened := int(snapshot.reopened.sum()):
        return Step(
            f"Look again at {counted(reopened)} that you rejected: a newer class may fit.",
            Action.SHOW_REOPENED,
        )
    unknown = lister.count(ViewName.UNKNOWN)
    has_groups = unknown.number >= _WORTH_GROUPING and ViewName.GROUPS in job_window(snapshot).views
    if all(info.id == snapshot.background for info in snapshot.classes) and unknown.number:
        if has_groups:
            return Step(
                "Type a name for each group that looks alike, to make it a class.", Action.NAME_GROUPS
            )
        return Step("Select an amber tile and type what it shows, to make that a class.", Action.REVIEW)
    is_mostly_unknown = 2 * unknown.number > lister.count(ViewName.TO_REVIEW).number
    if _answers(state) < FIRST_ANSWERS and not (has_groups and is_mostly_unknown):
        return Step("Answer a page or two: Enter agrees, and typing a name corrects.", Action.REVIEW)
    if has_groups:
        return Step(f"Look for new classes among the {unknown.number:,} unknown.", Action.NAME_GROUPS)
    if snapshot.suggested_from(CONFIDENT).sum() >= _WORTH_ACCEPTING:
        return Step("Check a sample of the confident suggestions, and accept the rest.", Action.ACCEPT)
    return Step(f"Answer the last {lister.count(ViewName.TO_REVIEW)}.", Action.REVIEW)


def _finishing(state: State) -> Step:
    if job_window(state.snapshot).finishes and (left := int(unfinished_pictures(state).sum())):
        text = f"Check {counted(left, 'picture')} for objects without a box, and finish each with Space."
        return Step(text, Action.SHOW_UNFINISHED)
    if state.exported and _is_unchanged(state.exported[1], state.snapshot):
        return Step(f"Done. The labels were exported to {state.exported[0].name}.")
    if has_pass_line(state.snapshot):
        return Step("Look over the first of the passed parts, then export the batch's report.", Action.EXPORT)
    return Step("Everything has a label. Look at Doubtful labels, under More, and export.", Action.EXPORT)


def _is_unchanged(then: Snapshot, now: Snapshot) -> bool:
    """The name of the last step is not enough to tell, because two steps can have the same name."""
    old, new = (np.where(each.has(Status.SUGGESTED), NO_CLASS, each.label) for each in (then, now))
    return (then.undo, then.fields) == (now.undo, now.fields) and np.array_equal(old, new)


def _waiting(snapshot: Snapshot) -> Mask:
    """The rows that need the user. An inspector need not answer the parts that passed."""
    has_passed = (snapshot.label == snapshot.background) & has_pass_line(snapshot)
    return in_view(ViewName.TO_REVIEW, snapshot) & ~has_passed


def _scanned(state: State) -> Mask:
    return np.isin(state.files.folder, [folder.id for folder in state.snapshot.folders if folder.scanned])


def _finished_count(state: State) -> int:
    return len(np.unique(state.files.image[state.snapshot.finished]))


def _answers(state: State) -> int:
    return int((state.snapshot.has(*ANSWERS) & _scanned(state)).sum())
