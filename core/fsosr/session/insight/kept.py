"""Arrays in the cache folder. Losing them costs only time, so a file that fails is as good as none."""

from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load, save
from xxhash import xxh3_64_hexdigest

from fsosr.arrays import Arrays


def kept_file(cache: Path, name: str, *shaped_by: object) -> Path:
    return cache / f"{name}-{xxh3_64_hexdigest(repr(shaped_by).encode())}.safetensors"


def keep(file: Path, arrays: Arrays) -> None:
    with suppress(OSError):
        file.write_bytes(save(arrays))


def kept(file: Path) -> Arrays | None:
    try:
        return load(file.read_bytes())
    except (OSError, SafetensorError):
        return None
