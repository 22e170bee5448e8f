"""Which of an event's other frames an answer about one frame is handed on to."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.labels import Answer, Rank, Status
from fsosr.session.snapshot import Snapshot

if TYPE_CHECKING:
    from fsosr.session.storage.contents import Contents


def followers(contents: "Contents", items: Ints) -> tuple[Ints, Ints]:
    """The other frames that follow an answer about these, and the one of these that each follows.

    They are the frames without a label and, when an answer is corrected, those that had its old label
    unseen. Those stay as they are if a person gave another frame that label too: the event shows both.
    """
    grouping, answers, decided = contents.grouping, contents.answers, contents.decided
    leader_of = np.full(grouping.event.max(initial=0) + 1, -1)
    leader_of[grouping.event[items]] = items
    is_frame = answers.shown & (grouping.original == np.arange(len(decided)))
    is_frame[grouping.original[items]] = False
    frames = np.flatnonzero(is_frame & (leader_of[grouping.event] >= 0))
    leaders = leader_of[grouping.event[frames]]

    is_alike = decided[frames] & decided[leaders] & (answers.class_id[frames] == answers.class_id[leaders])
    was_seen = answers.rank[frames] == Rank.ANSWERED
    still_holds = np.isin(leaders, leaders[is_alike & was_seen])
    follows = ~decided[frames] | (is_alike & ~was_seen & ~still_holds)
    return frames[follows], leaders[follows]


def handed_on(contents: "Contents", snapshot: Snapshot, answers: Mapping[int, Answer]) -> dict[int, Answer]:
    """The labels that the followers of these answers are offered.

    A frame that the recogniser takes for background gets that class. Calling a subject background is the
    costly mistake, so that label goes only to frames that look emptier than the one that was seen.
    """
    items = np.fromiter(answers, np.int64, len(answers))
    frames, leaders = followers(contents, items[contents.shown[items]])
    rows, leading = np.searchsorted(snapshot.ids, contents.grouping.original[[frames, leaders]])
    passed, presence = _passed(snapshot), snapshot.presence
    emptier = passed[rows] | (presence[rows] <= presence[leading]) | contents.decided[frames]
    # Having missed the subject in one frame, the recogniser may have missed it in the others.
    trusted = ~(passed[rows] & passed[leading])
    says_empty = {answer: contents.is_background(answer.label) for answer in set(answers.values())}
    background = contents.decisions.class_names.get(snapshot.background, "")

    offers = {}
    for index, (frame, leader) in enumerate(zip(frames.tolist(), leaders.tolist(), strict=True)):
        answer, is_passed = answers[leader], passed[rows[index]]
        if (emptier if says_empty[answer] else trusted)[index] and (answer.label or not is_passed):
            offers[frame] = Answer(Rank.ACCEPTED, background if is_passed else answer.label)
    return offers


def _passed(snapshot: Snapshot) -> Mask:
    """The rows that the recogniser takes for background."""
    return snapshot.has(Status.SUGGESTED) & (snapshot.label == snapshot.background)
