"""Running a backbone on a GPU, with torch."""

import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import torch
from torch import Tensor

from fsosr.arrays import Floats
from fsosr.features.backbones import MAP_BACKBONE
from fsosr.features.devices import with_fallback
from fsosr.features.features import Features, Pixels
from fsosr.features.network import MapNetwork, Network


class GpuRuntime:
    """One batch at a time, in half precision. The batch is halved whenever it does not fit the free memory.

    If the GPU fails, the CPU goes on with the same network. Its features differ only by rounding, so they
    belong to the same space, which those of the CPU's usual int8 network do not.
    """

    def __init__(self, load: Callable[[], Network], device: str) -> None:
        self._load, self._device = load, device
        self._network, self._network_device = load(), ""
        self.size = self._network.size
        self._turn = threading.Lock()
        self._largest_batch = 256

    def embed(self, pixels: Pixels, patches: bool) -> Features:
        with self._turn:
            return with_fallback(self._device, partial(self._embed, torch.from_numpy(pixels), patches))

    def _embed(self, waiting: Tensor, patches: bool, device: str) -> Features:
        self._move_to(device)
        outputs = []
        while len(waiting):
            batch = waiting[: self._largest_batch]
            try:
                outputs.append(self._run(batch, patches, device))
                waiting = waiting[len(batch) :]
            except RuntimeError as error:
                # Apple's backend has no error class for it.
                if "out of memory" not in str(error) or len(batch) == 1:
                    raise
                self._largest_batch = len(batch) // 2
        return Features(*(torch.cat(rows).numpy() for rows in zip(*outputs, strict=True)))

    def _move_to(self, device: str) -> None:
        if device != self._network_device:
            # Weights cannot be fetched back from a GPU that has failed.
            network = self._load() if self._network_device else self._network
            self._network, self._network_device = network, device
            network.to(device)

    def _run(self, batch: Tensor, patches: bool, device: str) -> list[Tensor]:
        on_gpu = device != "cpu"
        with torch.no_grad(), torch.autocast(device, torch.float16, enabled=on_gpu):
            outputs = [output.half() for output in self._network(batch.to(device))[: 1 + patches]]
        if on_gpu and not all(output.isfinite().all() for output in outputs):
            raise RuntimeError("the backbone overflows in half precision")
        return [output.cpu() for output in outputs]


class GpuMaps:
    """The object detector's backbone. It keeps full precision, so a detector serves on any device."""

    def __init__(self, weights: Path, device: str) -> None:
        self._device = device
        self._network_on = cache(lambda device: MapNetwork(MAP_BACKBONE, weights).eval().to(device))

    def __call__(self, pixels: Pixels) -> Floats:
        def run(device: str) -> Floats:
            with torch.no_grad():
                maps: Floats = self._network_on(device)(torch.from_numpy(pixels).to(device)).cpu().numpy()
            return maps

        return with_fallback(self._device, run)
