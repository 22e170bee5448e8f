"""Dense features of a picture of any size, which the object detector works on."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from fsosr.arrays import Floats
from fsosr.features.backbones import MAP_BACKBONE
from fsosr.features.devices import choose_device
from fsosr.features.features import Pixels
from fsosr.features.weights import find_weights
from fsosr.progress import OnProgress, silent

STRIDE = 8
"""Cell (row, column) is centred on the pixel (8 × row, 8 × column)."""
SIDE_STEP = 16
"""A picture's sides must be multiples of this."""
_GPU_BATCH = 32


class FeatureMaps:
    """On the CPU it runs on its caller's thread. The model is loaded on first need."""

    def __init__(self, device: str = "cpu") -> None:
        self._device = device
        self._run: Callable[[Pixels], Floats] | None = None
        self._loading = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return FeatureMaps, (self._device,)

    @property
    def batch(self) -> int:
        """How many small pictures `of_many` should be given. On the CPU it can only be one."""
        return 1 if choose_device(self._device) == "cpu" else _GPU_BATCH

    def prepare(self, on_progress: OnProgress = silent) -> Callable[[Pixels], Floats]:
        """Download, convert and load the model now."""
        with self._loading:
            self._run = self._run or self._load(choose_device(self._device), on_progress)
            return self._run

    def __call__(self, pixels: Pixels) -> Floats:
        """From (height, width, 3) bytes to (rows, columns, channels)."""
        maps: Floats = self.of_many([pixels])[0]
        return maps

    def of_many(self, pixels: Sequence[Pixels]) -> Floats:
        """The maps of pictures of one size."""
        return self.prepare()(np.stack(pixels))

    @staticmethod
    def _load(device: str, on_progress: OnProgress) -> Callable[[Pixels], Floats]:
        if device == "cpu":
            from fsosr.features.cpu import open_converted

            session = open_converted(MAP_BACKBONE, on_progress)
            return lambda pixels: session.run(None, {"pixels": pixels})[0]
        from fsosr.features.gpu import GpuMaps

        return GpuMaps(find_weights(MAP_BACKBONE, on_progress), device)
