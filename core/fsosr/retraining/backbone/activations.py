"""The frozen backbone's work on the pictures, done once, so that training only has to run the branches."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from fsosr.arrays import Floats, Ints
from fsosr.features.branches import BranchedNetwork
from fsosr.features.features import Pixels
from fsosr.features.tuning import BLOCKS
from fsosr.features.workers import Placement, in_order
from fsosr.learning.loop import has_bfloat16
from fsosr.progress import OnProgress, Progress
from fsosr.retraining.backbone.pictures import Picture

_MOST_BYTES = 1_300_000_000
_BATCH = 8


class Activations:
    """Views of pictures, numbered in the order in which they are kept. They stay in the main memory.

    `room` is how many fit, and `dim` is the width of a token.
    """

    def __init__(self, network: BranchedNetwork, device: str) -> None:
        model = network.encoder.model
        self.dim, self._tokens = model.embed_dim, model.pos_embed.shape[1]
        self.room: int = _MOST_BYTES // (2 * BLOCKS * self._tokens * self.dim)
        self._network, self._device = network.to(device), device
        self._autocast = partial(torch.autocast, device, torch.bfloat16, enabled=has_bfloat16(device))
        self._dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
        for module in network.modules():
            # Autocast would convert frozen weights again in each call.
            if isinstance(module, nn.Linear):
                module.to(self._dtype)
        self._starts, self._contexts = torch.empty(0), torch.empty(0)

    def keep(self, pictures: Sequence[Picture], counts: Ints, on_progress: OnProgress) -> None:
        """So many views of each picture."""
        total, done = int(counts.sum()), 0
        self._starts = torch.empty(total, self.dim)
        self._contexts = torch.empty(BLOCKS, total, self._tokens, self.dim, dtype=torch.bfloat16)
        for pixels in self._batches(pictures, counts, on_progress):
            with self._autocast():
                _, start, contexts = self._network.frozen(pixels)
            views = slice(done, done := done + len(pixels))
            self._starts[views], self._contexts[:, views] = start, torch.stack(contexts)

    def branches(self, views: Tensor, updates: Tensor) -> Tensor:
        """(views, depths, branches, dim), on the main processor like the arguments."""
        device = self._device
        contexts = [each.index_select(0, views).to(device, self._dtype) for each in self._contexts]
        with self._autocast():
            return self._network.branches(self._starts[views].to(device), contexts, updates.to(device)).cpu()

    def of_others(self, pictures: Sequence[Picture], updates: Tensor, on_progress: OnProgress) -> Floats:
        """The same for the plain view of pictures that are not kept."""
        parts = [torch.empty(0)]
        for pixels in self._batches(pictures, np.ones(len(pictures), int), on_progress):
            with self._autocast():
                parts.append(self._network(pixels, updates.to(self._device))[0][:, :, 2:].cpu())
        return torch.cat(parts).numpy()

    def _batches(
        self, pictures: Sequence[Picture], counts: Ints, on_progress: OnProgress
    ) -> Iterator[Tensor]:
        orders, done = list(zip(pictures, counts.tolist(), strict=True)), 0
        with closing(in_order(self._draw, orders, Placement(None, on_gpu=False))) as ready:
            for runs in ready:
                on_progress(Progress("Reading images", done, int(counts.sum())))
                for pixels in torch.from_numpy(np.concatenate(runs)).split(_BATCH) if runs else ():
                    yield pixels.to(self._device)
                    done += len(pixels)
                    on_progress(Progress("Reading images", done, int(counts.sum())))

    def _draw(self, orders: Sequence[tuple[Picture, int]]) -> Pixels:
        return np.concatenate([picture.views(self._network.size, count) for picture, count in orders])
