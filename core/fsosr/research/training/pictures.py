"""Training images: decoded once, held as bytes, and encoded a batch at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from PIL.Image import Resampling

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.features.encoders.encoder import Encoder
from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.images.decode import open_image
from fsosr.learning.examples import Examples
from fsosr.learning.loop import has_bfloat16
from fsosr.progress import OnProgress, Progress

Pixels = NDArray[np.uint8]
"""(images, size, size, 3)."""

_MOST_GIGABYTES = 8
_LARGEST_SHIFT = 1 / 8


def read_pixels(paths: Sequence[Path], size: int, on_progress: OnProgress) -> Pixels:
    """Each whole picture, squashed to a square as a scan does it."""
    if len(paths) * size * size * 3 > _MOST_GIGABYTES * 10**9:
        raise UserError(
            f"{len(paths):,} pictures of {size} pixels need over {_MOST_GIGABYTES} GB of memory; "
            "train on fewer or at a smaller size."
        )
    pixels = np.empty((len(paths), size, size, 3), np.uint8)
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        try:
            pictures = pool.map(
                lambda path: open_image(path, size).resize((size, size), Resampling.BICUBIC), paths
            )
            for row, picture in enumerate(pictures):
                pixels[row] = np.asarray(picture)
                on_progress(Progress("Reading images", row + 1, len(paths)))
        finally:
            pool.shutdown(cancel_futures=True)
    return pixels


def augmented(pixels: Pixels, rng: Generator) -> Pixels:
    """Each picture shifted by up to an eighth, its edge repeated, and mirrored half of the time."""
    count, size = pixels.shape[:2]
    reach = round(size * _LARGEST_SHIFT)
    down, across = (np.arange(size) + rng.integers(-reach, reach + 1, (2, count, 1))).clip(0, size - 1)
    across = np.where(rng.random((count, 1)) < 0.5, across[:, ::-1], across)
    places = (np.arange(count)[:, None, None] * size + down[:, :, None]) * size + across[:, None]
    return pixels.reshape(-1, 3).take(places, axis=0)


def encode(encoder: torch.nn.Module, pixels: Pixels, device: torch.device) -> FeatureTensors:
    """The features, with gradients only while the encoder is being trained."""
    pictures = torch.from_numpy(pixels).to(device).movedim(-1, 1) / 255
    with (
        torch.set_grad_enabled(encoder.training and torch.is_grad_enabled()),
        torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device.type)),
    ):
        return encoder(pictures)


class PictureExamples(Examples):
    """Pictures behind an encoder that `new_encoder` makes."""

    def __init__(
        self,
        pixels: Pixels,
        targets: Ints,
        rejected: Ints,
        new_encoder: Callable[[], Encoder],
        device: torch.device,
    ) -> None:
        encoder = new_encoder().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        super().__init__(targets, rejected, encoder, device)
        self._pixels = pixels
        self._new_encoder = new_encoder

    def features(self, rows: Ints, rng: Generator | None = None) -> FeatureTensors:
        pixels = self._pixels[rows]
        return encode(self.encoder, pixels if rng is None else augmented(pixels, rng), self.device)

    def twin(self) -> Examples:
        return PictureExamples(self._pixels, self.targets, self.rejected, self._new_encoder, self.device)
