"""Tells a labelled set that fsgui exported from the user's own folders."""

import re
from pathlib import Path

MAPPING_FILE = "mapping.json"
"""Every labelled set has one, which leads back to the originals."""

# The file can list a million images, so only its start is read. Windows writes it with other line ends.
_START = re.compile(rb'\{\s*"classes": \{.*?\},\s*"images": \{', re.DOTALL)
_START_BYTES = 1 << 20


def is_export(folder: Path) -> bool:
    mapping = folder / MAPPING_FILE
    try:
        if not mapping.is_file():
            return False
        with mapping.open("rb") as file:
            return _START.match(file.read(_START_BYTES)) is not None
    except OSError:
        return False
