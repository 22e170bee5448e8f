"""What the classes' names say about a folder, as faint examples that real ones soon outweigh.

Each unlabelled image gets a probability of each name, and of none. These are then learnt beside the
labels, with so little weight on any one image that only what its look-alikes agree on remains.
"""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints
from fsosr.methods.auto.geometry import INPUTS, SMOOTHED, second_products
from fsosr.methods.linear import regress
from fsosr.methods.method import UNLABELLED, Names, classes_in
from fsosr.methods.ridge import SoftRows

# Log-odds per unit of cosine, fitted by log loss on real folders, with names of absent classes among them.
_OWN, _AROUND, _BLANK = 20, 62, 60
_AVERAGE = 48
"""Less than the two above together, since some names fit every image a little better than others do."""
_NO_NAME_ODDS = 3
_SMOOTHING_PENALTY = 0.02
_UNNAMED_ODDS, _EXAMPLE_ODDS = -3, 3.5
_EVEN_SCORE = 0.4
"""Below this, the examples speak against their class, so that one with only a name has a fair chance."""
_WORTH = 6
"""How many examples a name is worth that fits many images well."""
_FEW_IMAGES = 1.5
_HALVING_EXAMPLES, _ENOUGH_EXAMPLES = 4, 16


class Hints(NamedTuple):
    """classes: all that have a name or an example. rows: the unlabelled images, as the ridge learns them.

    parts: (unlabelled images, classes), what part of an example of each class an image is worth.
    """

    classes: Ints
    rows: SoftRows
    parts: Floats


def needed_names(names: Names, labels: Ints) -> bool:
    """Whether any of the named classes still has few examples."""
    return bool(((labels[:, None] == names.classes).sum(axis=0) < _ENOUGH_EXAMPLES).any())


def find_hints(weights: Arrays, embedded: Floats, labels: Ints, names: Names, heads: Floats | None) -> Hints:
    """`heads` are what the examples alone give, if there are any."""
    classes, folder = np.union1d(classes_in(labels), names.classes), labels == UNLABELLED
    member, is_named = labels[:, None] == classes, np.isin(classes, names.classes)
    counts = member.sum(axis=0)
    odds = np.full(member.shape, _UNNAMED_ODDS, np.float32)
    odds[:, is_named] = name_odds(weights, embedded, names)
    # A name that does not fit its class's examples has been misunderstood.
    trust = ((_probabilities(odds) * member).sum(axis=0) + 0.5) / (counts + 0.5)
    say = (is_named & (counts < _ENOUGH_EXAMPLES)) * trust / (1 + (counts / _HALVING_EXAMPLES) ** 2)
    if heads is not None:
        odds[:, counts > 0] += _EXAMPLE_ODDS * (embedded[:, INPUTS] @ heads - _EVEN_SCORE)
    probabilities = _probabilities(odds[folder])
    parts = probabilities**2
    parts *= _WORTH * say / (parts.sum(axis=0) + _FEW_IMAGES)
    rows = SoftRows(embedded[folder, INPUTS], probabilities, parts.sum(axis=1))
    return Hints(classes, rows, parts)


def name_odds(weights: Arrays, embedded: Floats, names: Names) -> Floats:
    """(images, names): the log-odds of each name against that of none."""
    cosines = second_products(weights, embedded, np.vstack([names.meanings, names.blank]))
    average = cosines.mean(axis=0)
    own, blank = np.hsplit(cosines - average, [-1])
    places = embedded[:, SMOOTHED] - embedded[:, SMOOTHED].mean(axis=0)
    around = places @ regress(places, own, _SMOOTHING_PENALTY * len(own))
    odds = _OWN * own + _AROUND * around - _BLANK * blank + _AVERAGE * average[:-1]
    return odds - _NO_NAME_ODDS


def _probabilities(odds: Floats) -> Floats:
    """They add up to less than one, by the probability of no class."""
    top = odds.max(axis=1, keepdims=True, initial=0)
    shares = np.exp(odds - top)
    return shares / (shares.sum(axis=1, keepdims=True) + np.exp(-top))
