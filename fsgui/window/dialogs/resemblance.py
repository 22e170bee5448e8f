"""The class that some images are most like, with examples by which the user can judge that."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QWidget

from fsgui.window.state.query import evenly
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import column, holding, label
from fsgui.window.widgets.tiles import Pictured, Tiles
from fsosr.arrays import Ints
from fsosr.results import Status
from fsosr.session.snapshot import NO_CLASS, ClassInfo

_EXAMPLES = 5


def nearest_class(state: State, ids: Ints) -> tuple[ClassInfo | None, int]:
    """The class that is nearest to the most of these images, and to how many."""
    best = state.snapshot.best[state.rows(ids)]
    votes = np.bincount(best[best != NO_CLASS])
    return (state.classes[int(votes.argmax())], int(votes.max())) if len(votes) else (None, 0)


class ClassExamples(Tiles):
    """A few of a class's confirmed images, only to look at."""

    def __init__(self, state: State, columns: int, count: int) -> None:
        super().__init__(state, columns)
        self._count = count

    def show_class(self, info: ClassInfo | None, besides: Sequence[int] = ()) -> None:
        snapshot = self._state.snapshot
        members = snapshot.has(Status.CONFIRMED) & (snapshot.label == (info.id if info else NO_CLASS))
        examples = np.setdiff1d(snapshot.ids[members], np.asarray(besides, int), assume_unique=True)
        self.show_images([Pictured(image) for image in evenly(examples, self._count).tolist()])


def resemblance(state: State, info: ClassInfo, votes: int, count: int) -> QWidget:
    tiles = ClassExamples(state, _EXAMPLES, _EXAMPLES)
    tiles.show_class(info)
    share = "All" if votes == count else f"{votes:,} of {count:,}"
    sentence = f"{share} {'is' if votes == 1 else 'are'} nearest to {info.name}:"
    return holding(column(label(sentence, "muted", wrap=True), tiles, spacing=6))
