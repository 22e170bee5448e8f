"""From the labels that tested images were given to the figures of a quality report."""

from collections.abc import Callable, Mapping
from types import EllipsisType
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.evaluation.quality.intervals import Rate
from fsosr.evaluation.quality.report import Cell, ClassQuality, Preview

NONE = -1
"""In place of a class id: the image fits no class, or was flagged as unknown."""
_HELD_OUT_WEIGHT = 0.5
"""The folds' recognisers share most of their answers, and so err together; nor is any of them the final one.

Nadeau and Bengio's correction for that (Machine Learning, 2003) about doubles the variance.
"""
_PREVIEWS = 600
_PREVIEWS_OF_WRONG, _PREVIEWS_OF_RIGHT = 48, 8


class Tested(NamedTuple):
    """For each tested image: its id, its `truth`, the label that it was `given`, and its scene."""

    ids: Ints
    truth: Ints
    given: Ints
    scenes: Ints
    held_out: bool = False

    def part(self, rows: Mask) -> "Tested":
        return Tested(self.ids[rows], self.truth[rows], self.given[rows], self.scenes[rows], self.held_out)

    def rate(self, hits: Mask, among: Mask | EllipsisType = ...) -> Rate:
        return Rate.of(hits[among], self.scenes[among], _HELD_OUT_WEIGHT if self.held_out else 1)


def figures(tested: Tested, background: int | None, as_new: Tested | None = None) -> dict[str, Rate]:
    """The report's overall figures. `as_new` are images that were judged while their class was hidden."""
    truth, given = tested.truth, tested.given
    rates = {"right": tested.rate(given == truth)}
    if background is not None:
        rates["missed"] = tested.rate(given == background, truth != background)
    rates["strangers_caught"] = tested.rate(given == NONE, truth == NONE)
    if as_new is not None:
        rates["hidden_classes_caught"] = as_new.rate(as_new.given == NONE)
        if background is not None:
            rates["hidden_classes_missed"] = as_new.rate(as_new.given == background)
    rates["known_flagged"] = tested.rate(given == NONE, truth != NONE)
    return rates


def class_qualities(tested: Tested, names: Mapping[int, str]) -> list[ClassQuality]:
    right = tested.given == tested.truth
    return [
        ClassQuality(name, tested.rate(right, tested.given == id_), tested.rate(right, tested.truth == id_))
        for id_, name in names.items()
    ]


def cells(
    tested: Tested,
    names: Mapping[int, str],
    name_of: Callable[[int], str],
    preview_of: Callable[[int], Preview],
) -> list[Cell]:
    """The cells of the confusion matrix that have images. The two functions take an image's id."""
    order = np.lexsort((tested.scenes, tested.given, tested.truth))
    pairs, starts = np.unique(np.column_stack([tested.truth, tested.given])[order], axis=0, return_index=True)
    members = np.split(order, starts[1:])
    wanted = np.minimum(
        list(map(len, members)), np.where(pairs[:, 0] == pairs[:, 1], _PREVIEWS_OF_RIGHT, _PREVIEWS_OF_WRONG)
    )
    most = max(
        n for n in range(1, _PREVIEWS_OF_WRONG + 1) if n == 1 or np.minimum(wanted, n).sum() <= _PREVIEWS
    )
    found = []
    for (truth, given), rows, count in zip(pairs.tolist(), members, np.minimum(wanted, most), strict=False):
        ids = tested.ids[rows]
        # The rows are in order of scene, so even steps show many scenes rather than one burst.
        shown = ids[np.arange(count) * len(ids) // count]
        previews = list(map(preview_of, shown.tolist()))
        found.append(
            Cell(names.get(truth), names.get(given), list(map(name_of, ids.tolist())), ids, previews)
        )
    return found
