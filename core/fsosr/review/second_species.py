"""Which frames of an event may show another animal than the one in the frame that a person saw.

The recogniser's classes tell little here: it names single frames of one animal in several ways, and may
have no class for the second. So the frames are compared with each other.
"""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask

LEAST_LIKENESS = 0.3
"""From 0 for unrelated images to 1 for equal ones. `benchmarks/second_species.py` tries other values."""
_AS_PLAIN = 0.9
"""A frame counts only if it shows a subject nearly as clearly as the frame that was seen.

Most frames that differ from the rest show just leaves.
"""


def mean_between_events(directions: Floats, events: Ints) -> float:
    """The mean cosine between frames of different events, or 0 if there is only one."""
    cosines = (directions @ directions.T)[events[:, None] != events]
    return float(cosines.mean()) if len(cosines) else 0.0


def stand_apart(directions: Floats, presence: Floats, unrelated: float) -> Mask:
    """The rows are one event's frames, starting with the one that was seen.

    An animal changes little from one frame to the next, even as it turns. So a frame belongs to the first
    if any chain of like frames leads there. `unrelated` is the mean cosine between different events.
    """
    are_alike = directions @ directions.T >= unrelated + LEAST_LIKENESS * (1 - unrelated)
    is_linked = np.arange(len(directions)) == 0
    while (further := are_alike[is_linked].any(axis=0) & ~is_linked).any():
        is_linked |= further
    return ~is_linked & (presence >= _AS_PLAIN * presence[0])
