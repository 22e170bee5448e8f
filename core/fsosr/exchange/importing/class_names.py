"""Finds the class that a label means, however it was typed or a spreadsheet rewrote it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from fsosr.exchange.csv_table import NO_VALUE

_NUMBER = re.compile(r"\d+(\.\d+)?", re.ASCII)


class ClassNames:
    def __init__(self, classes: Iterable[str], synonyms: Mapping[str, str] = {}) -> None:
        self._synonyms = synonyms
        self._exact = {unicodedata.normalize("NFC", name): name for name in classes}
        self._alike = defaultdict(list)
        for name in self._exact.values():
            self._alike[_folded(name)].append(name)
        self._numbers = [name for name in self._exact if _NUMBER.fullmatch(name)]

    def existing(self, label: str) -> list[str]:
        """The session's classes that the label may mean."""
        if exact := self._exact.get(unicodedata.normalize("NFC", label)):
            return [exact]
        return self._alike.get(_folded(label)) or [name for name in self._numbers if _rewrites(name, label)]

    def is_blank(self, label: str) -> bool:
        return not label or (NO_VALUE.fullmatch(label) is not None and label not in self._exact)

    def resolve(self, labels: Counter[str], as_typed: bool) -> dict[str, list[str]]:
        """The classes that each label may mean.

        Labels of a new class that differ only in spelling all get the commonest spelling. With `as_typed`
        they stay apart, as different classes.
        """
        spellings: dict[str, str] = {}
        meant = {}
        for label, _ in labels.most_common():
            key = unicodedata.normalize("NFC", label) if as_typed else _folded(label)
            existing = [
                name for name in self.existing(label) if name == label or not (as_typed and name in labels)
            ]
            synonym = self._synonyms.get(_folded(label))
            if synonym and not existing and not (as_typed and synonym in labels):
                existing = [synonym]
            meant[label] = existing or [spellings.setdefault(key, label)]
        return meant


def _folded(name: str) -> str:
    words = unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("’", "'").split()
    return " ".join(words).removesuffix(".") or name


def _rewrites(name: str, label: str) -> bool:
    """Whether the label may be the class's name after a program took it for a number.

    A spreadsheet saves 007 as 7, and pandas saves it as 7.0. Neither adds other zeros, so the label 1.10 is
    not the class 1.1.
    """
    label = label.removesuffix(".0")
    return bool(_NUMBER.fullmatch(label)) and len(label) <= len(name) and float(label) == float(name)
