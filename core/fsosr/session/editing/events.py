"""Which of an event's other frames an answer about one frame is handed on to."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from fsosr.arrays import Floats, Ints, Mask, unit
from fsosr.labels import Answer, Rank, Status
from fsosr.review.second_species import mean_between_events, stand_apart
from fsosr.scenes.partitions import members
from fsosr.session.snapshot import Snapshot

if TYPE_CHECKING:
    from fsosr.session.project import Project
    from fsosr.session.storage.contents import Contents

_SAMPLE = 64
"""This many frames tell how alike a session's events are."""


def followers(contents: "Contents", items: Ints) -> tuple[Ints, Ints]:
    """The other frames that take over an answer about these items, and the item that each takes it from.

    Every frame without a label follows. When an answer is corrected, so do the frames that had the old label
    unseen, unless a person has also confirmed that label on another frame. The event then shows both classes.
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


def handed_on(project: "Project", answers: Mapping[int, Answer]) -> dict[int, Answer]:
    """The labels that the followers of these answers are offered.

    A frame that the recogniser takes for background gets that class. Calling a subject background is the
    costly mistake, so that label goes only to frames that look emptier than the one that was seen.
    In a survey, a frame that may show a second species gets no label, and so comes up for review.
    """
    contents, snapshot = project.contents, project.presenter.snapshot()
    items = np.fromiter(answers, np.int64, len(answers))
    frames, leaders = followers(contents, items[contents.shown[items]])
    rows, leading = np.searchsorted(snapshot.ids, contents.grouping.original[[frames, leaders]])
    passed, presence = _passed(snapshot), snapshot.presence
    emptier = passed[rows] | (presence[rows] <= presence[leading]) | contents.decided[frames]
    # Having missed the subject in one frame, the recogniser may have missed it in the others.
    trusted = ~(passed[rows] & passed[leading])
    if contents.job.has_stations:
        is_open = ~passed[rows] & ~contents.decided[frames]
        trusted &= ~(is_open & _may_show_another(project, frames, leaders, presence[rows], presence[leading]))
    says_empty = {answer: contents.is_background(answer.label) for answer in set(answers.values())}
    background = contents.decisions.class_names.get(snapshot.background, "")

    offers = {}
    for index, (frame, leader) in enumerate(zip(frames.tolist(), leaders.tolist(), strict=True)):
        answer, is_passed = answers[leader], passed[rows[index]]
        if (emptier if says_empty[answer] else trusted)[index] and (answer.label or not is_passed):
            offers[frame] = Answer(Rank.ACCEPTED, background if is_passed else answer.label)
    return offers


def _may_show_another(
    project: "Project", frames: Ints, leaders: Ints, presence: Floats, leaders_presence: Floats
) -> Mask:
    """Which frames may show another species than the frame that was answered.

    It compares the backbone's own features, because those are good even in a session with few images.
    """
    is_apart, features = np.zeros(len(frames), bool), project.features
    if not len(frames) or not project.recognition.state.model.space.of_crops:
        return is_apart
    request = project.recognition.needs.request()
    is_cached = features.cached(request) & project.contents.shown

    def directions(items: Ints) -> Floats:
        return unit(features.of(items, request).load().class_token.astype(np.float32))

    compared, sample = np.flatnonzero(is_cached[frames] & is_cached[leaders]), np.flatnonzero(is_cached)
    if len(compared):
        sample = sample[:: len(sample) // _SAMPLE + 1]
        unrelated = mean_between_events(directions(sample), project.contents.grouping.event[sample])
        for rows in (compared[each] for each in members(leaders[compared])):
            event = directions(np.append(leaders[rows[0]], frames[rows]))
            is_apart[rows] = stand_apart(
                event, np.append(leaders_presence[rows[0]], presence[rows]), unrelated
            )[1:]
    return is_apart


def _passed(snapshot: Snapshot) -> Mask:
    """The rows that the recogniser takes for background."""
    return snapshot.has(Status.SUGGESTED) & (snapshot.label == snapshot.background)
