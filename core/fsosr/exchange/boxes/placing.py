"""Finds the image of each annotation, and where its boxes lie in the upright picture."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import isclose
from pathlib import Path

import numpy as np

from fsosr.arrays import Floats, Mask
from fsosr.errors import UserError
from fsosr.exchange.boxes.annotations import MALFORMED, Annotated, Annotations
from fsosr.exchange.boxes.plan import BoxPlan
from fsosr.exchange.importing.addresses import Originals, path_in
from fsosr.exchange.importing.folders import folded, shared_end, split
from fsosr.exchange.importing.known import KnownImages
from fsosr.exchange.importing.matching import ImageIndex, Matcher
from fsosr.images.boxes import DECIMALS, SMALLEST_SIDE, ImageShape, upright_box
from fsosr.images.region import Region
from fsosr.progress import OnProgress, tracked

_ASPECT_TOLERANCE = 0.02
_NOT_HERE = "boxes of images that are not here"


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
    unused, categories = Counter(found.unused), dict[str, int]()
    rows: list[tuple[int, int, float]] = []
    edges: list[Floats] = [np.empty((0, 4))]
    searched, listed = [], []
    matches = _matches(found, known, folder, unused)
    for image, index in tracked("Placing boxes", matches, on_progress, len(found.images), 200):
        placed, usable = _fractions(image, shapes[index], unused)
        edges.append(placed[usable])
        listed.append(known.ids[index])
        for box in (box for box, is_usable in zip(image.boxes, usable, strict=True) if is_usable):
            category = categories.setdefault(box.category, len(categories))
            rows.append((known.ids[index], category, np.nan if box.score is None else box.score))
        if found.from_megadetector and shapes[index].width and (usable.any() or not image.boxes):
            searched.append(known.ids[index])
    ids, category_ids, scores = np.array(rows, float).reshape(-1, 3).T
    return BoxPlan(
        source=found.name,
        image=ids.astype(np.int64),
        edges=np.concatenate(edges),
        category=category_ids.astype(np.int64),
        score=scores,
        categories=tuple(categories),
        searched=np.array(searched, np.int64),
        listed=np.array(listed, np.int64),
        unused=dict(+unused),
        from_megadetector=found.from_megadetector,
        confidence=found.confidence,
        unlabelled=found.unlabelled,
    )


def _matches(
    found: Annotations, known: KnownImages, folder: Path | None, unused: Counter[str]
) -> Iterator[tuple[Annotated, int]]:
    """Each annotation with its image's place in `known`, once for each copy of that."""
    originals = Originals(found.beside).paths

    def spelt(path: str) -> str:
        """An export of ours leads back from a copy's path or, as YOLO has it, from its stem."""
        path = path_in(str(path)).replace("\\", "/")
        return originals.get(path) or originals.get(path.rpartition("/")[2], path)

    paths = [list(map(spelt, image.paths)) for image in found.images]
    images, every_path = ImageIndex(known), [path for each in paths for path in each]
    likeliest = [folder.as_posix()] if folder else _nearest_folders(images, every_path, found.beside)
    matcher = Matcher(images, every_path, found.beside, likeliest)
    absent, any_found = "", False
    for image, names in zip(found.images, paths, strict=True):
        indices = next(filter(None, map(matcher.find, names)), [])
        if folder and len(indices) > 1:
            indices = [index for index in indices if folder in Path(known.path(index)).parents] or indices
        any_found |= bool(indices)
        if not indices:
            absent = absent or names[-1]
            unused[f"{_NOT_HERE}, such as {absent.rpartition('/')[2]}"] += len(image.boxes)
        elif len({known.picture_hash[index] for index in indices}) > 1:
            unused["boxes whose file name fits several images"] += len(image.boxes)
        else:
            yield from ((image, index) for index in indices)
    if absent and not any_found:
        raise UserError(
            f"The boxes are for images that are not in this session, such as {absent}; scan their folder."
        )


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


def _fractions(image: Annotated, shape: ImageShape, unused: Counter[str]) -> tuple[Floats, Mask]:
    """(boxes, 4), cut at the picture's edges; and which of them can be used."""
    edges = np.array([box.edges for box in image.boxes], float).reshape(-1, 4)
    usable = np.ones(len(edges), bool)

    def refuse(rows: Mask | bool, cause: str) -> None:
        unused[cause] += int((usable & rows).sum())
        usable[usable & rows] = False

    refuse(~np.isfinite(edges).all(axis=1), MALFORMED)
    if not shape.width:
        refuse(True, "boxes of unreadable images")
        return edges, usable
    if image.size:
        width, height = image.size if all(image.size) else shape[:2]
        edges /= [width, height, width, height]
        if not isclose(width / height, shape.width / shape.height, rel_tol=_ASPECT_TOLERANCE):
            # A tool that ignores the orientation showed the picture on its side, and says so by its size.
            is_stored = isclose(height / width, shape.width / shape.height, rel_tol=_ASPECT_TOLERANCE)
            refuse(not (is_stored and shape.is_sideways), "boxes drawn on a picture of another shape")
            edges = np.array([upright_box(Region(*box), shape.orientation) for box in edges.tolist()])
    edges = edges.reshape(-1, 4).clip(0, 1).round(DECIMALS)
    sides = (edges[:, 2:] - edges[:, :2]) * shape[:2]
    refuse(~(sides.round(2) >= SMALLEST_SIDE).all(axis=1), "boxes outside their image or without area")
    return edges, usable
