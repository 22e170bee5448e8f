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
    A tuned backbone has a third, the tuned class token.
    patches: (images, height, width, dim), the deepest patch map. Large, so only present on request.
    second: (images, dim), the second network's class token, in a session that has one. The row of an image
    that it has yet to read is zero.
    """

    tokens: Floats
    patches: Floats | None = None
    second: Floats | None = None

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, rows: slice | Ints | Mask) -> "Features":
        patches, second = (None if part is None else part[rows] for part in (self.patches, self.second))
        return Features(self.tokens[rows], patches, second)

    @property
    def has_second(self) -> Mask:
        return np.zeros(len(self), bool) if self.second is None else np.any(self.second, axis=1)

    @property
    def class_token(self) -> Floats:
        """(images, dim): the backbone's usual output."""
        return self.tokens[:, -1, 0, :]


class Runtime(Protocol):
    """A loaded backbone, which is shown squares of side `size`. Many threads may call it at once."""

    size: int

    def embed(self, pixels: Pixels, patches: bool) -> Features:
        """pixels: (images, size, size, 3). The features are float16."""
