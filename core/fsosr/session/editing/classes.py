"""Finding classes by name, and creating those that a change needs."""

import colorsys
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import TYPE_CHECKING
from unicodedata import normalize

from fsosr.errors import UserError
from fsosr.labels import Answer
from fsosr.session.snapshot import ClassInfo

if TYPE_CHECKING:
    from fsosr.session.storage.decisions import Decisions

MAX_CLASSES = 1000

SUPPORT_CLASSES, BOX_CLASSES = "support_classes", "box_classes"
"""The settings that give the class id to which each subfolder of examples, and each box category, went."""

# Okabe and Ito's colours, then some of Paul Tol's: both sets are made for colour-blind readers.
_PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#882255", "#44aa99", "#999933", "#aa4499", "#6655cc"),
)
_GOLDEN_TURN = 0.381966


class ClassNames:
    """A session's classes by name. It saves nothing, but collects new and altered classes in `changed`."""

    def __init__(self, decisions: "Decisions") -> None:
        self._decisions, self._infos = decisions, decisions.classes
        self._ids = {_key(info.name): id_ for id_, info in self._infos.items()}
        self._colours = _free_colours({info.colour for info in self._infos.values()})
        self.changed: dict[int, ClassInfo | None] = {}

    @property
    def next_id(self) -> int:
        """Every class that is added from now on has at least this id."""
        return max(self._infos, default=-1) + 1

    def __contains__(self, class_id: int) -> bool:
        return class_id in self._infos

    def find(self, name: str) -> ClassInfo | None:
        return self._infos[self._ids[_key(name)]] if _key(name) in self._ids else None

    def name_of(self, class_id: int) -> str:
        return self._infos[class_id].name

    def spelt(self, answer: Answer) -> Answer:
        """The answer, with its class's name spelt as the session spells it."""
        return (
            answer._replace(label=info.name) if answer.label and (info := self.find(answer.label)) else answer
        )

    def provide(self, name: str) -> int:
        """The id of the class with this name, which is created if it is new."""
        if _key(name) not in self._ids:
            if len(self._ids) >= MAX_CLASSES:
                raise UserError(f"A session holds at most {MAX_CLASSES:,} classes; merge or delete some.")
            self.put(
                ClassInfo(max(self._decisions.next_class_id, self.next_id), name.strip(), next(self._colours))
            )
        return self._ids[_key(name)]

    def put(self, info: ClassInfo) -> None:
        self._ids = {key: id_ for key, id_ in self._ids.items() if id_ != info.id}
        self._ids[_key(info.name)] = info.id
        self._infos[info.id] = self.changed[info.id] = info


def _key(name: str) -> str:
    """The form in which names are compared. macOS encodes an accent in a folder's name unlike a typed one."""
    if not name.strip():
        raise UserError("A class needs a name; type one.")
    return normalize("NFC", name.strip())


def _free_colours(taken: set[str]) -> Iterator[str]:
    hues = (step * _GOLDEN_TURN % 1 for step in count())
    spread = (
        "#" + bytes(int(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.6, 0.8)).hex() for hue in hues
    )
    return chain((colour for colour in _PALETTE if colour not in taken), islice(spread, len(taken), None))
