"""Adding, renaming, recolouring, merging and deleting classes."""

import colorsys
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, islice
from unicodedata import normalize

from fsosr.errors import UserError
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.recognising.state import Mode
from fsosr.session.snapshot import ClassInfo, Label

MAX_CLASSES = 1000
SUPPORT_CLASSES = "support_classes"
"""The setting that gives the class id which each subfolder of examples went to, by the subfolder's name."""

# Okabe and Ito's colours, then some of Paul Tol's: both sets are made for colour-blind readers.
_PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#882255", "#44aa99", "#999933", "#aa4499", "#6655cc"),
)
_GOLDEN_TURN = 0.381966


class Classes(Operations):
    """A session's classes, by name. Each change is one undoable step."""

    def names(self) -> list[str]:
        """The names of all the classes."""
        return [info.name for info in self._project.decisions.classes.values()]

    def find(self, name: str) -> ClassInfo | None:
        return self._by_key().get(_key(name))

    @operation(writes=True, repeatable=False)
    def add(self, name: str) -> None:
        """Add a class that has no examples yet."""
        self._refuse_taken(name)
        self._project.decisions.change(f"add class {name}", classes=self.provide([name])[1])

    @operation(writes=True, repeatable=False)
    def rename(self, name: str, new_name: str) -> None:
        """Give a class a name that no other has."""
        info = self.named(name)
        if _key(new_name) != _key(name):
            self._refuse_taken(new_name)
        self._project.decisions.change(
            f"rename {name}",
            classes={info.id: info._replace(name=new_name.strip())},
            settings=self._background_passed(info, info),
        )

    @operation(writes=True)
    def describe(self, name: str, description: str) -> None:
        """Say in a few words what a class looks like, for the second network; or take that back with ""."""
        info = self.named(name)._replace(description=description.strip())
        self._project.decisions.change(f"describe {name}", classes={info.id: info})

    @operation(writes=True)
    def recolour(self, name: str, colour: str) -> None:
        """Give a class a colour, written as #rrggbb."""
        if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
            raise UserError(f"{colour!r} is not a colour; write it as #rrggbb.")
        info = self.named(name)
        self._project.decisions.change(
            f"recolour {name}", classes={info.id: info._replace(colour=colour.lower())}
        )

    @operation(writes=True, repeatable=False)
    def merge(self, name: str, into: str) -> None:
        """Give all of one class's images to another, and remove it."""
        source, target = self.named(name), self.named(into)
        if source == target:
            raise UserError("A class cannot be merged into itself; choose another one.")
        decisions = self._project.decisions
        members, support = decisions.members(source.id), decisions.setting(SUPPORT_CLASSES, {})
        moved = {item: label._replace(class_id=target.id, vouched=None) for item, label in members.items()}
        support = {subfolder: target.id if id_ == source.id else id_ for subfolder, id_ in support.items()}
        settings = {SUPPORT_CLASSES: support or None, **self._background_passed(source, target)}
        self._remove(f"merge {name} into {into}", source, moved, settings)

    @operation(writes=True, repeatable=False)
    def delete(self, name: str) -> None:
        """Remove a class. Its images become unlabelled."""
        info = self.named(name)
        self._remove(
            f"delete class {name}", info, dict.fromkeys(self._project.decisions.members(info.id)), {}
        )

    def provide(self, names: Iterable[str]) -> tuple[dict[str, int], dict[int, ClassInfo]]:
        """Each name's class id, and the rows of the new classes, for the caller's step to add."""
        known = {key: info.id for key, info in self._by_key().items()}
        colours = _free_colours({info.colour for info in self._project.decisions.classes.values()})
        ids: dict[str, int] = {}
        new: dict[int, ClassInfo] = {}
        for name in names:
            if _key(name) not in known:
                if len(known) >= MAX_CLASSES:
                    raise UserError(f"A session holds at most {MAX_CLASSES:,} classes; merge or delete some.")
                class_id = known[_key(name)] = self._project.decisions.next_class_id + len(new)
                new[class_id] = ClassInfo(class_id, name.strip(), next(colours))
            ids[name] = known[_key(name)]
        return ids, new

    def _background_passed(self, source: ClassInfo, target: ClassInfo) -> dict[str, object]:
        """The setting that keeps the background class, which may have been that by its name alone."""
        return {"background": target.id} if self._project.contents.background == source.id else {}

    def _remove(
        self, title: str, info: ClassInfo, labels: Mapping[int, Label | None], settings: Mapping[str, object]
    ) -> None:
        if self._project.recognition.mode is not Mode.LIVE:
            raise UserError("The frozen recogniser needs all of its classes; unfreeze it first.")
        self._project.decisions.change(title, classes={info.id: None}, labels=labels, settings=settings)

    def _by_key(self) -> dict[str, ClassInfo]:
        return {_key(info.name): info for info in self._project.decisions.classes.values()}

    def named(self, name: str) -> ClassInfo:
        if info := self.find(name):
            return info
        raise UserError(f"There is no class called {name!r}; check the spelling.")

    def _refuse_taken(self, name: str) -> None:
        if self.find(name):
            raise UserError(f"There is already a class called {name!r}; choose another name or merge them.")


def _key(name: str) -> str:
    """What makes two names the same. macOS spells an accent in a folder's name otherwise than a keyboard."""
    if not name.strip():
        raise UserError("A class needs a name; type one.")
    return normalize("NFC", name.strip())


def _free_colours(taken: set[str]) -> Iterator[str]:
    hues = (step * _GOLDEN_TURN % 1 for step in count())
    spread = (
        "#" + bytes(int(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.6, 0.8)).hex() for hue in hues
    )
    return chain((colour for colour in _PALETTE if colour not in taken), islice(spread, len(taken), None))
