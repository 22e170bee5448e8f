"""Running a backbone on a GPU, with torch in half precision."""

import threading

import torch
from torch import Tensor

from fsosr.errors import UserError
from fsosr.features.features import Features, Pixels
from fsosr.features.network import Network


class GpuRuntime:
    """One batch at a time. The batch is halved whenever it does not fit the device's free memory."""

    def __init__(self, network: Network, device: str) -> None:
        self.size = network.size
        self._network = network
        self._device = device
        self._turn = threading.Lock()
        self._largest_batch = 256

    def embed(self, pixels: Pixels, patches: bool) -> Features:
        waiting = torch.from_numpy(pixels)
        if self._device == "cuda":
            waiting = waiting.pin_memory()
        outputs = []
        while len(waiting):
            with self._turn:
                batch = waiting[: self._largest_batch]
                try:
                    outputs.append(self._run(batch, patches))
                    waiting = waiting[len(batch) :]
                except RuntimeError as error:
                    self._shrink(len(batch), error)
        return Features(*(torch.cat(rows).numpy() for rows in zip(*outputs, strict=True)))

    def _run(self, batch: Tensor, patches: bool) -> list[Tensor]:
        self._network.to(self._device)
        with torch.no_grad(), torch.autocast(self._device, torch.float16):
            outputs = self._network(batch.to(self._device, non_blocking=self._device == "cuda"))
        return [output.half().cpu() for output in outputs[: 1 + patches]]

    def _shrink(self, failed_size: int, error: RuntimeError) -> None:
        # Apple's backend has no error class for it.
        if "out of memory" not in str(error):
            raise error
        if failed_size == 1:
            raise UserError(
                "The GPU is out of memory; close other programs that use it, or use the CPU (--device cpu)."
            ) from error
        self._largest_batch = failed_size // 2
