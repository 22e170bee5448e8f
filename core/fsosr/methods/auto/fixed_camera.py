"""The `fixed-camera` method: `auto`, shown only what differs from each camera's background.

A backbone's summary of a frame describes the scene, and says little of a small subject. Its patches do.
"""

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, unit
from fsosr.features import Features
from fsosr.methods.auto.auto import Auto
from fsosr.methods.clusters import clusters
from fsosr.progress import OnProgress, Progress, silent

_MOST_FRAMES = 1500
_SAME_VIEW = 0.45
"""The least mean cosine between two frames' layouts. One camera's have about 0.7, and two cameras' 0.1."""
_LEAST_FRAMES = 4
_LAYOUT_CHANNELS = slice(None, None, 4)
_BLUR = 0.9
_FOCUS = 8
_BACKGROUND_LEAK = 0.4
"""How much of the background shows in a subject's patches, which attend to the whole frame."""
_BLOCK = 64


class FixedCamera(Auto):
    needs_patches = True
    fit_sample = _MOST_FRAMES

    def fit(self, features: Features, labels: Ints, on_progress: OnProgress = silent) -> Arrays:
        on_progress(Progress("Finding the cameras' backgrounds"))
        backgrounds = _find_backgrounds(_patches(features)[:: -(-len(features) // _MOST_FRAMES)])
        geometry = super().fit(_subjects(backgrounds, features), labels, on_progress)
        return geometry | {"backgrounds": backgrounds}

    def embed(self, weights: Arrays, features: Features) -> Floats:
        return super().embed(weights, _subjects(weights["backgrounds"], features))


def _patches(features: Features) -> Floats:
    assert features.patches is not None
    return features.patches


def _layouts(patches: Floats) -> Floats:
    """Unit vectors that say what is where. Every patch counts alike, so a small subject barely moves one."""
    some = patches[..., _LAYOUT_CHANNELS].astype(np.float32)
    return unit(unit(some - some.mean(axis=(1, 2), keepdims=True)).reshape(len(some), -1))


def _find_backgrounds(patches: Floats) -> Floats:
    """(backgrounds, height, width, dim): the mean of all frames, and then of each view that recurs."""
    views = clusters(_layouts(patches), _SAME_VIEW, _LEAST_FRAMES)
    means = [patches[view].mean(axis=0, dtype=np.float32) for view in views]
    return np.stack([patches.mean(axis=0, dtype=np.float32), *means]).astype(np.float16)


def _subjects(backgrounds: Floats, features: Features) -> Features:
    """The mean of the patches that differ most from their background, in place of a frame's own tokens."""
    # Importing scipy would slow the opening of every session.
    from scipy.ndimage import gaussian_filter

    patches, views = _patches(features), _layouts(backgrounds)
    tokens = np.empty((len(patches), 1, 2, patches.shape[-1]), np.float32)
    for start in range(0, len(patches), _BLOCK):
        frames = patches[start : start + _BLOCK].astype(np.float32)
        likeness = _layouts(frames) @ views.T
        # A picture from no known camera, such as an example from elsewhere, is set against all frames.
        likeness[:, 0] = _SAME_VIEW
        behind = backgrounds[likeness.argmax(axis=1)].astype(np.float32)
        change = frames - behind
        # A subject covers neighbouring patches; a vision transformer's own stray patches stand alone.
        heat = gaussian_filter(
            np.einsum("ihwd,ihwd->ihw", change, change), _BLUR, mode="nearest", axes=(1, 2)
        )
        heat += 1e-6
        focus = (heat / heat.max(axis=(1, 2), keepdims=True)) ** _FOCUS
        focus /= focus.sum(axis=(1, 2), keepdims=True)
        subject = np.einsum("ihw,ihwd->id", focus, frames - _BACKGROUND_LEAK * behind)
        tokens[start : start + _BLOCK] = subject[:, None, None]
    return Features(tokens)
