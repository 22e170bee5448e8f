"""Numbers and users' text, as the window writes them."""

import html

from fsosr.wording import counted

__all__ = ["counted", "duration", "menu_text", "percent", "tooltip"]


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{max(1, round(seconds))} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def percent(share: float) -> str:
    """Never "100%" for something short of certain."""
    return f"{share if share >= 1 else min(share, 0.99):.0%}"


def tooltip(*lines: str) -> str:
    """Text for a tooltip, which would otherwise render whatever looks like HTML."""
    return "<p style='white-space:pre'>" + "<br>".join(html.escape(line) for line in lines if line) + "</p>"


def menu_text(text: str) -> str:
    """Text for a menu or a button, where a single & would be a mnemonic."""
    return text.replace("&", "&&")
