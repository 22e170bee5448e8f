"""What a source of boxes says, whatever its format."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fsosr.errors import UserError
from fsosr.wording import listed

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom."""

DEFAULT_CONFIDENCE = 0.2
DAMAGE = (LookupError, TypeError, ValueError, AttributeError)
"""What a record raises that lacks a field, or has one of the wrong type."""
MALFORMED = "boxes that are not four numbers"


class Box(NamedTuple):
    """`category` is "" if there is none. A box with a `score` is a detector's guess."""

    edges: Edges
    category: str = ""
    score: float | None = None


class Annotated(NamedTuple):
    """An image, by the paths that it may have, likeliest first.

    `size` is None for edges that are fractions of the upright image. Otherwise they are pixels, in a picture
    of that size; (0, 0) if the source does not say.
    """

    paths: tuple[str, ...]
    size: tuple[float, float] | None
    boxes: list[Box]


@dataclass
class Annotations:
    """Relative paths start at `beside`. `unused` counts what could not be used, by cause.

    `from_megadetector`: an image without boxes is empty, and the categories are reliable but coarse.
    Boxes below the `confidence` are left out, and those of an `unlabelled` category get no class.
    """

    beside: Path
    images: list[Annotated] = field(default_factory=list)
    unused: Counter[str] = field(default_factory=Counter)
    confidence: float = DEFAULT_CONFIDENCE
    from_megadetector: bool = False
    unlabelled: frozenset[str] = frozenset()
    name: str = ""

    def choose(self, unlabelled: Iterable[str], confidence: float | None) -> None:
        """Add categories that give no class, named in any case, and perhaps set the confidence."""
        if confidence is not None and not 0 <= confidence <= 1:
            raise UserError(f"A detector's confidence is from 0 to 1, not {confidence}.")
        self.confidence = self.confidence if confidence is None else confidence
        categories = sorted({box.category for image in self.images for box in image.boxes} - {""})
        for name in [unlabelled] if isinstance(unlabelled, str) else unlabelled:
            meant = {each for each in (*categories, *self.unlabelled) if each.casefold() == name.casefold()}
            if not meant:
                raise UserError(
                    f"{self.name} has no category “{name}”; it has {listed(categories) or 'none'}."
                )
            self.unlabelled |= meant


def corner_and_size(values: list[float]) -> Edges:
    left, top, width, height = map(float, values)
    return left, top, left + width, top + height


def in_sibling(folder: Path, own_name: str, sibling: str) -> Path:
    """The same place in the folder of images that lies beside the folder of boxes, if the path has that."""
    parts = list(folder.parts)
    if found := [index for index, part in enumerate(parts) if part.casefold() == own_name]:
        parts[found[-1]] = sibling
    return Path(*parts)
