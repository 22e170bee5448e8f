"""How much more strangeness to allow in a class of which the folder has few images, or none.

The threshold is set among the folder's images, so it suits the classes that fill the folder. An image of a
rare or absent class has few neighbours, and would be flagged for that alone. Such a class is allowed what
its own examples need to pass.
"""

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.methods.method import UNLABELLED, Trial
from fsosr.methods.scenes import scene_shares

_DEVIATIONS = 1.65
"""Enough for 95% of a class. Its examples helped to shape the space, so it passes about 90% of new images."""
_FEW_TESTED = 3
_RARE = 0.15, 0.4
"""From where to where, in images of the average class, the allowance fades. The examples of a class that is
in the folder come from review, which picks the odd ones, so they would ask for too much."""


def find_allowances(trial: Trial, isolation: Floats, labels: Ints, scenes: Ints, limit: float) -> Floats:
    """(classes,): what to take off the strangeness of an image with this best class, which `limit` flags."""
    classes, folder = trial.classes_for(labels), labels == UNLABELLED
    if not folder.any():
        return np.zeros(len(classes))
    usual, held_out = trial.seen.strangeness[folder], trial.held_out.strangeness
    member = labels[:, None] == classes
    held = member[trial.held_rows] * scene_shares(labels[trial.held_rows], scenes[trial.held_rows])[:, None]
    examples, tested = member.sum(axis=0), held.sum(axis=0)

    # Isolation counts as one more held-out scene, and is all there is in a class that can spare none.
    guess = np.median(usual) + (isolation - isolation[folder].mean()) @ member / np.maximum(examples, 1)
    typical = (held_out @ held + guess) / (tested + 1)
    squares = held * (held_out[:, None] - held_out @ held / np.maximum(tested, 1)) ** 2
    variance = (squares.sum() + _FEW_TESTED * usual.var()) / (np.maximum(tested - 1, 0).sum() + _FEW_TESTED)
    needed = np.maximum(typical + _DEVIATIONS * np.sqrt(variance) - limit, 0) * (examples > 0)

    found = np.bincount(trial.seen.logits[folder].argmax(axis=1), minlength=len(classes))
    return needed * np.interp(found / found.mean(), _RARE, [1, 0])
