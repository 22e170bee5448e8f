"""The checkpoint that `fsgui train` writes: an encoder and a method's weights in one safetensors file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from fsosr.arrays import Arrays
from fsosr.errors import UserError

_RECORD_KEY = "fsgui"


@dataclass(frozen=True)
class Record:
    """How a checkpoint was made.

    classes: the names of the training classes, in the order of their targets.
    images: how many the optimiser saw. paper_images: how many it sees at the paper's length.
    """

    method: str
    settings: dict[str, Any]
    encoder: str
    size: int
    classes: list[str]
    images: int
    paper_images: int


def save_checkpoint(path: Path, record: Record, encoder: Arrays, method: Arrays) -> None:
    parts = {"encoder": encoder, "method": method}
    tensors = {f"{part}.{name}": value for part, arrays in parts.items() for name, value in arrays.items()}
    save_file(tensors, path, {_RECORD_KEY: json.dumps(asdict(record))})


def is_checkpoint(path: Path) -> bool:
    try:
        with safe_open(path, "numpy") as file:
            return _RECORD_KEY in (file.metadata() or {})
    except (OSError, SafetensorError):
        return False


def read_record(path: Path) -> Record:
    if not is_checkpoint(path):
        raise UserError(f"{path} is not a whole checkpoint; choose a file that `fsgui train` wrote.")
    with safe_open(path, "numpy") as file:
        try:
            return Record(**json.loads(file.metadata()[_RECORD_KEY]))
        except (TypeError, ValueError) as error:
            raise UserError(f"{path} is damaged or from another version of fsgui; train it again.") from error


def checkpoint_method(path: Path) -> tuple[str, dict[str, Any], Arrays]:
    """The method's name, switches and weights, to use in place of a fit. They count every class as new."""
    record = read_record(path)
    return record.method, record.settings, read_part(path, "method")


def read_part(path: Path, part: str) -> Arrays:
    """The arrays of a checkpoint's "encoder" or "method"."""
    with safe_open(path, "numpy") as file:
        names = [name for name in file.offset_keys() if name.startswith(f"{part}.")]
        return {name.removeprefix(f"{part}."): file.get_tensor(name) for name in names}
