"""Choosing the device, and doing without a GPU that fails.

Torch takes seconds to import, so it is only asked where a GPU may exist.
"""

import logging
import os
import platform
import shutil
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from fsosr.errors import UserError

T = TypeVar("T")

DEVICE_TITLES = {"cpu": "CPU", "cuda": "CUDA", "mps": "Apple GPU"}
# A build of torch without CUDA says so with an assertion.
_GPU_ERRORS = (RuntimeError, AssertionError)

_troubles: dict[str, str] = {}
"""Why each GPU was given up. After an error, CUDA stays unusable until the process ends."""
_asked_for: set[str] = set()
_gpu_turn = threading.RLock()
"""One thread at a time uses the GPU, whichever network it runs: two on Apple's can abort the process."""


def choose_device(name: str) -> str:
    """`cpu`, `cuda` or `mps`, from one of those or `auto`. The answer stays the same within a process.

    FSGUI_DEVICE, if it is set, says what `auto` stands for.
    """
    if name == "auto":
        name = os.environ.get("FSGUI_DEVICE") or name
    if name not in ("auto", *DEVICE_TITLES):
        raise UserError(f"There is no device “{name}”; choose auto, {', '.join(DEVICE_TITLES)}.")
    gpu = _installed_gpu()
    if name == "cpu" or (name == "auto" and gpu is None):
        return "cpu"
    if gpu is None or name not in ("auto", gpu):
        raise UserError(f"There is no {name} device on this computer; use --device auto or cpu.")
    with _gpu_turn:
        fault = _fault_of(gpu)
    if not fault:
        (_asked_for.add if name == gpu else _asked_for.discard)(gpu)
        return gpu
    if name == gpu:
        raise UserError(f"The GPU cannot be used ({fault}); use --device auto or cpu.")
    _give_up(gpu, f"The GPU cannot be used ({fault}), so the CPU does the work.")
    return "cpu"


def working_device(device: str) -> str:
    """The device, or the CPU once the device has failed."""
    return "cpu" if device in _troubles else device


def gpu_trouble() -> str:
    """A sentence on why this process does without its GPU, or ""."""
    return " ".join(_troubles.values())


def with_fallback(device: str, work: Callable[[str], T]) -> T:
    """Do the work on the device. If that is a GPU and fails, do it again on the CPU, like all later work.

    A GPU that the user asked for by name is not given up: its failure stops the work.
    """
    if working_device(device) != "cpu":
        try:
            with _gpu_turn:
                return work(device)
        except _GPU_ERRORS as error:
            if device in _asked_for:
                raise UserError(f"The GPU failed ({_cause(error)}); use --device auto or cpu.") from error
            _give_up(device, f"The GPU failed ({_cause(error)}), so the CPU does the rest of the work.")
    return work("cpu")


def _installed_gpu() -> str | None:
    if shutil.which("nvidia-smi") or Path("/proc/driver/nvidia").exists():
        return "cuda"
    return "mps" if (platform.system(), platform.machine()) == ("Darwin", "arm64") else None


@cache
def _fault_of(gpu: str) -> str:
    """What goes wrong when the GPU runs a backbone's kinds of layers, or "".

    Torch's own `is_available` only counts devices, and misses a card that the build has no kernels for.
    """
    try:
        import torch
        from torch.nn import functional

        picture, kernel = torch.ones(1, 3, 8, 8).to(gpu), torch.ones(8, 3, 1, 1).to(gpu)
        with torch.autocast(gpu, torch.float16):
            tokens = functional.conv2d(picture, kernel)
            attended = functional.scaled_dot_product_attention(tokens, tokens, tokens)
            product = (attended @ attended).float().cpu()
    except Exception as error:  # Torch, its libraries and the driver each have errors of their own.
        return _cause(error)
    return "" if torch.allclose(product, torch.tensor(8 * 3.0**2), rtol=0.01) else "it miscalculates"


def _give_up(gpu: str, sentence: str) -> None:
    if gpu not in _troubles:
        _troubles[gpu] = sentence
        logging.getLogger(__name__).warning(sentence)


def _cause(error: Exception) -> str:
    """The first sentence, since torch goes on with advice for programmers."""
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__
