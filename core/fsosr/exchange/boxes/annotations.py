"""What a source of boxes says, whatever its format."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from math import cos, hypot, radians, sin
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fsosr.errors import UserError
from fsosr.exchange.importing.paths import is_absolute
from fsosr.labels import Answer, Fields, Rank
from fsosr.results import Edges
from fsosr.wording import listed

if TYPE_CHECKING:
    from fsosr.exchange.mapping import Record

DEFAULT_CONFIDENCE = 0.2
MALFORMED = "boxes that are not four numbers"
NO_BOX = "points and lines"
LARGEST_FRACTION = 1.5
"""A box may reach past its image. A larger number than this is in pixels."""
UNKNOWN_SIZE = 0, 0
EMPTY = "empty"
"""What the formats of camera traps call an image without an animal."""
REJECTED = "no class (rejected)"
"""The category of a box that a person has said fits no class."""


class Box(NamedTuple):
    """`category` is "" if there is none. `score` is the confidence of the detector that found the box."""

    edges: Edges
    category: str = ""
    rank: Rank = Rank.ANSWERED
    """What the category is worth as a label. A suggestion gives none."""
    score: float | None = None
    fields: Fields = {}  # noqa: RUF012


def scored(edges: Edges, category: str, score: float | None) -> Box:
    """For the formats in which only a score tells a detector's box from a person's."""
    return Box(edges, category, Rank.ANSWERED if score is None else Rank.SUGGESTED, score)


@dataclass
class Annotated:
    """An image, by the paths that it may have, likeliest first.

    `size` is None for edges that are fractions of the upright image. Otherwise they are pixels, in a picture
    of that size or of `UNKNOWN_SIZE`.
    """

    paths: tuple[str, ...]
    size: tuple[float, float] | None = None
    boxes: list[Box] = field(default_factory=list)
    is_complete: bool = True
    """Whether each object that the source has in it became a box."""
    record: "Record | None" = None
    """What an export of ours noted beside the boxes."""
    answer: Answer | None = None
    """The label of the image as a whole, which goes with its `fields`."""
    fields: Fields = field(default_factory=dict)


@dataclass
class Annotations:
    """Relative paths start at `beside`. `unused` counts what could not be used, by cause.

    Boxes below the `confidence` are left out, and those of an `unlabelled` category get no class.
    """

    beside: Path
    name: str
    images: list[Annotated] = field(default_factory=list)
    unused: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    declared: set[str] = field(default_factory=set)
    """The categories that the source lists, whether or not a box has them."""
    confidence: float = DEFAULT_CONFIDENCE
    from_megadetector: bool = False
    """An image without boxes is empty."""
    unlabelled: frozenset[str] = frozenset()
    is_chosen: bool = False
    """Whether the user has said which categories give no class."""

    def add(self, *paths: str, size: tuple[float, float] | None = None) -> Annotated:
        self.images.append(Annotated(paths, size))
        return self.images[-1]

    def lose(self, image: Annotated, cause: str) -> None:
        self.unused[cause] += 1
        image.is_complete = False

    @contextmanager
    def one_box(self, image: Annotated) -> Iterator[None]:
        """A box with a missing or wrong value is counted, and the others are still read."""
        try:
            yield
        except (LookupError, TypeError, ValueError, ArithmeticError):
            self.lose(image, MALFORMED)

    def choose(self, unlabelled: Iterable[str], confidence: float | None) -> None:
        """Add categories that give no class, named in any case, and perhaps set the confidence."""
        if confidence is not None and not 0 <= confidence <= 1:
            raise UserError(f"A detector's confidence is from 0 to 1, not {confidence}.")
        self.confidence = self.confidence if confidence is None else confidence
        categories = sorted({box.category for image in self.images for box in image.boxes} - {""})
        for name in [unlabelled] if isinstance(unlabelled, str) else unlabelled:
            meant = {each for each in (*categories, *self.unlabelled) if each.casefold() == name.casefold()}
            if name and not meant:
                raise UserError(
                    f"{self.name} has no category “{name}”; it has {listed(categories) or 'none'}."
                )
            self.unlabelled, self.is_chosen = self.unlabelled | meant, True


def corner_and_size(values: Iterable[float]) -> Edges:
    left, top, width, height = map(float, values)
    return left, top, left + width, top + height


def centre_and_size(values: Iterable[float]) -> Edges:
    x, y, width, height = map(float, values)
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def around(outline: Sequence[float]) -> Edges:
    """The box around the points x, y, x, y and so on."""
    across, down = [*map(float, outline[::2])], [*map(float, outline[1::2])]
    return min(across), min(down), max(across), max(down)


def turned(edges: Edges, degrees: float) -> Edges:
    """The upright box around one that is turned about its centre. It must be in pixels."""
    if not degrees:
        return edges
    left, top, right, bottom = edges
    along, across = abs(cos(radians(degrees))), abs(sin(radians(degrees)))
    width, height = right - left, bottom - top
    size = along * width + across * height, across * width + along * height
    return centre_and_size([(left + right) / 2, (top + bottom) / 2, *size])


def around_ellipse(x: float, y: float, across: float, down: float, angle: float) -> Edges:
    """From its centre, its radii and the angle by which it is turned, in radians."""
    width, height = (
        hypot(across * cos(angle), down * sin(angle)),
        hypot(across * sin(angle), down * cos(angle)),
    )
    return centre_and_size([x, y, 2 * width, 2 * height])


def settle_units(images: Sequence[Annotated]) -> None:
    """Some tools write fractions where pixels are usual. No file in pixels has only boxes that small."""
    if all(edge <= LARGEST_FRACTION for image in images for box in image.boxes for edge in box.edges):
        for image in images:
            image.size = None


def in_sibling(folder: Path, own_name: str, sibling: str) -> Path:
    """The same place in the folder that lies beside the one called `own_name`, if the path has that."""
    parts = list(folder.parts)
    if found := [index for index, part in enumerate(parts) if part.casefold() == own_name]:
        parts[found[-1]] = sibling
    return Path(*parts)


def located(name: str, folders: Iterable[Path]) -> str:
    """The path of the file of this name in one of the folders, or else the bare name."""
    with suppress(OSError):
        for folder in () if is_absolute(name) else folders:
            if (folder / name).is_file():
                return (folder / name).as_posix()
    return name


def paired_paths(file: Path, folder: Path, named: str) -> list[str]:
    """For a file about one image in `folder`. The pair is often renamed, so its own name counts first."""
    names = file.stem, named.replace("\\", "/").rpartition("/")[2]
    return [(folder / name).as_posix() for name in names if name]
