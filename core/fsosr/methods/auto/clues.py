"""Four clues to a stranger, read from the image itself and from the company that it keeps.

doubt: no class scores high. drift: all the scores together are low, as they are where the folder has images
and the examples have none. distance: the image is far from its best class. isolation: it has few neighbours.

Where strangers are rare, each is isolated and only its own clues tell. Where they are common they keep each
other company, and the clues of a whole neighbourhood are surer than one image's. So the weights follow how
crowded with strangers the folder looks. A second opinion, on the own clues alone, sees to it that a
glaring stranger counts in any folder. The weights were fitted on real folders, to rank strangers first.
"""

import numpy as np

from fsosr.array_api import Array, gather, log_add_exp, namespace, squared_norm
from fsosr.arrays import Arrays, Floats, Ints, logistic
from fsosr.methods.auto.geometry import EPSILON, ISOLATION, NEIGHBOURS, PULLS, UNEXPLAINED, WHITENED
from fsosr.methods.method import Expectation
from fsosr.methods.scenes import scene_pieces

# The weights of an image's own clues, then of its company's.
_WHEN_RARE = np.array([[4.4, 0.7, 0.2, 5.3], [0.2, -1.4, -2.3, -2.3]])
_WHEN_CROWDED = np.array([[1.3, 2.0, 1.8, -2.7], [6.6, 1.8, 5.9, -3.9]])
_GLARING, _GLARING_ODDS = np.array([8.0, 2.0, 2.5, 2.2]), -3.1
"""The weights of the own clues in a second opinion, and its handicap at the folder's average image."""
_SIGNS = np.array([5.7, 1.2, 7.1])
_NO_SIGN, _UNCROWDED = -0.75, -2.5
_FEW_TESTED = 5
_SHARE_ODDS = -2.2, 1.6
"""The log-odds of the unknown share where crowding is 0, and their rise with it."""
_SLOPE = 1.3
_NAMES_TEMPERATURE = 0.092
_SPREADING_ROUNDS = 3


def find_clues(embedded: Floats, logits: Floats, means: Floats, sizes: Floats) -> Floats:
    """(images, 4). `means` and `sizes` are those of each image's best class."""
    xp, offset = namespace(embedded), embedded[:, WHITENED] - means
    # The mean of n scenes is itself off by 1/n of their variance.
    distance = squared_norm(offset) / (1 + 1 / sizes) + embedded[:, UNEXPLAINED]
    top, total = xp.max(logits, axis=1), xp.sum(logits, axis=1)
    return xp.stack([-top, -total, xp.log(distance + EPSILON), embedded[:, ISOLATION]], axis=1)


def crowding(folder: Floats, company: Floats, held_out: Floats, held_weights: Floats) -> float:
    """The log-odds that strangers crowd a folder, from its images' clues and their company's.

    The signs are that images lie much nearer to their neighbours than to their class, that neighbourhoods
    differ widely in strangeness, and that the folder raises more doubt than held-out examples do.
    """
    if not len(folder):
        return _NO_SIGN
    doubt, _, distance, isolation = folder.mean(axis=0)
    more_doubt = (doubt - held_out[:, 0]) @ held_weights / (held_weights.sum() + _FEW_TESTED)
    return float(_NO_SIGN + _SIGNS @ [distance - isolation, (company @ _WHEN_CROWDED[1]).std(), more_doubt])


def clue_weights(crowded: float) -> Floats:
    """(2, 4): the weights of an image's own clues, and of its company's."""
    return _WHEN_RARE + logistic(np.array(crowded)).item() * (_WHEN_CROWDED - _WHEN_RARE)


def second_opinion(blend: Floats, average: Floats) -> Floats:
    """Its four weights and its offset, in a folder whose images have these `average` clues."""
    return np.append(_GLARING, _GLARING_ODDS + average @ (blend - _GLARING))


def strangeness(memory: Arrays, clues: Floats, company: Floats) -> Floats:
    """Either opinion is enough to make an image strange. `company` is its clues already weighed."""
    return log_add_exp(
        clues @ memory["blend"] + company, clues @ memory["glaring"][:-1] + memory["glaring"][-1]
    )


def expectation(crowded: float, scenes: Ints, from_names: float) -> Expectation:
    """The frames of a scene keep each other company too, so crowding says less where scenes are long.

    A name takes in some strangers and errs on whole groups, which no held-out example can show.
    """
    if len(scenes):
        crowded = _UNCROWDED + (crowded - _UNCROWDED) * (scene_pieces(scenes).max() + 1) / len(scenes)
    share_odds = _SHARE_ODDS[0] + _SHARE_ODDS[1] * float(np.clip(crowded + from_names**2, -6, 6))
    return Expectation(share_odds, _SLOPE, _NAMES_TEMPERATURE * from_names**0.5)


def spread_to_anchors(embedded: Floats, clues: Floats, anchors: int) -> Floats:
    """(anchors, 4): how far the images' clues are above their mean, averaged around each anchor.

    Each round hands the clues from the images to their neighbours among the anchors, and back.
    """
    neighbours, pulls = embedded[:, NEIGHBOURS].astype(np.intp), embedded[:, PULLS].astype(np.float64)

    def gathered(values: Floats) -> Floats:
        return np.bincount(neighbours.ravel(), (pulls * values[:, None]).ravel(), anchors).astype(np.float64)

    mass = gathered(np.ones(len(clues))) + EPSILON
    company = np.empty((anchors, clues.shape[1]), np.float32)
    for column, clue in enumerate(clues.T):
        values = clue - clue.sum() / max(len(clue), 1)
        for _ in range(_SPREADING_ROUNDS):
            company[:, column] = gathered(values) / mass
            values = np.einsum("in,in->i", pulls, company[neighbours, column])
    return company


def from_anchors(embedded: Array, company: Array) -> Array:
    """The anchors' values, averaged over each image's neighbours."""
    xp, pulls = namespace(embedded), embedded[:, PULLS]
    values = gather(company, xp.astype(embedded[:, NEIGHBOURS], xp.int64))
    return xp.sum(values * (pulls if company.ndim == 1 else pulls[..., None]), axis=1)
