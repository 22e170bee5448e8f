"""The shape of a folder, learnt without labels, and each image's place in it."""

import numpy as np

from fsosr.array_api import Array, gather, in_blocks, matmul, namespace, squared_norm, top_k
from fsosr.arrays import Arrays, Floats, Mask, unit
from fsosr.features import Features
from fsosr.methods.auto.joining import fit_joining, join
from fsosr.methods.linear import blocks, one_thread, principal_axes, spectrum

MAIN_AXES = 96
_DETAIL_AXES = 160
NEIGHBOUR_COUNT = 8

# The columns of an embedded row.
SMOOTHED = slice(0, MAIN_AXES)
WHITENED = slice(MAIN_AXES, 2 * MAIN_AXES)
_DETAIL = slice(WHITENED.stop, WHITENED.stop + _DETAIL_AXES)
INPUTS = slice(0, 2 * MAIN_AXES + _DETAIL_AXES + 1)
"""What the ridge regression sees: the two above, the detail axes and `CONSTANT`."""
DENSITIES = slice(INPUTS.stop, INPUTS.stop + 10)
"""What is known of an image's surroundings without any label. `place` lists the ten."""
_WHITENED_ENERGY, _RAW_ENERGY = DENSITIES.start, DENSITIES.start + 1
NEIGHBOURS = slice(DENSITIES.stop, DENSITIES.stop + NEIGHBOUR_COUNT)
"""The numbers of the nearest anchors, which are the fitted images without their near-duplicates."""
COSINES = slice(NEIGHBOURS.stop, NEIGHBOURS.stop + NEIGHBOUR_COUNT)
"""The cosine to each of those. It is 0 where the folder has too few anchors."""

_WHITENED_LENGTH = 0.4
_DUPLICATE_COSINE = 0.9
_WHITENING_NEIGHBOURS = 4
_WHITENING_ROUNDS = 2
_WHITENING_IMAGES = 2000
_SHRINKAGE = 0.7
_TINY_FOLDER = 30
_OWN_PULL = 0.05
_UNEXPLAINED_WEIGHT = 0.5
_REMOTE = 2, 4.5
"""From where to where, in mean squared distances from the mean, an image's pull on the origin grows."""
_REMOTE_PULL = 100
_LANDMARKS = 600
_NEAREST_LANDMARKS = 12
CONSTANT = 0.5
EPSILON = 1e-4


def fit_geometry(features: Features) -> Arrays:
    """Find the folder's main axes, and the scale on them at which neighbours differ equally every way."""
    geometry = fit_joining(features)
    joined = join(geometry, features)
    axes = principal_axes(joined, MAIN_AXES + _DETAIL_AXES)
    raw = joined @ axes
    raw = raw[without_duplicates(raw[:, :MAIN_AXES])]
    main = raw[:, :MAIN_AXES]
    whitening, gain = _whitening(main)
    origin = np.average(main, axis=0, weights=_pull_on_origin(main @ whitening))
    anchors = (main - origin) @ whitening
    return geometry | {
        "axes": axes,
        "origin": origin,
        "whitening": whitening,
        "gain": gain,
        "anchors": anchors,
        "landmarks": unit(_landmarks(raw)),
    }


def place(geometry: Arrays, features: Features) -> Array:
    """(images, width), in the columns named above."""
    xp, anchors = namespace(features.tokens), geometry["anchors"]
    directions, landmarks = unit(anchors), _landmarks(anchors)

    def rows_of(joined: Array) -> Array:
        raw = matmul(joined, geometry["axes"])
        main, detail = raw[:, :MAIN_AXES], raw[:, MAIN_AXES:]
        whitened = matmul(main - geometry["origin"], geometry["whitening"])
        unexplained = geometry["gain"] * xp.clip(squared_norm(joined) - squared_norm(main), 0.0, None)
        neighbours, cosines, around = _neighbourhood(whitened, anchors, directions)
        raw_cosines = _nearest(unit(raw), geometry["landmarks"], _NEAREST_LANDMARKS + 1)[1][:, 1:]
        # The axes of a small folder fit its own images better than later ones, which would all look odd.
        unfitted = (1 - cosines[:, 0]) * (MAIN_AXES / (MAIN_AXES + anchors.shape[0]))
        neighbours, cosines = neighbours[:, 1:], cosines[:, 1:]
        squares = [squared_norm(whitened), squared_norm(raw), unexplained]
        squares.append(_landmark_distance(whitened, landmarks) + unexplained)
        densities = [
            *(xp.log(square + EPSILON) for square in squares),
            xp.sum(unit(whitened) * unit(around), axis=1),
            cosines[:, 0],
            xp.mean(cosines, axis=1),
            xp.mean(raw_cosines[:, :2], axis=1),
            xp.mean(raw_cosines, axis=1),
            unfitted,
        ]
        scalars = xp.stack([xp.full_like(unexplained, CONSTANT), *densities], axis=1)
        edges = xp.astype(neighbours, xp.float32), cosines
        return xp.concat([unit(whitened + around), whitened, detail, scalars, *edges], axis=1)

    return in_blocks(rows_of, join(geometry, features))


