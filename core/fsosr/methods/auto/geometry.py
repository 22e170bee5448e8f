"""The shape of a folder, learnt without labels, and each image's place in it."""

import numpy as np

from fsosr.array_api import Array, gather, in_blocks, namespace, squared_norm, top_k
from fsosr.arrays import Arrays, Floats, Mask, unit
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


def place(geometry: Arrays, features: Features) -> Array:
    """(images, width), in the columns named above."""
    xp, anchors = namespace(features.tokens), geometry["anchors"]
    directions, landmarks = unit(anchors), anchors[:: -(-anchors.shape[0] // LANDMARKS), :]

    def rows_of(joined: Array) -> Array:
        projected = joined @ geometry["axes"]
        main, detail = projected[:, :MAIN_AXES], projected[:, MAIN_AXES:]
        whitened = (main - geometry["origin"]) @ geometry["whitening"]
        unexplained = geometry["gain"] * xp.clip(squared_norm(joined) - squared_norm(main), 0.0, None)
        isolation = xp.log(_room(whitened, landmarks) + unexplained + EPSILON)
        neighbours, pulls = _pulls(whitened, directions)
        smoothed = unit(whitened + (pulls[:, None, :] @ gather(anchors, neighbours))[:, 0, :])
        scalars = xp.stack([xp.full_like(isolation, CONSTANT), unexplained, isolation], axis=1)
        return xp.concat(
            [smoothed, whitened, detail, scalars, xp.astype(neighbours, xp.float32), pulls], axis=1
        )

    return in_blocks(rows_of, join(geometry, features))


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
    scale = _WHITENED_LENGTH / np.sqrt(squared_norm(main @ whitening).mean() + EPSILON)
    return whitening * scale, np.array([_UNEXPLAINED_WEIGHT * scale**2], np.float32)


def _pull_on_origin(whitened: Floats) -> Floats:
    """Remote images draw the origin out of a class that fills the folder, where it has no direction."""
    remoteness = squared_norm(whitened) / (squared_norm(whitened).mean() + EPSILON)
    return np.interp(remoteness, _REMOTE, [1, _REMOTE_PULL]).astype(np.float32)


def _pulls(whitened: Array, directions: Array) -> tuple[Array, Array]:
    """The columns `NEIGHBOURS` and `PULLS`. In a tiny folder the spare ones pull nothing."""
    xp = namespace(whitened)
    neighbours, cosines = _neighbours(unit(whitened), directions, SMOOTHING_NEIGHBOURS)
    if (spare := SMOOTHING_NEIGHBOURS + 1 - directions.shape[0]) > 0:
        nothing = [xp.zeros_like(whitened[:, :1])] * spare
        cosines = xp.concat([cosines, *nothing], axis=1)
        neighbours = xp.concat([neighbours, *(xp.astype(each, xp.int64) for each in nothing)], axis=1)
    pulls = xp.clip(cosines, 0.0, None) ** 3
    return neighbours, pulls / (xp.sum(pulls, axis=1, keepdims=True) + OWN_PULL)


def _room(whitened: Array, landmarks: Array) -> Array:
    """The mean squared distance to the nearest landmarks, after the very nearest."""
    xp, count = namespace(whitened), min(ISOLATION_NEIGHBOURS, landmarks.shape[0] // 4 + 1)
    closeness = whitened @ (2 * landmarks.T) - squared_norm(landmarks)
    nearest = squared_norm(whitened)[:, None] - top_k(closeness, min(count + 1, landmarks.shape[0]))[0]
    return (xp.sum(xp.clip(nearest, 0.0, None), axis=1) - xp.clip(nearest[:, 0], 0.0, None)) / count


def _neighbours(directions: Array, among: Array, count: int) -> tuple[Array, Array]:
    """The rows and cosines of the nearest `count`, after the very nearest: the image itself or its twin."""
    cosines, rows = top_k(directions @ among.T, min(count + 1, among.shape[0]))
    return rows[:, 1:], cosines[:, 1:]
