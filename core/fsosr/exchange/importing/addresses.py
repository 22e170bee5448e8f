"""Turns what a row calls its image into a path, also from a web address or the name of an exported copy."""

import json
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from fsosr.exchange.export.labelled_set import MAPPING_FILE

_ABSOLUTE = re.compile(r"([A-Za-z]:)?[/\\]")
_ADDRESS = re.compile(
    r"""(?: \w+://[^/]* )? /data/local-files/?\?d= (?P<local>[^&]*)
      | (?: \w+://[^/]* )? /data/upload/ (?:\d+/)? [0-9a-f]{8}- (?P<uploaded>[^/]*)$
      | file:// (?:/(?=[A-Za-z]:))? (?P<file>.*)
      | \w\w+://[^/]*/ (?P<served>[^?]*)""",
    re.VERBOSE,
)


def is_absolute(path: str) -> bool:
    """On whichever system the table was made."""
    return _ABSOLUTE.match(path) is not None


def path_in(cell: str) -> str:
    """The path in an address of Label Studio, a web server or a bucket. Any other cell is one already."""
    found = _ADDRESS.match(cell)
    return unquote(found[found.lastgroup]) if found and found.lastgroup else cell


def joined(folders: Sequence[str]) -> str:
    """One folder from the cells of several columns, of which a later one may repeat an earlier."""
    whole = ""
    for folder in (each.replace("\\", "/") for each in folders if each):
        repeats = is_absolute(folder) or f"{folder}/".startswith(f"{whole}/")
        whole = folder if repeats or not whole else f"{whole}/{folder}"
    return whole


class Originals:
    """The way back from the names in an export, if the table lies in one."""

    def __init__(self, folder: Path) -> None:
        try:
            mapping = json.loads((folder / MAPPING_FILE).read_bytes())
            self.classes: dict[str, str] = dict(mapping["classes"])
            self.paths: dict[str, str] = dict(mapping["images"])
        except (OSError, LookupError, TypeError, ValueError):
            self.classes, self.paths = {}, {}
        # FiftyOne names an image by its stem.
        self.paths |= {PurePosixPath(copy).stem: original for copy, original in self.paths.items()}
