"""Guessing the other objects in a picture that has only a few boxes.

The network would learn that those others are background. A template needs no background to learn from, so it
goes first, and the network then learns from its surest matches.
"""

import numpy as np

from fsosr.arrays import Floats
from fsosr.detectors.boxes import SAME_PLACE, around, centres, overlaps, sides, without_doubles
from fsosr.detectors.objects.detector import peaks
from fsosr.detectors.objects.examples import Boxed, square_turn
from fsosr.detectors.objects.network import Whitening, cell_centres, neighbourhoods
from fsosr.features.feature_maps import SIDE_STEP, STRIDE, FeatureMaps
from fsosr.images.boxes import MAX_BOXES

_WINDOW = 1024
"""The side of the part that is searched, in pixels at the working scale."""
_VIEW = 96
_MOST_VIEWED = 8
_SURE, _DOUBTFUL = 0.85, 0.35
"""The scores from which a match is taken for an object, and from which it is not taken for background."""
_MATCHES_WORTH = 10
"""In the second round, the first round's matches together weigh as much as this many boxes."""
_ONE_BOX_MATCH = 0.7
"""How well another object is expected to match a single box, as a share of that box's own match."""


def with_guesses(boxed: Boxed, maps: FeatureMaps) -> Boxed:
    """The same, as if it were complete around its boxes."""
    corner, (width, height) = _window(boxed)
    end = np.add(corner, [width, height])
    features = maps(boxed.picture.cut(corner, width, height))
    whitening, cells = Whitening.fit(features), corner + cell_centres(*features.shape[:2])
    patches = neighbourhoods(whitening(features), 1)
    # Halfway to a cosine, so that neither faint objects nor strong edges decide.
    damped = patches / np.sqrt(np.linalg.norm(patches, axis=-1, keepdims=True) + 1e-6)
    middles = centres(boxed.objects)
    middles = middles[((middles >= corner) & (middles < end)).all(axis=1)]
    middles = middles[:: len(middles) // (_MOST_VIEWED + 1) + 1]
    views = np.array([_viewed(boxed, middle, maps, whitening) for middle in middles])
    at_boxes = np.abs(cells[..., None, :] - middles).max(axis=-1) <= 1.5 * STRIDE
    said = np.concatenate([boxed.objects, boxed.mistakes])

    matched = np.zeros(views.shape[1], np.float32)
    for _ in range(2):
        total = views.sum(axis=0) + matched
        # A score is measured against how well each box matches the template that the others make.
        weight = len(views) + _MATCHES_WORTH * bool(matched.any())
        others = (total - views) / (weight - 1) if weight > 1 else _ONE_BOX_MATCH * views
        usual = np.mean([(damped[at_boxes[..., row]] @ each).max() for row, each in enumerate(others)])
        scores = damped @ (total / weight) / max(float(usual), 1e-6)
        is_match = peaks(scores) & (scores > _DOUBTFUL) & ((cells > 0) & (cells < boxed.picture.size)).all(-1)
        boxes = around(cells[is_match], np.median(sides(boxed.objects), axis=0))
        rows = np.flatnonzero(overlaps(boxes, said).max(axis=1) < SAME_PLACE)
        rows = rows[without_doubles(boxes[rows], scores[is_match][rows], MAX_BOXES)]
        is_sure = scores[is_match][rows] > _SURE
        if is_sure.any():
            matched = _MATCHES_WORTH * patches[is_match][rows[is_sure]].mean(axis=0)
    return boxed._replace(
        objects=np.concatenate([boxed.objects, boxes[rows[is_sure]]]),
        doubtful=boxes[rows[~is_sure]],
        known=np.array([[*corner.clip(0), *np.minimum(end, boxed.picture.size)]]),
    )


def _window(boxed: Boxed) -> tuple[Floats, list[int]]:
    """The corner and the size of the part around the most central box."""
    middles = centres(boxed.objects)
    central = middles[np.abs(middles - np.median(middles, axis=0)).sum(axis=1).argmin()]
    size = np.minimum(SIDE_STEP * np.ceil(boxed.picture.size / SIDE_STEP + 2), _WINDOW)
    last = np.maximum(boxed.picture.size + SIDE_STEP - size, -SIDE_STEP)
    return (central - size / 2).clip(-SIDE_STEP, last), size.astype(int).tolist()


def _viewed(boxed: Boxed, middle: Floats, maps: FeatureMaps, whitening: Whitening) -> Floats:
    """The mean patch of an object over its eight turns and mirror images."""
    cell, patches = _VIEW // STRIDE // 2, []
    for turn in map(square_turn, range(8)):
        pixels = boxed.picture.cut(middle - turn @ [_VIEW / 2, _VIEW / 2], _VIEW, _VIEW, turn)
        patches.append(whitening(maps(pixels)[cell - 1 : cell + 2, cell - 1 : cell + 2]).ravel())
    mean: Floats = np.mean(patches, axis=0)
    return mean
