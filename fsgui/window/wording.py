"""Numbers and users' text, as the window writes them."""

import html
import os

from fsosr.features.second import DOWNLOAD_MB
from fsosr.session.snapshot import Snapshot
from fsosr.wording import counted

__all__ = ["counted", "duration", "language_model_cost", "menu_text", "overlay_name", "percent", "tooltip"]

_LANGUAGE_MODEL_SECONDS = 0.2
"""For one image on one of a laptop's threads."""


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{max(1, round(seconds))} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def language_model_cost(images: int) -> str:
    seconds = _LANGUAGE_MODEL_SECONDS / (os.cpu_count() or 1)
    count = images or 1000
    return (
        f"It is a download of {DOWNLOAD_MB} MB, once, and reads {counted(count)} in the background in about "
        f"{duration(max(count * seconds, 60))}."
    )


def overlay_name(snapshot: Snapshot) -> str:
    return "Anomaly map" if snapshot.look.close else "Heat"


def percent(share: float) -> str:
    """Never "100%" for something short of certain."""
    return f"{share if share >= 1 else min(share, 0.99):.0%}"


def tooltip(*lines: str) -> str:
    """Text for a tooltip, which would otherwise render whatever looks like HTML."""
    return "<p style='white-space:pre'>" + "<br>".join(html.escape(line) for line in lines if line) + "</p>"


def menu_text(text: str) -> str:
    """Text for a menu or a button, where a single & would be a mnemonic."""
    return text.replace("&", "&&")
