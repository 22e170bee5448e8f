"""Applies a recogniser that version 0.2.0 saved with its method `fixed-camera`. Nothing fits one now.

It is `auto`, shown only the patches that differ from each camera's background.
"""

import numpy as np

from fsosr.arrays import Arrays, Floats, unit
from fsosr.features import Features
from fsosr.methods.auto.auto import Auto

_SAME_VIEW = 0.45
"""The least mean cosine between two frames' layouts. One camera's have about 0.7, and two cameras' 0.1."""
_LAYOUT_CHANNELS = slice(None, None, 4)
_BLUR = 0.9
_FOCUS = 8
_BACKGROUND_LEAK = 0.4
"""How much of the background shows in a subject's patches, which attend to the whole frame."""
_BLOCK = 64


class FixedCamera(Auto):
    needs_patches = True
    joins_second = False
    portable = False

    def embed(self, weights: Arrays, features: Features) -> Floats:
        return super().embed(weights, _subjects(weights["backgrounds"], features))


def _patches(features: Features) -> Floats:
    assert features.patches is not None
    return features.patches


def _layouts(patches: Floats) -> Floats:
    """Unit vectors that say what is where. Every patch counts alike, so a small subject barely moves one."""
    some = patches[..., _LAYOUT_CHANNELS].astype(np.float32)
    return unit(unit(some - some.mean(axis=(1, 2), keepdims=True)).reshape(len(some), -1))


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
