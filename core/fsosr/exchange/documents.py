"""Reads users' text, JSON, YAML and XML files. Whatever is wrong with one becomes a message that names it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar
from xml.etree import ElementTree

import chardet
import msgspec
import yaml

from fsosr.errors import UserError

T = TypeVar("T")

_ENCODINGS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
_CELL, _TELLING = re.compile(rb"[^\t,;/]+"), re.compile(rb"[^\t -~]")


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Explain the errors that reading any kind of file can raise."""
    try:
        yield
    except OSError as error:
        name = error.filename or file
        raise UserError(f"{name} cannot be read ({error.strerror or error}); check its name.") from error
    except RecursionError:
        raise UserError(f"{file} is nested too deeply to be read; save it again.") from None


def read_text(file: Path, remedy: str) -> tuple[str, str]:
    """The text and its encoding. `remedy` tells the user what to do if it is not text."""
    with reading(file):
        content = file.read_bytes()
    # The encoding is guessed from the cells that are not plain ASCII, each counted once. The many paths and
    # numbers say nothing about it, and would drown the few names that do.
    lines = (line for line in content.splitlines() if _TELLING.search(line))
    cells = dict.fromkeys(cell for line in lines for cell in _CELL.findall(line) if _TELLING.search(cell))
    encoding = chardet.detect(b"\n".join(cells), encoding_era=_ENCODINGS)["encoding"] or "utf-8"
    try:
        return content.decode(encoding), encoding
    except UnicodeError as error:
        raise UserError(f"{file} is not text; {remedy}.") from error


def read_json(file: Path) -> Any:
    with reading(file):
        try:
            return json.loads(file.read_bytes())
        except json.JSONDecodeError as error:
            raise UserError(f"{file} is not complete JSON ({error}); save it again.") from error
        except UnicodeError as error:
            raise UserError(f"{file} is not UTF-8 text; save it again as UTF-8.") from error
        except ValueError as error:
            raise UserError(f"{file} has a number with thousands of digits; mend it.") from error


def read_yaml(file: Path) -> Any:
    """Every value stays text, so that a class called "no" or "007" keeps its name."""
    with reading(file):
        try:
            return yaml.load(read_text(file, "save it as UTF-8")[0], yaml.BaseLoader)
        except (yaml.YAMLError, ValueError, OverflowError) as error:
            raise UserError(f"{file} is not YAML ({' '.join(str(error).split())}); mend it.") from error


def read_xml(file: Path) -> ElementTree.Element:
    with reading(file):
        try:
            return ElementTree.parse(file).getroot()
        # An encoding that the parser lacks raises LookupError or ValueError.
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise UserError(f"{file} is not complete XML ({error}); save it again as UTF-8.") from error


def checked(value: object, shape: type[T], file: Path | str) -> T:
    """A part of the file as `shape`, which is built of `msgspec.Struct`s. Numbers may be given as text."""
    try:
        return msgspec.convert(value, shape, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UserError(f"{file} has a missing or wrong field ({error}); mend it.") from error
