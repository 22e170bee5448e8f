"""Counts and lists as every report and message writes them, and names as every search reads them."""

from collections.abc import Mapping, Sequence
from unicodedata import normalize


def counted(count: int, noun: str = "image") -> str:
    plural = "es" if noun.endswith("x") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def tallied(counts: Mapping[str, int]) -> str:
    """As in "3 confirmed, 1 rejected", without the zeros."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def itemised(counts: Mapping[str, int]) -> str:
    """As in "damaged files (1), lines without a box (3)", without the zeros."""
    return ", ".join(f"{name} ({count:,})" for name, count in counts.items() if count)


def listed(names: Sequence[str], most: int = 8) -> str:
    """Users' names in quotation marks, the first few of many."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"“{name}”" for name in names[:most]) + more


def without_words(names: Sequence[str]) -> str:
    return f"The second network can make nothing of {listed(names)}; give a description, or examples."


def spellings(text: str) -> set[str]:
    """What to look for in file names without their case. A Mac stores an accent apart from its letter."""
    return {normalize("NFC", text).casefold(), normalize("NFD", text).casefold()}
