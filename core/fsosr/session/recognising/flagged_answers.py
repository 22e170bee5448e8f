"""Noticing that the user's classes seem to be all that there are."""

import numpy as np

from fsosr.arrays import Mask
from fsosr.methods.method import UNLABELLED
from fsosr.session.recognising.state import RecogniserState
from fsosr.session.storage.contents import Contents

_IN_A_ROW = 12
"""If a quarter of the flagged images were novel, the chance of this many known ones in a row would be 3%."""


class FlaggedAnswers:
    """The answers that were given to flagged images since the session was opened."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._was_answered = contents.labels() != UNLABELLED
        self._classes_then: dict[int, list[int]] = {}

    def note(self, state: RecogniserState, judged: Mask, threshold: float) -> None:
        """Take in the answers that have come since `state` gave the verdicts that the user saw."""
        was_answered, self._was_answered = self._was_answered, self._contents.labels() != UNLABELLED
        count = min(len(was_answered), len(judged))
        new = np.flatnonzero(self._was_answered[:count] & ~was_answered[:count] & judged[:count])
        if state.recogniser:
            flagged = new[state.on(new).unknown > threshold].tolist()
            self._classes_then |= dict.fromkeys(flagged, state.recogniser.classes.tolist())

    def are_all_known(self) -> bool:
        """Whether the latest answers, from `_IN_A_ROW` scenes, all named classes that were already known."""
        if not self._classes_then:
            return False
        labels, scenes, known = self._contents.labels(), self._contents.scenes, set()
        for item, classes in reversed(self._classes_then.items()):
            if labels[item] in (UNLABELLED, self._contents.background):
                continue
            if labels[item] not in classes:
                return False
            known.add(scenes[item])
            if len(known) == _IN_A_ROW:
                return True
        return False
