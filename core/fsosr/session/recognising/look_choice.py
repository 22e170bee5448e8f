"""Whether a session looks closely at its images or at the whole of each, and why."""

from typing import NamedTuple

import numpy as np

from fsosr.session.storage.contents import Contents
from fsosr.subjects.finder import Finder
from fsosr.subjects.scale import LEAST_EXAMPLES


class Choice(NamedTuple):
    """undecided: only a finder can tell, by whether anything moves in the events."""

    close: bool
    reason: str
    undecided: bool = False


_WHOLE = "Looking at whole images"
_CLOSE = "Looking closely for a small subject"


def choose_look(contents: Contents, finder: Finder | None) -> Choice:
    chosen = contents.look
    if chosen != "auto":
        return Choice(chosen == "close", f"{_CLOSE if chosen == 'close' else _WHOLE}, as you chose.")
    if contents.is_mostly_objects:
        return Choice(False, "Looking at the objects that have boxes.")
    background = contents.background
    if background is not None and np.count_nonzero(contents.labels() == background) >= LEAST_EXAMPLES:
        name = contents.decisions.classes[background].name
        return Choice(True, f"{_CLOSE}, because “{name}” is the background class.")
    if _is_mostly_bursts(contents):
        if finder and finder.moves:
            return Choice(True, f"{_CLOSE}, because something moves in a fixed view.")
        return Choice(False, f"{_WHOLE}, because nothing small moves in the events.", undecided=True)
    if background is not None:
        return Choice(False, f"{_WHOLE} until the background class has {LEAST_EXAMPLES} examples.")
    return Choice(False, f"{_WHOLE}, because there is no background class and no fixed camera's bursts.")


def _is_mostly_bursts(contents: Contents) -> bool:
    grouping, shown = contents.grouping, contents.shown
    return bool(2 * np.count_nonzero(shown & grouping.fixed & (grouping.sizes > 1)) > np.count_nonzero(shown))
