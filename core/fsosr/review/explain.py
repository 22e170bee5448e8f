"""Why an image has its label, and which examples make a class what it is."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, unit

_SAME_DIRECTION = 0.999


class Edges(NamedTuple):
    """The edges from one image to a group of others, the heaviest first. Every field is (edges,).

    rows: the images at their other ends. cosines: how alike the two images are.
    masks: from 0, where the network cut the edge off, to 1, where it let all of it through.
    weights: each edge's part in what the image heard from the group. They add up to less than 1.
    """

    rows: Ints
    cosines: Floats
    masks: Floats
    weights: Floats


class Reasoning(NamedTuple):
    """An image's edges to examples of two classes, to rejected images and to its neighbours, up to 8 each.

    columns: the places in the recogniser's classes of `first` and `second`, which are the two classes with
    the highest ridge scores. They are the same if there is only one class.
    """

    columns: Ints
    first: Edges
    second: Edges
    rejected: Edges
    neighbours: Edges


def find_edges(explained: Arrays, directions: Floats) -> list[Reasoning]:
    """For each row of `Method.explain`, its edges to the images that have these `Method.directions`.

    A method knows no image by name, so the ends are found by their directions. An edge is left out if its
    end is not among them, as when the image has since been removed.
    """

    def group(image: int, edges: Ints) -> Edges:
        cosines, masks, weights = (explained[name][image, edges] for name in ("cosines", "masks", "weights"))
        matches = explained["ends"][image, edges] @ directions.T
        kept = np.flatnonzero((cosines > 0) & (matches.max(axis=1) > _SAME_DIRECTION))
        kept = kept[np.argsort(-weights[kept], kind="stable")]
        return Edges(matches[kept].argmax(axis=1), cosines[kept], masks[kept], weights[kept])

    groups = np.split(np.arange(explained["masks"].shape[1]), len(Reasoning._fields) - 1)
    return [
        Reasoning(columns, *(group(image, edges) for edges in groups))
        for image, columns in enumerate(explained["columns"])
    ]


def nearest_examples(direction: Floats, examples: Floats, count: int) -> tuple[Ints, Floats]:
    """The rows of the examples most like an image, nearest first, and their cosines."""
    cosines = examples @ direction
    rows = np.argsort(-cosines, kind="stable")[:count]
    return rows, cosines[rows]


def class_contrast(patches: Floats, examples: Floats, rivals: Floats) -> Floats:
    """Which patches speak for a class and against its rival: (height, width), from 0 to 1.

    This is a class activation map (Zhou et al., 2016) for the difference of two prototypes. What the classes
    have in common cancels out, and a patch that speaks for the class no more than the average one is 0.
    patches: (height, width, dim). The other two are (images, dim): the class tokens of each side's examples.
    """
    # Imported here because every session loads this module, and few draw a heat map.
    from scipy.ndimage import gaussian_filter

    evidence = unit(patches) @ (unit(unit(examples).mean(axis=0)) - unit(unit(rivals).mean(axis=0)))
    # A vision transformer has outliers in a few background patches, which would show as lone specks.
    smooth = gaussian_filter(evidence, sigma=0.7, mode="nearest")
    return stretched(np.maximum(smooth - smooth.mean(), 0))


def stretched(heat: Floats) -> Floats:
    """The map scaled to run from 0 to 1. A flat one is all 0."""
    return ((heat - heat.min()) / max(float(np.ptp(heat)), 1e-12)).astype(np.float32)
