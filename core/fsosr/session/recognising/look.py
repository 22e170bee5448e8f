"""Whether a session looks closely at its images or at the whole of each, and why."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Mask
from fsosr.detectors.subject import BackgroundModel
from fsosr.scoring.blank_filter import LEAST_EXAMPLES
from fsosr.session.storage.contents import Contents


class LookChoice(NamedTuple):
    """undecided: only a background model can tell, by what moves or is unlike the background."""

    close: bool
    reason: str
    undecided: bool = False


_WHOLE = "Looking at whole images"
_CLOSE = "Looking closely for a small subject"


def choose_look(contents: Contents, model: BackgroundModel | None) -> LookChoice:
    chosen = contents.look
    if chosen != "auto":
        return LookChoice(chosen == "close", f"{_CLOSE if chosen == 'close' else _WHOLE}, as you chose.")
    if contents.is_mostly_objects:
        return LookChoice(False, "Looking at the objects that have boxes.")
    background = contents.background
    if background is not None and np.count_nonzero(contents.labels() == background) >= LEAST_EXAMPLES:
        name = contents.decisions.classes[background].name
        if model and not model.small and not _is_mostly(contents, contents.grouping.fixed):
            return LookChoice(
                False, f"{_WHOLE}, because they differ from “{name}” in no one place.", undecided=True
            )
        return LookChoice(True, f"{_CLOSE}, because “{name}” is the background class.")
    if contents.job.detects_motion and contents.grouping.has_events:
        if model and model.moves:
            return LookChoice(True, f"{_CLOSE}, because something moves in a fixed view.")
        return LookChoice(False, f"{_WHOLE}, because nothing small moves in the events.", undecided=True)
    if background is not None:
        return LookChoice(False, f"{_WHOLE} until the background class has {LEAST_EXAMPLES} examples.")
    return LookChoice(False, f"{_WHOLE}, because there is no background class.")


def _is_mostly(contents: Contents, items: Mask) -> bool:
    return bool(2 * np.count_nonzero(contents.shown & items) > np.count_nonzero(contents.shown))
