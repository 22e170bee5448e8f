"""Arrays in the cache folder. Losing them costs only time, so a file that fails is as good as none."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from xxhash import xxh3_64, xxh3_64_hexdigest

from fsosr.arrays import Arrays


def array_file(cache: Path, name: str, *shaped_by: object) -> Path:
    # `shaped_by` may come from someone else's session file, so it is no part of a path as it stands.
    return cache / f"{name}-{xxh3_64_hexdigest(repr(shaped_by).encode())}.safetensors"


def save_arrays(file: Path, arrays: Arrays) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with suppress(OSError, SafetensorError):
        save_file(arrays, file, {"checksum": _checksum(arrays)})


def load_arrays(file: Path) -> Arrays | None:
    try:
        # A mapped file would be in memory twice, and would crash its reader if it were cut short.
        with safe_open(file, "numpy", backend="pread") as saved:
            arrays, about = saved.get_tensors(), saved.metadata()
    except (OSError, SafetensorError):
        return None
    return arrays if about == {"checksum": _checksum(arrays)} else None


def discard_others(file: Path) -> None:
    """Remove what was kept under this file's name, but shaped by something else."""
    name, _ = file.name.rsplit("-", 1)
    for other in set(file.parent.glob(f"{name}-*")) - {file}:
        with suppress(OSError):
            other.unlink()


def _checksum(arrays: Arrays) -> str:
    digest = xxh3_64()
    for name, array in sorted(arrays.items()):
        digest.update(repr((name, array.dtype.name, array.shape)).encode())
        digest.update(array.data)
    return digest.hexdigest()
