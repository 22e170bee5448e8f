"""The class that some images are most like, with examples by which the user can judge that."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from fsgui.window.state.query import evenly, has_status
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


def resemblance(state: State, info: ClassInfo, votes: int, count: int) -> QWidget:
    snapshot = state.snapshot
    examples = snapshot.ids[has_status(snapshot, Status.CONFIRMED) & (snapshot.label == info.id)]
    tiles = Tiles(state, columns=_EXAMPLES)
    tiles.show_images([Pictured(image) for image in evenly(examples, _EXAMPLES).tolist()])
    # A click on one would select it in place of the images that are being labelled.
    tiles.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    for tile in tiles.tiles:
        tile.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    share = "All" if votes == count else f"{votes:,} of {count:,}"
    sentence = f"{share} {'is' if votes == 1 else 'are'} nearest to {info.name}:"
    return holding(column(label(sentence, "muted", wrap=True), tiles, spacing=6))
