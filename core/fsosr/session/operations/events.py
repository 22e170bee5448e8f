"""Events: how a camera's frames are grouped into them, and labelling one through any of its frames."""

from collections.abc import Mapping

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.errors import UserError
from fsosr.results import Status
from fsosr.scenes.events import LONGEST_GAP
from fsosr.session.operations.labelling import Items, Labelling, Names
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.snapshot import CODE, UNDECIDED, Label, Snapshot
from fsosr.wording import counted


class Events(Operations):
    """An answer about a frame goes on to the other frames of its event."""

    @operation(writes=True)
    def set_gap(self, seconds: float) -> None:
        """Set the longest pause within an event. With 0, every frame is an event of its own."""
        if not 0 <= seconds <= LONGEST_GAP:
            raise UserError(f"The gap between events is from 0 to {LONGEST_GAP:,} seconds, not {seconds}.")
        if seconds != self._project.contents.event_gap:
            self._project.decisions.change(
                "set the gap between events", settings={"event_gap": float(seconds)}
            )

    @operation(writes=True, uses_suggestions=True)
    def confirm(self, items: Items, names: Names) -> None:
        """Confirm these frames. The others were not seen, so they are accepted, and not learnt from.

        A frame that the recogniser takes for the background class is accepted as that.
        """
        named = Labelling(self._project).named(items, names)
        title = f"confirm {counted(len(named), 'event')}" + (f" as {names}" if isinstance(names, str) else "")
        self._name(title, named, Status.CONFIRMED)

    @operation(writes=True, uses_suggestions=True)
    def accept(self, items: Items, names: Names) -> int:
        """Keep the suggestions for these events unseen, and return for how many."""
        decided, named = self._project.contents.decided, Labelling(self._project).named(items, names)
        named = {item: name for item, name in named.items() if not decided[item]}
        self._name(f"accept {counted(len(named), 'event')}", named, Status.ACCEPTED)
        return len(named)

    @operation(writes=True, uses_suggestions=True)
    def reject(self, items: Items) -> None:
        self._give("reject", items, Label(Status.REJECTED))

    @operation(writes=True)
    def unlabel(self, items: Items) -> None:
        self._give("unlabel", items, None)

    def _name(self, title: str, named: Mapping[int, str], status: Status) -> None:
        """Calling a subject background is the costly mistake, so that label goes only to emptier frames."""
        project, snapshot = self._project, self._project.presenter.snapshot()
        frames, leaders = self._followers(np.fromiter(named, int))
        rows, leading = np.searchsorted(snapshot.ids, project.contents.grouping.original[[frames, leaders]])
        passed, presence = _passed(snapshot), snapshot.presence
        emptier = passed[rows] | (presence[rows] <= presence[leading]) | project.contents.decided[frames]
        # Having missed the subject in one frame, the recogniser may have missed it in the others.
        trusted = ~(passed[rows] & passed[leading])
        says_empty = {name: project.contents.is_background(name) for name in set(named.values())}
        answers: dict[int, tuple[Status, str | None]] = {}
        for index, (frame, leader) in enumerate(zip(frames.tolist(), leaders.tolist(), strict=True)):
            if (emptier if says_empty[named[leader]] else trusted)[index]:
                name = (
                    project.decisions.classes[snapshot.background].name
                    if passed[rows[index]]
                    else named[leader]
                )
                answers[frame] = Status.ACCEPTED, name
        Labelling(self._project).assign(
            title, answers | {item: (status, name) for item, name in named.items()}
        )

    def _give(self, verb: str, items: Items, label: Label | None) -> None:
        labelling = Labelling(self._project)
        ids = labelling.readable(labelling.ids(items))
        snapshot = self._project.presenter.snapshot()
        frames = np.setdiff1d(self._followers(ids)[0], snapshot.ids[_passed(snapshot)])
        labels = dict.fromkeys([*ids.tolist(), *frames.tolist()], label)
        self._project.decisions.change(
            f"{verb} {counted(len(ids), 'event')}", labels=labelling.with_copies(labels)
        )

    def _followers(self, items: Ints) -> tuple[Ints, Ints]:
        """The other frames that an answer about these goes to, and the one of these that each follows.

        They are the frames without a label and, when an answer is corrected, those that it went to before.
        Those stay as they are if another frame is confirmed as their class: the event shows both.
        """
        grouping, (status, class_id, shown) = self._project.contents.grouping, self._project.contents.answers
        leader_of = np.full(grouping.event.max(initial=0) + 1, -1)
        leader_of[grouping.event[items]] = items
        is_frame = shown & (grouping.original == np.arange(len(shown)))
        is_frame[grouping.original[items]] = False
        frames = np.flatnonzero(is_frame & (leader_of[grouping.event] >= 0))
        leaders = leader_of[grouping.event[frames]]

        follows = status[frames] == UNDECIDED
        follows |= (status[frames] == CODE[Status.REJECTED]) & (status[leaders] == CODE[Status.REJECTED])
        same_class = class_id[frames] == class_id[leaders]
        still_holds = np.isin(leaders, leaders[same_class & (status[frames] == CODE[Status.CONFIRMED])])
        follows |= same_class & (status[frames] == CODE[Status.ACCEPTED]) & ~still_holds
        return frames[follows], leaders[follows]


def _passed(snapshot: Snapshot) -> Mask:
    """The rows that the recogniser takes for background."""
    return snapshot.has(Status.SUGGESTED) & (snapshot.label == snapshot.background)