def neighbour_directions(geometry: Arrays, embedded: Array) -> Array:
    """(images, neighbours, width): the `SMOOTHED` columns of the images that are each one's neighbours."""
    xp, anchors = namespace(embedded), geometry["anchors"]
    whitened = gather(anchors, xp.reshape(xp.astype(embedded[:, NEIGHBOURS], xp.int64), (-1,)))
    smoothed = unit(whitened + _neighbourhood(whitened, anchors, unit(anchors))[2])
    return xp.reshape(smoothed, (-1, NEIGHBOUR_COUNT, MAIN_AXES))


def lengths(embedded: Array) -> tuple[Array, Array]:
    """Those of each image's whitened and raw vectors, as columns."""
    xp = namespace(embedded)
    whitened, raw = (xp.exp(embedded[:, at : at + 1] / 2) for at in (_WHITENED_ENERGY, _RAW_ENERGY))
    return whitened, raw


def pulls(cosines: Array) -> Array:
    """How much each neighbour counts in smoothing. They sum to far less than one if none is near."""
    xp, cubes = namespace(cosines), cosines * cosines * cosines
    return cubes / (xp.sum(cubes, axis=1, keepdims=True) + _OWN_PULL)


def to_raw(geometry: Arrays) -> Floats:
    """The matrix that turns `INPUTS` into raw vectors: the features on the folder's axes, not whitened."""
    matrix = np.zeros((INPUTS.stop, MAIN_AXES + _DETAIL_AXES), np.float32)
    matrix[WHITENED, :MAIN_AXES] = one_thread(np.linalg.inv)(geometry["whitening"])
    matrix[_DETAIL, MAIN_AXES:] = np.eye(_DETAIL_AXES)
    matrix[-1, :MAIN_AXES] = geometry["origin"] / CONSTANT
    return matrix


def second_products(geometry: Arrays, embedded: Floats, vectors: Floats) -> Floats:
    """(images, vectors): the products of the images' second features with these, as far as rows tell them."""
    centred = embedded[:, INPUTS] @ (to_raw(geometry) @ (vectors @ geometry["axes"][-vectors.shape[1] :]).T)
    return centred / geometry["second_scale"] + geometry["second_centre"] @ vectors.T


def without_duplicates(vectors: Floats) -> Mask:
    """Which rows are unlike every earlier one. The frames of a burst would fill a neighbourhood."""
    directions = unit(vectors)
    first = np.empty(len(vectors), bool)
    for block in blocks(len(vectors)):
        duplicates = directions[block] @ directions[: block.stop].T > _DUPLICATE_COSINE
        first[block] = ~np.tril(duplicates, block.start - 1).any(axis=1)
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
        count = min(_WHITENING_NEIGHBOURS + 1, len(main))
        neighbours = np.concatenate([_nearest(run, directions, count)[0][:, 1:] for run in runs])
        energy, turn = spectrum((main[asked, None] - main[neighbours]).reshape(-1, MAIN_AXES))
        floor = (_SHRINKAGE + _TINY_FOLDER / len(main)) * energy.sum() / min(len(main), MAIN_AXES) + EPSILON
        whitening = turn / np.sqrt(energy / floor + 1)
    scale = _WHITENED_LENGTH / np.sqrt(squared_norm(main @ whitening).mean() + EPSILON)
    return whitening * scale, np.array([_UNEXPLAINED_WEIGHT * scale**2], np.float32)


def _pull_on_origin(whitened: Floats) -> Floats:
    """Remote images draw the origin out of a class that fills the folder, where it has no direction."""
    remoteness = squared_norm(whitened) / (squared_norm(whitened).mean() + EPSILON)
    return np.interp(remoteness, _REMOTE, [1, _REMOTE_PULL]).astype(np.float32)


def _neighbourhood(whitened: Array, anchors: Array, directions: Array) -> tuple[Array, Array, Array]:
    """The rows and cosines of the nearest anchors, and the weighted mean of all but the first of those.

    The first is no neighbour, because for a fitted image it is the image itself or a near-duplicate.
    """
    rows, cosines = _nearest(unit(whitened), directions, NEIGHBOUR_COUNT + 1)
    return rows, cosines, matmul(pulls(cosines[:, 1:])[:, None, :], gather(anchors, rows[:, 1:]))[:, 0, :]


def _landmarks(vectors: Array) -> Array:
    """An even sample of the anchors, so that a density means the same in any large folder."""
    return vectors[:: -(-vectors.shape[0] // _LANDMARKS), :]


def _landmark_distance(whitened: Array, landmarks: Array) -> Array:
    """The mean squared distance to the nearest landmarks, after the very nearest."""
    xp, count = namespace(whitened), min(_NEAREST_LANDMARKS, landmarks.shape[0] // 4 + 1)
    closeness = matmul(whitened, 2 * landmarks.T) - squared_norm(landmarks)
    nearest = squared_norm(whitened)[:, None] - top_k(closeness, min(count + 1, landmarks.shape[0]))[0]
    return (xp.sum(xp.clip(nearest, 0.0, None), axis=1) - xp.clip(nearest[:, 0], 0.0, None)) / count


def _nearest(directions: Array, among: Array, count: int) -> tuple[Array, Array]:
    """The rows and cosines of the nearest `count`. A missing or opposite one has a cosine of 0."""
    xp = namespace(directions)
    cosines, rows = top_k(matmul(directions, among.T), min(count, among.shape[0]))
    if (missing := count - among.shape[0]) > 0:
        cosines, rows = (
            xp.concat([x, *[xp.zeros_like(x[:, :1])] * missing], axis=1) for x in (cosines, rows)
        )
    return rows, xp.clip(cosines, 0.0, None)
