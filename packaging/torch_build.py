"""Which build of torch suits this computer, if any does."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig

_INDEX = "https://download.pytorch.org/whl"
_CUDA_BUILD = "cu130"
_OLDEST_CARD = 7.5
"""The lowest compute capability for which that build, and PyPI's, has kernels."""
_OLDEST_MACOS = 14


def refusal() -> str:
    """A sentence if torch has no build for this computer, and else ""."""
    if sys.maxsize < 2**32:
        return "fsgui needs a 64-bit Python; install one and run this again."
    if platform.system() == "Windows" and "arm" in sysconfig.get_platform():
        return "fsgui cannot run on Python for ARM Windows, for which torch has no build; use the x64 Python."
    if platform.system() == "Darwin":
        if platform.machine() != "arm64":
            return (
                "On a Mac, fsgui needs Apple silicon and a Python made for it, as torch has no Intel build."
            )
        if int(platform.mac_ver()[0].partition(".")[0]) < _OLDEST_MACOS:
            return f"fsgui needs macOS {_OLDEST_MACOS} or newer, as torch does."
    return ""


def better_index() -> str | None:
    """Torch's own index, where PyPI's build is the wrong one.

    PyPI's has 5 GB of CUDA on Linux, and no CUDA on Windows.
    """
    has_nvidia = _has_usable_card()
    if platform.system() == "Linux" and not has_nvidia:
        return f"{_INDEX}/cpu"
    if platform.system() == "Windows" and has_nvidia:
        return f"{_INDEX}/{_CUDA_BUILD}"
    return None


def _has_usable_card() -> bool:
    """A driver that is too old to tell a card's compute capability is too old for torch."""
    if not (program := shutil.which("nvidia-smi")):
        return False
    query = [program, "--query-gpu=compute_cap", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, errors="replace", check=False).stdout
    return any(float(each) >= _OLDEST_CARD for each in re.findall(r"^\d+\.\d+$", answer, re.MULTILINE))
