"""Finds the image of each annotation, and where its boxes lie in the upright picture."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import isclose
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.errors import UserError
from fsosr.exchange.boxes.annotations import MALFORMED, REJECTED, Annotated, Annotations, Box
from fsosr.exchange.importing.class_names import ClassNames
from fsosr.exchange.importing.matching import ImageIndex, KnownImages, Matcher
from fsosr.exchange.importing.paths import folded, path_in, shared_end, split
from fsosr.exchange.names import printable
from fsosr.images.boxes import DECIMALS, SMALLEST_SIDE, ImageShape, upright_box
from fsosr.images.region import Region
from fsosr.labels import Answer, Fields, Rank
from fsosr.progress import OnProgress, tracked
from fsosr.wording import counted

_ASPECT_TOLERANCE = 0.02
_NOT_HERE = "boxes of images that are not here"
_UPLOADED = re.compile(r"^[0-9a-f]{8}(-|__)|^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}[-_]")
"""What Label Studio and other servers put before the name of a file that is uploaded."""
_ROBOFLOW = re.compile(r"[_-](jpe?g|png|bmp|tiff?|webp|heic)\.rf\.[0-9a-z]+(\.\w+)?$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class BoxPlan:
    """The boxes of a source on a session's images. The arrays up to `score` have a row for each box."""

    source: str
    image: Ints
    edges: Floats
    """(boxes, 4), as fractions of the upright image."""
    category: Ints
    """An index into `categories`."""
    rank: Ints
    score: Floats
    """A detector's confidence, or NaN."""
    fields: dict[int, Fields]
    """By row, for the boxes that have any."""
    categories: tuple[str, ...]
    image_answers: dict[int, Answer]
    """The labels of whole images, by id."""
    image_fields: dict[int, Fields]
    searched: Ints
    """The images that are empty if no box of theirs is taken."""
    finished: Ints
    """The images that the source lists, with boxes or without, unless one of their boxes was lost."""
    unused: dict[str, int]
    """Counts what could not be used, by cause."""
    notes: list[str]
    confidence: float
    unlabelled: frozenset[str]
    sole_category: str
    """The source's only category, if it is no class yet. It may be one, or only a word such as "cell"."""

    @property
    def taken(self) -> Mask:
        """A box that a person has checked counts whatever its confidence."""
        return ~(self.score < self.confidence) | (self.rank == Rank.ANSWERED)

    @property
    def is_guessed(self) -> bool:
        return bool(np.isfinite(self.score).any())

    @property
    def brings_labels(self) -> bool:
        return bool((self.rank != Rank.SUGGESTED).any())

    @property
    def remarks(self) -> list[str]:
        """The notes, and what becomes of a sole category that the user was not asked about."""
        if not (name := self.sole_category):
            return self.notes
        if name in self.unlabelled:
            note = f'The only category, “{name}”, is none of your classes; `--unlabelled ""` makes it one.'
        else:
            note = f"Every box is now “{name}”; to sort them into classes, import them unlabelled instead."
        return [*self.notes, note]

    def answering(self, is_a_class: bool) -> Self:
        """The plan once the user has said whether the sole category is a class."""
        named = {self.sole_category}
        return replace(
            self,
            sole_category="",
            unlabelled=self.unlabelled - named if is_a_class else self.unlabelled | named,
        )

    def answer(self, row: int) -> Answer | None:
        """The label that a box brings."""
        name, rank = self.categories[self.category[row]], Rank(self.rank[row])
        if not name or name in self.unlabelled or rank is Rank.SUGGESTED:
            return None
        return Answer(rank, "" if name == REJECTED else name)


