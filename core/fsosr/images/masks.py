"""Telling the masks that mark a set's defects from its pictures, so that none is learnt as an example."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from fsosr.images.decode import UnreadableImage, open_source
from fsosr.progress import OnProgress, Progress, silent

IS_A_MASK = "a mask, which marks a place in another image"
_TRUTH_FOLDER = re.compile(r"ground[ _-]?truths?|gt")
_MASK_FOLDER = re.compile(r"(.*[ _-])?(mask|label|annotation|anno|segmentation)s?")
_MASK_SUFFIX = re.compile(r"[ ._-](mask|gt|label|seg)$")
_SIDE, _COLOURS, _COVERED = 128, 8, 0.9
_PARTNERS_TRIED = 3


def find_masks(root: Path, paths: Sequence[Path], on_progress: OnProgress = silent) -> set[Path]:
    """The images that both are named like masks and look like masks.

    A name is not enough, since photos of face masks are examples like any other. Nor are looks, since so are
    drawings in black and white. A mask has only a few colours, and it either lies in `ground_truth` or is
    named after a picture that has many.
    """
    is_flat, by_stem = cache(_is_flat), defaultdict(list)
    for path in paths:
        by_stem[path.stem.casefold()].append(path)

    def is_mask(path: Path) -> bool:
        folders = [name.casefold() for name in (root.name, *path.relative_to(root).parts[:-1])]
        if any(map(_TRUTH_FOLDER.fullmatch, folders)):
            return is_flat(path)
        stem = _MASK_SUFFIX.sub("", path.stem.casefold())
        partners = [other for other in by_stem.get(stem, ()) if other != path]
        if stem == path.stem.casefold() and not any(map(_MASK_FOLDER.fullmatch, folders)):
            partners = [other for other in partners if other.parent == path.parent]
        return bool(partners) and is_flat(path) and not all(map(is_flat, partners[:_PARTNERS_TRIED]))

    masks = set()
    for done, path in enumerate(paths):
        if is_mask(path):
            masks.add(path)
            on_progress(Progress("Leaving out masks", done, len(paths)))
    return masks


def _is_flat(path: Path) -> bool:
    """Whether a few colours cover nearly all of the picture. Soft edges and JPEG's ringing add others."""
    try:
        with open_source(path) as source:
            picture = source.decode(_SIDE)[0].resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
    except UnreadableImage:
        return False
    counts = np.sort([count for count, _ in picture.getcolors(_SIDE**2) or ()])
    return bool(counts[-_COLOURS:].sum() >= _COVERED * _SIDE**2)
