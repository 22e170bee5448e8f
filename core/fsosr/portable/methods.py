"""The methods that can be exported: from one image's features to its evidence.

Its `tokens` are (depths, kinds, dim), and `second` is the second network's class token, if there is one.
"""

from collections.abc import Callable
from typing import NamedTuple

import ndonnx as ndx
import numpy as np
from ndonnx import Array

from fsosr import arrays
from fsosr.arrays import Arrays
from fsosr.methods.auto import Auto, geometry
from fsosr.methods.auto.geometry import EPSILON
from fsosr.methods.method import Method
from fsosr.methods.prototype import Prototype
from fsosr.portable.operators import energy, floats, gather, top, unit


class GraphEvidence(NamedTuple):
    """`Evidence`, and `Method.directions`."""

    logits: Array
    strangeness: Array
    direction: Array


def _prototype(weights: Arrays, memory: Arrays, tokens: Array, second: Array | None) -> GraphEvidence:
    direction = unit(tokens[-1, 0, :])
    cosines = floats(memory["prototypes"]) @ direction
    return GraphEvidence(cosines, -ndx.max(cosines), direction)


def _auto(weights: Arrays, memory: Arrays, tokens: Array, second: Array | None) -> GraphEvidence:
    """`joining.join`, `geometry.place`, `clues.find_clues` and `clues.strangeness`."""
    joined = ndx.reshape((tokens - floats(weights["centre"])) * floats(weights["scale"][..., None]), (-1,))
    if second is not None:
        second = (unit(second) - floats(weights["second_centre"])) * floats(weights["second_scale"])
        joined = ndx.concat([joined, second])
    projected = joined @ floats(weights["axes"])
    main, detail = projected[: geometry.MAIN_AXES], projected[geometry.MAIN_AXES :]
    whitened = (main - floats(weights["origin"])) @ floats(weights["whitening"])
    unexplained = weights["gain"].item() * ndx.maximum(energy(joined) - energy(main), 0.0)
    neighbours, pulls = _pulls(whitened, weights["anchors"])
    smoothed = unit(whitened + pulls @ gather(floats(weights["anchors"]), neighbours))

    logits = ndx.concat([smoothed, whitened, detail, floats([geometry.CONSTANT])]) @ floats(memory["heads"])
    best = ndx.argmax(logits)
    offset, size = whitened - gather(floats(memory["means"]), best), gather(floats(memory["sizes"]), best)
    squares = energy(offset) / (1 + 1 / size), _room(whitened, weights["anchors"])
    distances = (ndx.log(each + unexplained + EPSILON) for each in squares)
    clues = ndx.stack([-ndx.max(logits), -ndx.sum(logits), *distances])
    blended = clues @ floats(memory["blend"]) + pulls @ gather(floats(memory["company"]), neighbours)
    glaring = clues @ floats(memory["glaring"][:-1]) + floats(memory["glaring"][-1])
    return GraphEvidence(logits, _log_sum(blended, glaring), smoothed)


def _pulls(whitened: Array, anchors: arrays.Floats) -> tuple[Array, Array]:
    count = min(geometry.SMOOTHING_NEIGHBOURS + 1, len(anchors))
    cosines, neighbours = top(floats(arrays.unit(anchors)) @ unit(whitened), count)
    # The very nearest is passed over, as it would be the image itself.
    pulls = ndx.maximum(cosines, 0.0) ** 3 * floats(np.arange(count) > 0)
    return neighbours, pulls / (ndx.sum(pulls) + geometry.OWN_PULL)


def _room(whitened: Array, anchors: arrays.Floats) -> Array:
    landmarks = anchors[:: -(-len(anchors) // geometry.LANDMARKS)]
    count = min(geometry.ISOLATION_NEIGHBOURS, len(landmarks) // 4 + 1)
    nearest = -top(-energy(floats(landmarks) - whitened), min(count + 1, len(landmarks)))[0]
    return (ndx.sum(nearest) - nearest[0]) / count


def _log_sum(first: Array, second: Array) -> Array:
    return ndx.maximum(first, second) + ndx.log(1 + ndx.exp(-ndx.abs(first - second)))


SCORING: dict[type[Method], Callable[[Arrays, Arrays, Array, Array | None], GraphEvidence]] = {
    Auto: _auto,
    Prototype: _prototype,
}
"""For each method that is `portable`."""