def place_boxes(
    found: Annotations,
    known: KnownImages,
    shapes: Sequence[ImageShape],
    folder: Path | None,
    on_progress: OnProgress,
) -> BoxPlan:
    """`shapes` are row for row with `known`; that of an unreadable file is 0 by 0.

    `folder` is the one that the user gave the boxes with. Its images come before their namesakes.
    """
    unused, notes = Counter(found.unused), list(found.notes)
    ids, boxes, edges = list[int](), list[Box](), list[Floats]([np.empty((0, 4))])
    images, lacking = dict[int, Annotated](), set[int]()
    matches = _matches(found, known, folder, unused, notes)
    for image, index in tracked("Placing boxes", matches, on_progress, len(found.images), 200):
        placed, usable, is_whole = _fractions(image, shapes[index], unused)
        edges.append(placed[usable])
        boxes += compress(image.boxes, usable.tolist())
        ids += [known.ids[index]] * len(edges[-1])
        if shapes[index].width:
            images[known.ids[index]] = image
            if not (is_whole and image.is_complete):
                lacking.add(known.ids[index])
    if lost := sum(not images[id_].record for id_ in lacking):
        notes.append(f"Boxes are missing from {counted(lost)}; check those, and mark them as finished.")
    finished = [id_ for id_ in images if id_ not in lacking]
    categories = {name: at for at, name in enumerate(dict.fromkeys(box.category for box in boxes))}
    is_ours = any(image.record for image in found.images)
    names = {name: name for name in categories} if is_ours else _as_classes(categories, known)
    return BoxPlan(
        source=found.name,
        image=np.array(ids, np.int64),
        edges=np.concatenate(edges),
        category=np.array([categories[box.category] for box in boxes], np.int64),
        rank=np.array([box.rank for box in boxes], np.int64),
        score=np.array([box.score for box in boxes], float),
        fields={row: box.fields for row, box in enumerate(boxes) if box.fields},
        categories=tuple(names.values()),
        image_answers={id_: image.answer for id_, image in images.items() if image.answer},
        image_fields={id_: image.fields for id_, image in images.items() if image.fields},
        searched=np.array(
            [id_ for id_ in finished if found.from_megadetector and not images[id_].record], np.int64
        ),
        finished=np.array(finished, np.int64),
        unused=dict(+unused),
        notes=notes,
        confidence=found.confidence,
        unlabelled=frozenset(names.get(name, name) for name in found.unlabelled),
        sole_category=_sole_category(found, known),
    )


def _as_classes(categories: Iterable[str], known: KnownImages) -> dict[str, str]:
    """A category joins a class as a table's label does: by its spelling, or as a word for the background."""
    names = {name: printable(name) for name in categories}
    meant = ClassNames(known.classes, known.synonyms).resolve(Counter(names.values()), as_typed=True)
    return {name: meant[clean][0] if len(meant[clean]) == 1 else clean for name, clean in names.items()}


def _sole_category(found: Annotations, known: KnownImages) -> str:
    if found.is_chosen or found.from_megadetector:
        return ""
    used = {box.category for image in found.images for box in image.boxes if box.rank is not Rank.SUGGESTED}
    is_sole = len(used) == 1 and found.declared <= used and REJECTED not in used
    if not is_sole or ClassNames([*known.classes, *known.synonyms]).existing(min(used)):
        return ""
    return printable(min(used))


def _matches(
    found: Annotations, known: KnownImages, folder: Path | None, unused: Counter[str], notes: list[str]
) -> Iterator[tuple[Annotated, int]]:
    """Each annotation with its image's place in `known`, once for each copy of that."""
    paths = [[path_in(path).replace("\\", "/") for path in image.paths] for image in found.images]
    images, every_path = ImageIndex(known), [path for each in paths for path in each]
    likeliest = [folder.as_posix()] if folder else _nearest_folders(images, every_path, found.beside)
    matcher = Matcher(images, every_path, found.beside, likeliest)
    fitting = [next(filter(None, map(matcher.find, names)), []) for names in paths]
    renamed = _by_original_name({at: names[0] for at, names in enumerate(paths) if not fitting[at]}, images)
    # Roboflow's augmentation makes mirrored and cropped copies, whose boxes do not fit the original.
    copies = Counter(tuple(indices) for indices in renamed.values())
    absent = ""
    for at, image in enumerate(found.images):
        indices = fitting[at] or renamed.get(at, [])
        if folder and len(indices) > 1:
            indices = [index for index in indices if folder in Path(known.path(index)).parents] or indices
        if not indices:
            absent = absent or (paths[at][-1] if image.boxes else "")
            unused[f"{_NOT_HERE}, such as {absent.rpartition('/')[2]}"] += len(image.boxes)
        elif len({known.picture_hash[index] for index in indices}) > 1:
            unused["boxes whose file name fits several images"] += len(image.boxes)
        elif at in renamed and copies[tuple(renamed[at])] > 1:
            unused["boxes of several altered copies of one image"] += len(image.boxes)
        else:
            yield from ((image, index) for index in indices)
    if paths and not (any(fitting) or renamed):
        raise UserError(
            f"The boxes are for images that are not in this session, such as {absent or paths[0][-1]}; "
            "scan their folder."
        )
    if any(_ROBOFLOW.search(paths[at][0]) for at in renamed):
        notes.append(
            "The boxes were drawn on Roboflow's copies. If it cropped or padded them, scan those instead."
        )


