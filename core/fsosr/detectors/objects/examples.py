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
from fsosr.detectors.objects.network import USUAL_SIZE, cell_centres, encoded
from fsosr.detectors.objects.pictures import ScaledPicture
from fsosr.features.feature_maps import STRIDE
from fsosr.features.features import Pixels

CROP = 160
_MOST_ENLARGED = 3
_SCALES_PER_OCTAVE = 3
_ZOOM, _TINT = 0.35, 0.25
"""How far the logarithms of a crop's scale and of its colours vary."""
_ANYWHERE, _AT_MISTAKES = 0.4, 0.2
"""The shares of crops that are taken anywhere, and around a box that holds no object."""
_SPREAD, _LEAST_SPREAD = 0.3, 8.25
"""Of the bell around an object's centre, as a share of its sides and in pixels."""


class Example(NamedTuple):
    """An image to learn from. Its boxes are rows of fractions of the whole picture.

    mistakes: boxes that hold no object. is_complete: there are no objects besides these.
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
    """Its pixels, and for each of its cells what the network should give and whether that is known."""

    pixels: Pixels
    heat: Floats
    boxes: Floats
    is_known: Mask


def working_scale(examples: list[Example]) -> float:
    """It gives the median object the usual size. It moves in steps, so that most boxes leave it as it is."""
    areas = [(sides(each.objects) * each.frame.size).prod(axis=1) for each in examples]
    octaves = np.log2(USUAL_SIZE / np.sqrt(np.median(np.concatenate(areas))))
    return float(min(2 ** (round(octaves * _SCALES_PER_OCTAVE) / _SCALES_PER_OCTAVE), _MOST_ENLARGED))


def square_turn(index: int) -> Floats:
    """One of the eight ways to turn and mirror a square, which all keep a box upright."""
    quarters = np.linalg.matrix_power(np.array([[0.0, -1], [1, 0]]), index % 4)
    return quarters * [1 if index < 4 else -1, 1]


def random_crop(boxed: Boxed, random: Generator) -> Crop:
    middle = _place(boxed, random)
    turn = square_turn(int(random.integers(8))) * np.exp(random.uniform(-_ZOOM, _ZOOM))
    corner = middle - turn @ [CROP / 2, CROP / 2]
    pixels = _tinted(boxed.picture.cut(corner, CROP, CROP, turn), random)

    cells = cell_centres(CROP // STRIDE, CROP // STRIDE).reshape(-1, 2)
    in_picture, back = corner + cells @ turn.T, np.linalg.inv(turn)
    objects = boxed.objects[
        (np.abs(centres(boxed.objects) - middle) < CROP + sides(boxed.objects)).all(axis=1)
    ]
    heat, boxes = _targets(cells, (centres(objects) - corner) @ back.T, sides(objects) @ np.abs(back).T)

    is_known = _within(in_picture, boxed.known, 1 + 2 * STRIDE / boxed.picture.size.min())
    is_known &= ~_within(in_picture, boxed.doubtful, 0.9)
    # Another object may touch a box, but it will hardly have its centre well inside it.
    is_known |= _within(in_picture, np.concatenate([objects, boxed.mistakes]), 0.9) | (heat > 0.5)
    # The outermost cells see little but the crop's edge.
    is_known &= (np.abs(cells - (CROP - STRIDE) / 2) < CROP / 2 - STRIDE).all(axis=1)
    return Crop(pixels, heat, boxes, is_known)


def _place(boxed: Boxed, random: Generator) -> Floats:
    kind, objects = random.random(), boxed.objects[: boxed.given if random.random() < 0.5 else None]
    boxes = boxed.mistakes if len(boxed.mistakes) and (kind < _AT_MISTAKES or not len(objects)) else objects
    if len(boxed.known) and (kind > 1 - _ANYWHERE or not len(boxes)):
        anywhere: Floats = random.uniform(boxed.known[0, :2], boxed.known[0, 2:])
        return anywhere
    near: Floats = centres(boxes)[random.integers(len(boxes))] + random.uniform(-CROP / 4, CROP / 4, 2)
    return near


def _tinted(pixels: Pixels, random: Generator) -> Pixels:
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
    return np.exp(-distances[rows, nearest] / 2), encoded(offsets[rows, nearest], sides[nearest])


def _within(points: Floats, boxes: Floats, share: float) -> Mask:
    """Whether each point lies in one of the boxes, once those are shrunk or grown to this share."""
    distances = (2 * np.abs(points[:, None] - centres(boxes)) / sides(boxes)).max(axis=2)
    return np.less_equal(distances.min(axis=1, initial=np.inf), share)
