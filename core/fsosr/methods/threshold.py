"""The automatic threshold.

A flagged known image costs the user a glance, while a missed stranger becomes a wrong label that nobody sees.
So the threshold does not wait until unknown is the likelier answer, which it seldom is where strangers are
rare. It flags as much as it can for a small share of the known images.
"""

import numpy as np

from fsosr.methods.boundary import Boundary, Samples, chance_unknown

_KNOWN_FLAGGED = 0.058
_MORE_PER_SHARE, _MOST_MORE = 0.55, 0.16
"""In a crowded folder the chances of the strangest images are too low, and overstate the known among them."""
_MORE_ONCE_PROVEN = 0.035
"""Rejected images prove that there are strangers, and so that the glances are not in vain."""
_FEW_TESTED = 4
"""With fewer held-out scenes than this, a crowded look may only mean that the examples are narrow."""
_NEAR_CLASS, _LITTLE_OF_THE_WAY = 0.1, 0.45
_WORTH_A_GLANCE = 0.028
_ALWAYS_FLAGGED = 0.75


def automatic_threshold(samples: Samples, boundary: Boundary) -> float:
    """The unknown score above which to flag."""
    strangeness = np.sort(samples.population)
    unknown = chance_unknown(strangeness, *boundary)
    share, known = unknown.mean(), 1 - unknown
    affordable = np.interp((1 - _budget(samples, share)) * known.sum(), known.cumsum() - known / 2, unknown)
    # Where strangers stand well apart there is no need to spend it all. An image is spared if it is less
    # likely to be one than the folder's average image, or has come little of the way to another class.
    thresholds = [affordable, share]
    if len(samples.forgotten):
        typical = np.average(strangeness, weights=known)
        way = np.quantile(samples.forgotten, [_NEAR_CLASS]) - typical
        thresholds.append(chance_unknown(typical + _LITTLE_OF_THE_WAY * way, *boundary).item())
    return float(np.clip(max(thresholds), _WORTH_A_GLANCE, _ALWAYS_FLAGGED))


def _budget(samples: Samples, share: float) -> float:
    """The share of the known images that may be flagged, as far as the unknown scores tell."""
    tested, rejected = samples.held_weights.sum() + 1, len(samples.rejected)
    more = min(_MORE_PER_SHARE * share + _MORE_ONCE_PROVEN * rejected / (rejected + 1), _MOST_MORE)
    return _KNOWN_FLAGGED + more * tested / (tested + _FEW_TESTED)
