"""Each class's typical examples, and those that count least."""

from dataclasses import dataclass

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.features.cache import CachedFeatures
from fsosr.methods.method import classes_in
from fsosr.progress import OnProgress, Progress
from fsosr.session.explaining.values import Portrait

_LEAST = 4


@dataclass(frozen=True)
class DrawPortraits:
    """A `Job`: a portrait by class id, from PMAL's prototypes and the mask graph's contributions."""

    ids: Ints
    labels: Ints
    features: CachedFeatures
    directions: Floats

    def __call__(self, on_progress: OnProgress) -> dict[int, Portrait]:
        classes = classes_in(self.labels).tolist()
        if not classes:
            return {}
        on_progress(Progress("Finding typical examples"))
        # Imported here because they load torch, which takes seconds that the session must not wait for.
        from fsosr.methods.mask_graph import MaskGraph
        from fsosr.methods.pmal import typical_examples

        typical = typical_examples(self.features.load(), self.labels)
        # The mask graph measures its distances between vectors of this length.
        length = np.float32(self.directions.shape[1] ** 0.5)
        contributions = MaskGraph().contributions(self.directions * length, self.labels)
        portraits = {}
        for class_id in classes:
            rows = np.flatnonzero(self.labels == class_id)
            count = min(_LEAST, len(rows) // 2) if len(classes) > 1 else 0
            least = rows[np.argsort(contributions[rows], kind="stable")[:count]]
            usual = float(np.median(contributions[rows]))
            portraits[class_id] = Portrait(
                self.ids[typical[class_id]], self.ids[least], contributions[least], usual
            )
        return portraits
