"""What runs a backbone on a device."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fsosr.features.features import Features

Pixels = NDArray[np.uint8]


class Runtime(Protocol):
    """A loaded backbone, which is shown squares of side `size`. Many threads may call it at once."""

    size: int

    def embed(self, pixels: Pixels, patches: bool) -> Features:
        """pixels: (images, size, size, 3). The features are float16."""
