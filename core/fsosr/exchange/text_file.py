"""Text files in whatever encoding their editor chose."""

from pathlib import Path

import chardet

from fsosr.errors import UserError

_ENCODINGS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC


def read_text(file: Path, remedy: str) -> tuple[str, str]:
    """The text and its encoding. `remedy` tells the user what to do if it is not text."""
    try:
        content = file.read_bytes()
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror or error}); check its name.") from error
    found = chardet.detect(content, encoding_era=_ENCODINGS, max_bytes=len(content) + 1)
    encoding = found["encoding"] or "utf-8"
    try:
        return content.decode(encoding), encoding
    except UnicodeError as error:
        raise UserError(f"{file} is not text; {remedy}.") from error
