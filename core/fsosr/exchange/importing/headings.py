"""What people and other tools call their columns, and which row of a sheet holds those names."""

import re
import unicodedata
from collections.abc import Sequence

from fsosr.exchange.importing.table import ColumnChoice, trimmed
from fsosr.images.formats import IMAGE_SUFFIXES

# Each list is in the form that `plain` gives, best first.
PATH = (
    *("path", "filepath", "imagepath", "imgpath", "fullpath", "absolutepath", "relativepath", "sourcefile"),
    *("filename", "imgfilename", "imagefilename", "file", "imagefile", "imagename", "image", "img", "photo"),
)
ID = ("imageid", "objectid", "url", "id", "name")
"""These may name an image, or anything else."""
FOLDER = ("root", "absolutepath", "rootfolder", "directory", "dir", "folder", "path", "relativepath")
"""In the order in which they are joined."""
SITE = ("camera", "deployment", "deploymentid", "station", "site", "location")
"""These are folders only if the session has folders of their names."""
LABEL = (
    *("label", "labels", "classificationlabel", "objectannotationcategory", "choice"),
    *("species", "commonname", "scientificname", "taxon", "breed", "defect", "diagnosis"),
    *("classname", "class", "category", "target", "tag"),
)
"""`species` is above `class`, which in a table of taxa is Mammalia."""
STATUS = ("status", "objectannotationstatus", "humanverified", "isverified")


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading)).casefold()


def is_image_name(cell: str) -> bool:
    return cell[cell.rfind(".") :].lower() in IMAGE_SUFFIXES


def heading_row(top: Sequence[Sequence[str]], choice: ColumnChoice) -> tuple[tuple[int, ...], int]:
    """How much the best of a sheet's first rows looks like headings, and which row that is.

    In a table without headings, it is the first row that names an image.
    """
    wanted = [{*PATH, *ID}, set(LABEL), *({plain(name)} for name in choice if name)]
    fits: list[tuple[int, ...]] = []
    for row in top:
        cells = [cell for cell in map(trimmed, row) if cell]
        names, is_data = set(map(plain, cells)), any(map(is_image_name, cells))
        fits.append((len(cells) > 1, sum(bool(names & each) for each in wanted), not is_data, len(cells)))
        if is_data and len(cells) > 1:
            break
    return (max(fits), fits.index(max(fits))) if fits else ((), 0)
