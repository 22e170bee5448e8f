"""Which of a folder's unlabelled images may serve as negatives.

ICOR's paper mines a pool that holds no known class. A user's folder is mostly known classes, and the images
that the heads score highest are the last that they should be taught to refuse. So the evidence that an image
is outside every class has to come from elsewhere: from the neighbour graph behind `auto`.
"""

import numpy as np
from scipy import stats

from fsosr.arrays import Floats, Ints, Mask
from fsosr.features import Features
from fsosr.methods.auto import Auto
from fsosr.methods.method import UNLABELLED
from fsosr.progress import OnProgress

_FALSE_DISCOVERIES = 0.25


class FolderGraph:
    """The shape of a folder. It is learnt without labels, so one serves for every choice of labels."""

    def __init__(self, features: Features, labels: Ints, on_progress: OnProgress) -> None:
        self._method = Auto()
        self._weights = self._method.fit(features, labels, on_progress)
        self._embedded = self._method.embed(self._weights, features)

    def outsiders(self, labels: Ints) -> Mask:
        """The unlabelled images that are stranger than the held-out examples, and too many to be chance."""
        method, weights, embedded = self._method, self._weights, self._embedded
        strangeness = method.evidence(
            weights, method.memorise(weights, embedded, labels), embedded
        ).strangeness
        _, held_out = method.held_out(weights, embedded, labels)
        outside = labels == UNLABELLED
        outside[outside] = discoveries(strangeness[outside], held_out.strangeness)
        return outside


def discoveries(strangeness: Floats, of_known: Floats) -> Mask:
    """Conformal p-values under Benjamini and Hochberg's bound on the share of known images among the chosen.

    Any fixed threshold would pick the oddest images of a folder that holds no stranger at all.
    """
    as_strange = len(of_known) - np.searchsorted(np.sort(of_known), strangeness)
    adjusted: Floats = stats.false_discovery_control((1 + as_strange) / (1 + len(of_known)))
    return adjusted <= _FALSE_DISCOVERIES
