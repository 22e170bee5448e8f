"""What tuning adds to a backbone: the low-rank updates of its branches, and which images each never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from xxhash import xxh3_64_hexdigest

from fsosr.arrays import Floats, Ints
from fsosr.features.backbones import PRESETS, Backbone
from fsosr.features.features import Features

BRANCHES, BLOCKS, RANK = 4, 8, 8
UPDATE_ROWS = [RANK] * 6 + [1]
"""A branch's update of one block: the two halves of three low-rank products, and a shift of the query."""
UNSEEN = -1
"""The fold of an image that no branch was tuned on."""


def can_tune(backbone: Backbone) -> bool:
    return any(backbone.model == preset.model for preset in PRESETS.values())


def update_shape(dim: int) -> tuple[int, ...]:
    return BLOCKS, BRANCHES, sum(UPDATE_ROWS), dim


@dataclass(frozen=True)
class Tuning:
    """`updates` has the `update_shape`. `folds` has the digest of each file in a scene that it was tuned on,
    with the number of the one branch that never saw that scene.
    """

    updates: Floats = field(compare=False, repr=False)
    folds: Mapping[str, int] = field(compare=False, repr=False)
    name: str = field(init=False)

    def __post_init__(self) -> None:
        contents = self.updates.tobytes() + repr(sorted(self.folds.items())).encode()
        object.__setattr__(self, "name", xxh3_64_hexdigest(contents))

    def merge(self, features: Features, digests: Sequence[str]) -> Features:
        """From a token for each branch, after the two frozen ones, to one tuned token."""
        folds = np.array([self.folds.get(digest, UNSEEN) for digest in digests])
        return with_tuned_token(features, features.tokens[:, :, 2:], folds)


def branch_shares(folds: Ints) -> Floats:
    """(images, branches). A branch flatters what it was tuned on, so only the others describe an image."""
    unseen = (folds[:, None] == UNSEEN) | (folds[:, None] == np.arange(BRANCHES))
    return (unseen / unseen.sum(axis=1, keepdims=True)).astype(np.float32)


def with_tuned_token(features: Features, branches: Floats, folds: Ints) -> Features:
    """branches: (images, depths, branches, dim)."""
    tuned = branch_shares(folds)[:, None, None] @ branches.astype(np.float32)
    return replace(features, tokens=np.concatenate([features.tokens[:, :, :2], tuned], 2, dtype=np.float16))