def _by_original_name(paths: dict[int, str], images: ImageIndex) -> dict[int, list[int]]:
    """The images of those paths that another tool has renamed. Such tools drop the folders and odd signs."""
    names = {at: unquote(path.rpartition("/")[2]) for at, path in paths.items()}
    originals = {at: _UPLOADED.sub("", _ROBOFLOW.sub(r".\1", name)) for at, name in names.items()}
    originals = {at: _bare(name) for at, name in originals.items() if name != names[at]}
    by_name = defaultdict(list)
    for index, name in enumerate(images.names if originals else []):
        for key in {_bare(name), _bare(name.rpartition(".")[0])}:
            by_name[key].append(index)
    return {at: by_name[name] for at, name in originals.items() if name in by_name}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "_", folded(name))


def _nearest_folders(images: ImageIndex, paths: Sequence[str], beside: Path) -> list[str]:
    """Of the scanned folders that have files of these names, those nearest to the source on the disk."""
    names = {folded(path.rpartition("/")[2]) for path in paths}
    counts = Counter(
        root
        for root, name in zip(images.known.root, images.names, strict=True)
        if name in names or name.rpartition(".")[0] in names
    )
    source = split(beside.as_posix())[::-1]
    ranks = {root: (shared_end(split(root)[::-1], source), count) for root, count in counts.items()}
    best = max(ranks.values(), default=None)
    return [root for root, rank in ranks.items() if rank == best]


def _fractions(image: Annotated, shape: ImageShape, unused: Counter[str]) -> tuple[Floats, Mask, bool]:
    """(boxes, 4), cut at the picture's edges; which of them can be used; and whether no object is lost."""
    edges = np.array([box.edges for box in image.boxes], float).reshape(-1, 4)
    usable = np.ones(len(edges), bool)

    def refuse(rows: Mask | bool, cause: str) -> None:
        if count := int(np.count_nonzero(refused := usable & rows)):
            unused[cause] += count
            usable[refused] = False

    refuse(~np.isfinite(edges).all(axis=1), MALFORMED)
    if not shape.width:
        refuse(True, "boxes of unreadable images")
        return edges, usable, False
    if image.size:
        width, height = image.size if all(image.size) else shape[:2]
        edges /= [width, height, width, height]
        if not isclose(width / height, shape.width / shape.height, rel_tol=_ASPECT_TOLERANCE):
            # A tool that ignores the orientation showed the picture on its side, and says so by its size.
            is_stored = isclose(height / width, shape.width / shape.height, rel_tol=_ASPECT_TOLERANCE)
            refuse(not (is_stored and shape.is_sideways), "boxes drawn on a picture of another shape")
            edges = np.array([upright_box(Region(*box), shape.orientation) for box in edges.tolist()])
    # A stray click leaves a box without area, which stands for no object.
    is_whole = all(usable.tolist())
    edges = edges.reshape(-1, 4).clip(0, 1).round(DECIMALS)
    sides = (edges[:, 2:] - edges[:, :2]) * shape[:2]
    refuse(~(sides.round(2) >= SMALLEST_SIDE).all(axis=1), "boxes outside their image or without area")
    return edges, usable, is_whole and (any(usable.tolist()) or not image.boxes)
