"""Dense features of a picture of any size, which the object detector works on."""

import threading
from typing import TYPE_CHECKING

from fsosr.arrays import Floats
from fsosr.features.backbones import MAP_BACKBONE
from fsosr.features.features import Pixels
from fsosr.progress import OnProgress, silent

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

STRIDE = 8
"""Cell (row, column) is centred on the pixel (8 × row, 8 × column)."""
SIDE_STEP = 16
"""A picture's sides must be multiples of this."""


class FeatureMaps:
    """It runs on the CPU, on its caller's thread. The model is loaded on first need."""

    def __init__(self) -> None:
        self._session: InferenceSession | None = None
        self._loading = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return FeatureMaps, ()

    def prepare(self, on_progress: OnProgress = silent) -> "InferenceSession":
        """Download, convert and load the model now."""
        from fsosr.features.cpu import open_converted

        with self._loading:
            self._session = self._session or open_converted(MAP_BACKBONE, on_progress)
            return self._session

    def __call__(self, pixels: Pixels) -> Floats:
        """From (height, width, 3) bytes to (rows, columns, channels)."""
        maps: Floats = self.prepare().run(None, {"pixels": pixels[None]})[0]
        return maps[0]
