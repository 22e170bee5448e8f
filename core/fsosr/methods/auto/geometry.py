"""The shape of a folder, learnt without labels, and each image's place in it."""

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, Mask, unit
from fsosr.features import Features
from fsosr.methods.auto.joining import fit_joining, join
from fsosr.methods.linear import blocks, one_thread, principal_axes, spectrum

MAIN_AXES = 96
_DETAIL_AXES = 160
SMOOTHING_NEIGHBOURS = 8

# The columns of an embedded row.
SMOOTHED = slice(0, MAIN_AXES)
WHITENED = slice(MAIN_AXES, 2 * MAIN_AXES)
_DETAIL = slice(WHITENED.stop, WHITENED.stop + _DETAIL_AXES)
INPUTS = slice(0, 2 * MAIN_AXES + _DETAIL_AXES + 1)
"""What the ridge regression sees: the two above, the detail axes and `CONSTANT`."""
UNEXPLAINED = INPUTS.stop
"""The squared distance from the main axes, on the scale of `WHITENED`."""
ISOLATION = UNEXPLAINED + 1
"""The logarithm of the mean squared distance to the nearest landmarks."""
NEIGHBOURS = slice(ISOLATION + 1, ISOLATION + 1 + SMOOTHING_NEIGHBOURS)
"""The numbers of the nearest anchors, which are the fitted images without their twins."""
PULLS = slice(NEIGHBOURS.stop, NEIGHBOURS.stop + SMOOTHING_NEIGHBOURS)
"""How much each of those neighbours counts. They sum to less than one, and far less if none is near."""

_WHITENED_LENGTH = 0.4
_TWIN_COSINE = 0.9
_WHITENING_NEIGHBOURS = 4
_WHITENING_ROUNDS = 2
_WHITENING_IMAGES = 2000
_SHRINKAGE = 0.7
_TINY_FOLDER = 30
OWN_PULL = 0.05
_UNEXPLAINED_WEIGHT = 0.5
_REMOTE = 2, 4.5
"""From where to where, in mean squared distances from the mean, an image's pull on the origin grows."""
_REMOTE_PULL = 100
LANDMARKS = 600
ISOLATION_NEIGHBOURS = 12
CONSTANT = 0.5
EPSILON = 1e-4


def fit_geometry(features: Features) -> Arrays:
    """Find the folder's main axes, and the scale on them at which neighbours differ equally every way."""
    geometry = fit_joining(features)
    joined = join(geometry, features)
    axes = principal_axes(joined, MAIN_AXES + _DETAIL_AXES)
    main = joined @ axes[:, :MAIN_AXES]
    main = main[without_twins(main)]
    whitening, gain = _whitening(main)
    origin = np.average(main, axis=0, weights=_pull_on_origin(main @ whitening))
    anchors = (main - origin) @ whitening
    return geometry | {
        "axes": axes,
        "origin": origin,
        "whitening": whitening,
        "gain": gain,
        "anchors": anchors,
    }


