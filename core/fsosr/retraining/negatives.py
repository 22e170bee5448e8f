"""Which of a folder's unlabelled images may serve as negatives.

ICOR's paper mines a pool that holds no known class. A user's folder is mostly known classes, and the images
that the heads score highest are the last that they should be taught to refuse. So the evidence that an image
is outside every class has to come from elsewhere: from the neighbour graph behind `auto`.
"""

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.features import Features
from fsosr.methods.auto import Auto
from fsosr.methods.method import UNLABELLED
from fsosr.methods.recogniser import Recogniser
from fsosr.progress import OnProgress

SURE, LIKELY = 0.8, 0.6
"""Unknown scores above a half: a known image among the negatives costs more than a missed novel image."""


def beside_examples(labels: Ints, scenes: Ints) -> Mask:
    """The images that share a scene with an example. They most likely show its class."""
    return np.isin(scenes, scenes[labels >= 0])


class FolderGraph:
    """The shape of a folder. It is learnt without labels, so one serves for every choice of labels."""

    def __init__(self, features: Features, on_progress: OnProgress) -> None:
        self._method = Auto()
        self._weights = self._method.fit(features, np.full(len(features), UNLABELLED), on_progress)
        self._embedded = self._method.embed(self._weights, features)

    def outsiders(self, labels: Ints, scenes: Ints, above: float = SURE) -> Mask:
        """The unlabelled images that very likely lie outside every class."""
        recogniser = Recogniser.learn(self._method, self._weights, self._embedded, labels, scenes)
        is_unrelated = (labels == UNLABELLED) & ~beside_examples(labels, scenes)
        return (recogniser.judge(self._embedded).unknown > above) & is_unrelated
