"""Text files in whatever encoding their editor chose."""

import re
from pathlib import Path

import chardet

from fsosr.errors import UserError

_ENCODINGS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
_CELL, _TELLING = re.compile(rb"[^\t,;/]+"), re.compile(rb"[^\t -~]")


def read_text(file: Path, remedy: str) -> tuple[str, str]:
    """The text and its encoding. `remedy` tells the user what to do if it is not text."""
    try:
        content = file.read_bytes()
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror or error}); check its name.") from error
    # A table's paths and numbers say nothing of its code page, and would drown the few names that do.
    lines = (line for line in content.splitlines() if _TELLING.search(line))
    cells = dict.fromkeys(cell for line in lines for cell in _CELL.findall(line) if _TELLING.search(cell))
    encoding = chardet.detect(b"\n".join(cells), encoding_era=_ENCODINGS)["encoding"] or "utf-8"
    try:
        return content.decode(encoding), encoding
    except UnicodeError as error:
        raise UserError(f"{file} is not text; {remedy}.") from error
