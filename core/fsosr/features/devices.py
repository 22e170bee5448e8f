"""Choosing the device. Torch takes seconds to import, so it is only asked where a GPU may exist."""

import platform
import shutil
from pathlib import Path

from fsosr.errors import UserError

DEVICE_TITLES = {"cpu": "CPU", "cuda": "CUDA", "mps": "Apple GPU"}


def choose_device(name: str) -> str:
    """`cpu`, `cuda` or `mps`, from one of those or `auto`."""
    if name == "auto":
        return next(device for device in ("cuda", "mps", "cpu") if _is_available(device))
    if name not in DEVICE_TITLES:
        raise UserError(f"There is no device “{name}”; choose auto, {', '.join(DEVICE_TITLES)}.")
    if not _is_available(name):
        raise UserError(f"PyTorch finds no {name} device on this computer; use --device auto or cpu.")
    return name


def _is_available(device: str) -> bool:
    if device == "cuda" and (shutil.which("nvidia-smi") or Path("/proc/driver/nvidia").exists()):
        import torch

        return torch.cuda.is_available()
    if device == "mps" and (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        import torch

        return torch.backends.mps.is_available()
    return device == "cpu"
