"""What a backbone makes of a set of images."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fsosr.arrays import Floats, Ints, Mask

Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Features:
    """Backbone outputs, one row per image, usually as float16.

    tokens: (images, depths, 2, dim). At each depth, shallow to deep, the class token and the mean patch.
    patches: (images, height, width, dim), the deepest patch map. Large, so only present on request.
    """

    tokens: Floats
    patches: Floats | None = None

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, rows: slice | Ints | Mask) -> "Features":
        return Features(self.tokens[rows], None if self.patches is None else self.patches[rows])

    @property
    def class_token(self) -> Floats:
        """(images, dim): the backbone's usual output."""
        return self.tokens[:, -1, 0]


class Runtime(Protocol):
    """A loaded backbone, which is shown squares of side `size`. Many threads may call it at once."""

    size: int

    def embed(self, pixels: Pixels, patches: bool) -> Features:
        """pixels: (images, size, size, 3). The features are float16."""
