"""From pixels to features: backbones, the runtimes that run them, and the cache."""

import os

from fsosr.features.features import Features

__all__ = ["Features"]

# These libraries report to their makers unless they find this set when they are imported.
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1")
