"""From images with boxes to the cells that the network is trained on.

Training takes a fixed number of small square crops, each turned, scaled and tinted at random. So it takes
as long for many large images as for one small one.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fsosr.arrays import Floats, Mask
from fsosr.detectors.boxes import centres, sides
from fsosr.detectors.detector import Frame
from fsosr.detectors.objects.network import LARGEST_SIZE, USUAL_SIZE, cell_centres, encoded
from fsosr.detectors.objects.pictures import ScaledPicture
from fsosr.features.feature_maps import STRIDE
from fsosr.features.features import Pixels

CROP = 160
_MOST_ENLARGED = 3
_SCALES_PER_OCTAVE = 3
_FEWEST_SCALES, _MOST_SCALES = 2, 3
_ZOOM, _TINT = 0.35, 0.25
"""How far the logarithms of a crop's scale and of its colours vary."""
_ZOOMED_FAR, _RECOLOURED = 0.5, 0.3
"""The shares of crops that are taken at any scale that an object may have, and whose channels are mixed."""
_MOST_ZOOMED_IN = 3
_ANYWHERE, _AT_MISTAKES = 0.4, 0.2
"""The shares of crops that are taken anywhere, and around a wrong box."""
_MISTAKE_CORE = 0.4
"""The share of a wrong box's sides that is learnt as background, around its centre.

Such a box often lies askew over real objects, which have no box yet. `benchmarks.finding removing` tests it.
"""
_SPREAD, _LEAST_SPREAD = 0.3, 8.25
"""Of the bell around an object's centre, as a share of its sides and in pixels."""


class Example(NamedTuple):
    """An image to learn from. Its boxes are rows of fractions of the whole picture.

    mistakes: boxes that are not around an object. is_complete: there are no objects besides these.
    """

    frame: Frame
    objects: Floats
    mistakes: Floats
    is_complete: bool


class Boxed(NamedTuple):
    """An example at the working scale. `known` is the box, if any, in which all objects have boxes.

    Nothing is learnt from the `doubtful` boxes. The first `given` objects are the user's, and not guessed.
    """

    picture: ScaledPicture
    objects: Floats
    mistakes: Floats
    known: Floats
    doubtful: Floats
    given: int

    @classmethod
    def of(cls, example: Example, picture: ScaledPicture) -> "Boxed":
        objects, mistakes = map(picture.from_fractions, (example.objects, example.mistakes))
        known = np.array([[0, 0, *picture.size]])[: int(example.is_complete)]
        return cls(picture, objects, mistakes, known, np.empty((0, 4)), len(objects))


class Crop(NamedTuple):
    """Its pixels, and for each of its cells what the network should give and whether that is known.

    Of the other cells, some are in the middle of a wrong box, and some lie around one.
    """

    pixels: Pixels
    heat: Floats
    boxes: Floats
    is_known: Mask
    is_mistake: Mask
    is_around_mistake: Mask


def scales_for(examples: list[Example]) -> Floats:
    """The working scale, which gives the median object the usual size, and then enough smaller ones.

    The working scale moves in steps, so that most boxes leave it as it is.
    """
    sizes = np.sqrt(np.concatenate([sides(each.objects) * each.frame.size for each in examples]).prod(axis=1))
    octaves = np.log2(USUAL_SIZE / np.median(sizes))
    scale = min(2 ** (round(octaves * _SCALES_PER_OCTAVE) / _SCALES_PER_OCTAVE), _MOST_ENLARGED)
    # A further scale brings false detections of its own, so an odd clump is no reason for one.
    large = scale * np.quantile(sizes, 0.95)
    count = np.clip(1 + np.ceil(np.log2(large / LARGEST_SIZE)), _FEWEST_SCALES, _MOST_SCALES)
    scales: Floats = scale / 2 ** np.arange(count)
    return scales


def square_turn(index: int) -> Floats:
    """One of the eight ways to turn and mirror a square, which all keep a box upright."""
    quarters = np.linalg.matrix_power(np.array([[0.0, -1], [1, 0]]), index % 4)
    return quarters * [1 if index < 4 else -1, 1]


