"""A stand-in for an NVIDIA card: what is sent to it stays on the CPU, and runs there in half precision."""

import shutil
from functools import cache

import torch

from fsosr.features import devices

LOST = "CUDA error: unspecified launch failure\nCUDA kernel errors might be asynchronously reported."


class Gpu:
    """It takes `lasts` more images, and then fails for good. `images` counts those that it took."""

    def __init__(self, monkeypatch):
        self.lasts, self.images = float("inf"), 0
        move, autocast, which = torch.Tensor.to, torch.autocast, shutil.which

        def to(tensor, *arguments, **options):
            if arguments and str(arguments[0]) == "cuda":
                self._take(len(tensor) if tensor.dtype == torch.uint8 else 0)
                arguments = "cpu", *arguments[1:]
            return move(tensor, *arguments, **options)

        class CpuAutocast(autocast):
            def __init__(self, device, *arguments, **options):
                super().__init__("cpu", *arguments, **options)

        monkeypatch.delenv("FSGUI_DEVICE")
        monkeypatch.setattr(torch.Tensor, "to", to)
        monkeypatch.setattr(torch, "autocast", CpuAutocast)
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **options: False)
        monkeypatch.setattr(shutil, "which", lambda name: name if name == "nvidia-smi" else which(name))
        monkeypatch.setattr(devices, "_troubles", {})
        monkeypatch.setattr(devices, "_asked_for", set())
        monkeypatch.setattr(devices, "_fault_of", cache(devices._fault_of.__wrapped__))

    def _take(self, count):
        if self.images >= self.lasts:
            raise RuntimeError(LOST)
        self.images += count