def place(geometry: Arrays, features: Features) -> Floats:
    """(images, width), in the columns named above."""
    anchors = geometry["anchors"]
    directions, landmarks = unit(anchors), anchors[:: -(-len(anchors) // LANDMARKS)]
    rows = np.empty((len(features), PULLS.stop), np.float32)
    for block in blocks(len(features)):
        joined = join(geometry, features[block])
        main, detail = np.hsplit(joined @ geometry["axes"], [MAIN_AXES])
        whitened = (main - geometry["origin"]) @ geometry["whitening"]
        unexplained = geometry["gain"] * np.maximum(_energy(joined) - _energy(main), 0)
        isolation = np.log(_room(whitened, landmarks) + unexplained + EPSILON)
        neighbours, pulls = _pulls(whitened, directions)
        smoothed = unit(whitened + np.einsum("in,ind->id", pulls, anchors[neighbours]))
        inputs = [smoothed, whitened, detail, np.full(len(main), CONSTANT)]
        rows[block] = np.column_stack([*inputs, unexplained, isolation, neighbours, pulls])
    return rows


def second_products(geometry: Arrays, embedded: Floats, vectors: Floats) -> Floats:
    """(images, vectors): the products of the images' second features with these, as far as rows tell them."""
    main, detail = np.vsplit(geometry["axes"][-vectors.shape[1] :].T @ vectors.T, [MAIN_AXES])
    from_whitened = one_thread(np.linalg.solve)(geometry["whitening"], main)
    centred = (
        embedded[:, WHITENED] @ from_whitened + geometry["origin"] @ main + embedded[:, _DETAIL] @ detail
    )
    return centred / geometry["second_scale"] + geometry["second_centre"] @ vectors.T


def without_twins(vectors: Floats) -> Mask:
    """Which rows are unlike every earlier one. The frames of a burst would fill a neighbourhood."""
    directions = unit(vectors)
    first = np.empty(len(vectors), bool)
    for block in blocks(len(vectors)):
        twins = directions[block] @ directions[: block.stop].T > _TWIN_COSINE
        first[block] = ~np.tril(twins, block.start - 1).any(axis=1)
    return first


def _whitening(main: Floats) -> tuple[Floats, Floats]:
    """The map that evens out steps between neighbours, which stand in for the variation within a class.

    Also returns the weight of a squared distance in a direction in which no step was seen.
    """
    asked = slice(None, None, -(-len(main) // _WHITENING_IMAGES))
    whitening = np.eye(MAIN_AXES, dtype=np.float32)
    for _ in range(_WHITENING_ROUNDS):
        directions = unit(main @ whitening)
        runs = (directions[asked][block] for block in blocks(len(main[asked])))
        neighbours = np.concatenate([_neighbours(run, directions, _WHITENING_NEIGHBOURS)[0] for run in runs])
        energy, turn = spectrum((main[asked, None] - main[neighbours]).reshape(-1, MAIN_AXES))
        floor = (_SHRINKAGE + _TINY_FOLDER / len(main)) * energy.sum() / min(len(main), MAIN_AXES) + EPSILON
        whitening = turn / np.sqrt(energy / floor + 1)
    scale = _WHITENED_LENGTH / np.sqrt(_energy(main @ whitening).mean() + EPSILON)
    return whitening * scale, np.array([_UNEXPLAINED_WEIGHT * scale**2], np.float32)


def _pull_on_origin(whitened: Floats) -> Floats:
    """Remote images draw the origin out of a class that fills the folder, where it has no direction."""
    remoteness = _energy(whitened) / (_energy(whitened).mean() + EPSILON)
    return np.interp(remoteness, _REMOTE, [1, _REMOTE_PULL]).astype(np.float32)


def _pulls(whitened: Floats, directions: Floats) -> tuple[Ints, Floats]:
    """The columns `NEIGHBOURS` and `PULLS`. In a tiny folder the spare ones pull nothing."""
    neighbours, cosines = _neighbours(unit(whitened), directions, SMOOTHING_NEIGHBOURS)
    pulls = np.maximum(cosines, 0) ** 3
    pulls /= pulls.sum(axis=1, keepdims=True) + OWN_PULL
    spare = [(0, 0), (0, SMOOTHING_NEIGHBOURS - pulls.shape[1])]
    return np.pad(neighbours, spare), np.pad(pulls, spare)


def _room(whitened: Floats, landmarks: Floats) -> Floats:
    distances = _energy(whitened)[:, None] + _energy(landmarks) - 2 * whitened @ landmarks.T
    count = min(ISOLATION_NEIGHBOURS, len(landmarks) // 4 + 1)
    nearest = np.sort(distances, axis=1)[:, 1 : count + 1]
    return np.maximum(nearest, 0).sum(axis=1) / count


def _neighbours(directions: Floats, among: Floats, count: int) -> tuple[Ints, Floats]:
    """The rows and cosines of the nearest `count`, after the very nearest: the image itself or its twin."""
    cosines = directions @ among.T
    count = min(count + 1, len(among))
    rows = np.argpartition(cosines, -count, axis=1)[:, -count:]
    cosines = np.take_along_axis(cosines, rows, axis=1)
    order = cosines.argsort(axis=1)[:, :-1]
    return np.take_along_axis(rows, order, axis=1), np.take_along_axis(cosines, order, axis=1)


def _energy(vectors: Floats) -> Floats:
    return np.einsum("...d,...d->...", vectors, vectors)