def random_crop(boxed: Boxed, smallest_scale: float, random: Generator) -> Crop:
    # Enlarged crops show that a part of a large object is none, and reduced ones what the other scales see.
    far = -np.log(_MOST_ZOOMED_IN), np.log(boxed.picture.scale / smallest_scale) + _ZOOM
    step = np.exp(random.uniform(*(far if random.random() < _ZOOMED_FAR else (-_ZOOM, _ZOOM))))
    middle, turn = _place(boxed, step * CROP / 4, random), step * square_turn(int(random.integers(8)))
    corner = middle - turn @ [CROP / 2, CROP / 2]
    pixels = _tinted(boxed.picture.cut(corner, CROP, CROP, turn), random)

    cells = cell_centres(CROP // STRIDE, CROP // STRIDE).reshape(-1, 2)
    in_picture, back = corner + cells @ turn.T, np.linalg.inv(turn)
    objects = boxed.objects[
        (np.abs(centres(boxed.objects) - middle) < step * CROP + sides(boxed.objects)).all(axis=1)
    ]
    heat, boxes = _targets(cells, (centres(objects) - corner) @ back.T, sides(objects) @ np.abs(back).T)

    is_known = _within(in_picture, boxed.known, 1 + 2 * STRIDE / boxed.picture.size.min())
    is_known &= ~_within(in_picture, boxed.doubtful, 0.9)
    # Another object may touch a box, but it will hardly have its centre well inside it.
    is_known |= _within(in_picture, objects, 0.9) | (heat > 0.5)
    # The outermost cells see little but the crop's edge.
    is_inner = (np.abs(cells - (CROP - STRIDE) / 2) < CROP / 2 - STRIDE).all(axis=1)
    is_open = is_inner & ~is_known & bool(len(boxed.mistakes))
    is_mistake = _within(in_picture, boxed.mistakes, _MISTAKE_CORE)
    return Crop(pixels, heat, boxes, is_inner & is_known, is_open & is_mistake, is_open & ~is_mistake)


def _place(boxed: Boxed, reach: float, random: Generator) -> Floats:
    kind, objects = random.random(), boxed.objects[: boxed.given if random.random() < 0.5 else None]
    boxes = boxed.mistakes if len(boxed.mistakes) and (kind < _AT_MISTAKES or not len(objects)) else objects
    if len(boxed.known) and (kind > 1 - _ANYWHERE or not len(boxes)):
        anywhere: Floats = random.uniform(boxed.known[0, :2], boxed.known[0, 2:])
        return anywhere
    near: Floats = centres(boxes)[random.integers(len(boxes))] + random.uniform(-reach, reach, 2)
    return near


def _tinted(pixels: Pixels, random: Generator) -> Pixels:
    if random.random() < _RECOLOURED:
        pixels = pixels[..., random.integers(3, size=3)]
    contrast = np.exp(1.5 * _TINT * random.normal())
    gains = np.exp(_TINT * (0.7 * random.normal() + 0.3 * random.normal(size=3)))
    mean = pixels[::4, ::4].mean(axis=(0, 1))
    tinted = pixels * (contrast * gains).astype(np.float32) + ((1 - contrast) * mean * gains).astype(
        np.float32
    )
    return tinted.clip(0, 255).astype(np.uint8)


def _targets(cells: Floats, middles: Floats, sides: Floats) -> tuple[Floats, Floats]:
    """Each cell answers for the object whose bell is highest there."""
    if not len(middles):
        return np.zeros(len(cells)), np.zeros((len(cells), 4))
    offsets = middles - cells[:, None]
    distances = ((offsets / np.maximum(_SPREAD * sides, _LEAST_SPREAD)) ** 2).sum(axis=2)
    rows, nearest = np.arange(len(cells)), distances.argmin(axis=1)
    # Over half an octave, a large object fades into the background.
    heights = (1 - np.log2(sides.prod(axis=1) / LARGEST_SIZE**2)).clip(0, 1)
    heat = heights[nearest] * np.exp(-distances[rows, nearest] / 2)
    return heat, encoded(offsets[rows, nearest], sides[nearest])


def _within(points: Floats, boxes: Floats, share: float) -> Mask:
    """Whether each point lies in one of the boxes, once those are shrunk or grown to this share."""
    distances = (2 * np.abs(points[:, None] - centres(boxes)) / sides(boxes)).max(axis=2)
    return np.less_equal(distances.min(axis=1, initial=np.inf), share)
