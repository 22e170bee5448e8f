"""One vector for each image, from all its tokens and from the vision-language model's, if it has them."""

from math import prod

import numpy as np

from fsosr.array_api import Array, matmul, namespace
from fsosr.arrays import Arrays, Floats, unit
from fsosr.features import Features
from fsosr.methods.linear import principal_axes, regress

_PATCH_WEIGHT, _TUNED_WEIGHT = 0.45, 1.5
_EARLY_DEPTH_WEIGHT = 0.4
_SECOND_WEIGHT = 0.85
_GUESSING_AXES = 96
_GUESSING_PENALTY = 1.0
_EPSILON = 1e-4


def fit_joining(features: Features) -> Arrays:
    """A centre and a scale for each token, so that the joined vectors have unit mean square.

    The vision-language model is slow, so its features are guessed from the backbone's for the images that it
    has yet to read. They count for more as it reads more of the folder.
    """
    centre, spread = _moments(features.tokens)
    weight = np.full(centre.shape[:2], [1, _PATCH_WEIGHT, _TUNED_WEIGHT][: centre.shape[1]], np.float32)
    weight[:-1] *= _EARLY_DEPTH_WEIGHT
    joining = {"centre": centre, "scale": weight / np.linalg.norm(weight) / spread}
    if features.second is None or not (read := features.has_second).any():
        return joining
    share = _SECOND_WEIGHT * float(read.mean())
    joining["scale"] /= np.hypot(1, share, dtype=np.float32)
    directions = unit(features.second[read])
    centre, spread = _moments(directions)
    scale = np.array([share / np.hypot(1, share) / spread], np.float32)
    first, second = join(joining, features), (directions - centre) * scale
    axes = principal_axes(first, _GUESSING_AXES)
    guess = regress(first[read] @ axes, second, _GUESSING_PENALTY)
    return joining | {"second_centre": centre, "second_scale": scale, "first_axes": axes, "guess": guess}


def joins_second(joining: Arrays) -> bool:
    return "guess" in joining


def join(joining: Arrays, features: Features) -> Array:
    xp, centre = namespace(features.tokens), joining["centre"]
    first = xp.reshape((features.tokens - centre) * joining["scale"][..., None], (-1, prod(centre.shape)))
    if not joins_second(joining):
        return first
    second = matmul(matmul(first, joining["first_axes"]), joining["guess"])
    if features.second is not None:
        read = (unit(features.second) - joining["second_centre"]) * joining["second_scale"]
        second = xp.where(xp.any(features.second != 0, axis=1, keepdims=True), read, second)
    return xp.concat([first, second], axis=1)


def _moments(tokens: Floats) -> tuple[Floats, Floats]:
    """The centre of each token, and its root mean square distance from there."""
    tokens = tokens.astype(np.float32)
    # Counting the origin as one more image keeps a lone image off the centre, where it has no direction.
    centre = tokens.sum(axis=0) / (len(tokens) + 1)
    tokens -= centre
    return centre, np.sqrt(np.einsum("...d,...d->...", tokens, tokens).mean(axis=0)) + _EPSILON
