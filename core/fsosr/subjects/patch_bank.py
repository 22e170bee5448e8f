"""How far each patch of a picture is from the nearest patch of the background.

This is the idea of PatchCore (Roth et al., CVPR 2022) and AnomalyDINO (Damm et al., WACV 2025).
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.methods.linear import principal_axes
from fsosr.subjects.heat import blurred

_AXES = 96
_MOST_PATCHES = 6000
BLUR = 0.7


class PatchBank(NamedTuple):
    """patches: (patches, axes), in the coordinates that `centre` and `axes` give.

    owners: for each patch, a number that names the picture that it is from.
    """

    centre: Floats
    axes: Floats
    patches: Floats
    owners: Ints

    @classmethod
    def of(cls, background: Floats, owners: Ints, others: Floats) -> "PatchBank":
        """From patch maps, (pictures, height, width, dim), and each background picture's number.

        The `others` only help to choose the axes, which must also tell subjects apart.
        """
        patches = background.reshape(-1, background.shape[-1])
        both = np.concatenate([patches, others.reshape(-1, patches.shape[1])])
        both = both[_sample(len(both), 2 * _MOST_PATCHES)].astype(np.float32)
        centre = both.mean(axis=0)
        axes, kept = principal_axes(both - centre, _AXES), _sample(len(patches), _MOST_PATCHES)
        owners = owners.repeat(len(patches) // len(owners))
        return cls(centre, axes, (patches[kept] - centre) @ axes, owners[kept])

    def distances(self, patch_map: Floats, own: int, scene: Collection[int]) -> Floats:
        """The heat of the picture with the number `own`. It is not compared with the owners of its `scene`.

        If they are all that there is, it is compared with the others among them.
        """
        patches, bank = (patch_map.reshape(-1, len(self.centre)) - self.centre) @ self.axes, self.patches
        for left_out in ([own], list(scene)) if scene else ():
            kept = ~np.isin(self.owners, np.array(left_out, self.owners.dtype))
            bank = self.patches[kept] if kept.any() else bank
        closeness = patches @ bank.T
        closeness -= np.einsum("pd,pd->p", bank, bank) / 2
        halved_squares = np.einsum("pd,pd->p", patches, patches) / 2 - closeness.max(axis=1)
        return blurred(np.maximum(halved_squares, 0).reshape(patch_map.shape[:2]), BLUR)


def _sample(count: int, most: int) -> Ints:
    return np.random.default_rng(0).permutation(count)[:most]
