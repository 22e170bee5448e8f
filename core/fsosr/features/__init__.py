"""From pixels to features: backbones, the runtimes that run them, and the cache."""

from fsosr.features.features import Features

__all__ = ["Features"]
