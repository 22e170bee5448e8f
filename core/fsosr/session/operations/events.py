"""Events: how a camera's frames are grouped into them, and labelling one through any of its frames."""

import numpy as np

from fsosr.errors import UserError
from fsosr.labels import Answer, Rank
from fsosr.scenes.events import LONGEST_GAP
from fsosr.session.editing.edit import Edit
from fsosr.session.editing.events import followers, handed_on
from fsosr.session.operations.labelling import REJECTION, Items, Labelling, Names, as_named
from fsosr.session.operations.operation import Operations, operation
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

        A frame that the recogniser takes for the background class is accepted as that. In a survey, one
        that may show a second species stays unlabelled.
        """
        self._answer(
            "confirm", Labelling(self._project).answers(items, names, Rank.ANSWERED), as_named(names)
        )

    @operation(writes=True, uses_suggestions=True)
    def accept(self, items: Items, names: Names) -> int:
        """Keep the suggestions for these events unseen, and return for how many."""
        answers = Labelling(self._project).acceptable(items, names)
        self._answer("accept", answers)
        return len(answers)

    @operation(writes=True, uses_suggestions=True)
    def reject(self, items: Items) -> None:
        """Reject these frames. The others are shown as rejected too, but are not learnt from."""
        self._answer("reject", dict.fromkeys(Labelling(self._project).readable(items).tolist(), REJECTION))

    @operation(writes=True)
    def unlabel(self, items: Items) -> None:
        """Take back the labels of these frames, and of the other frames that had the same label unseen."""
        ids, edit = Labelling(self._project).readable(items), Edit(self._project.contents)
        edit.give(dict.fromkeys(np.append(followers(self._project.contents, ids)[0], ids).tolist()))
        edit.commit(f"unlabel {counted(len(ids), 'event')}")

    def _answer(self, verb: str, answers: dict[int, Answer], ending: str = "") -> None:
        edit = Edit(self._project.contents)
        edit.give(answers)
        edit.offer(handed_on(self._project, answers))
        edit.commit(f"{verb} {counted(len(answers), 'event')}{ending}")
