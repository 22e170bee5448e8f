"""Keeping a value that is costly to work out, for as long as it is current."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    def __init__(self) -> None:
        self._kept: tuple[object, T] | None = None

    def get(self, version: object, make: Callable[[], T]) -> T:
        """Make the value again only if `version` has changed. It must cover all that the value depends on."""
        if self._kept is None or self._kept[0] != version:
            self._kept = version, make()
        return self._kept[1]
