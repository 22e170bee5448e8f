"""A list of images as the grid shows it: flat, or in titled sections."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fsgui.window.state.query import evenly
from fsgui.window.state.state import State
from fsgui.window.wording import counted
from fsosr.arrays import Ints
from fsosr.session.snapshot import NO_CLASS

SHOWN_PER_GROUP = 12
"""Naming a group confirms the images shown, so they are few enough to take in at a glance."""
_CORE_SHARE = 0.8
"""The images shown come from this most typical share of a group. The rest often hold other classes."""
MAX_SECTIONS = 2000


class Section(NamedTuple):
    title: str
    detail: str
    action: str
    """The text of the button in its header."""
    ids: Ints


@dataclass(frozen=True)
class Listing:
    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    sections: tuple[Section, ...] = ()

    @classmethod
    def of(cls, sections: Iterable[Section]) -> "Listing":
        kept = tuple(section for section in sections if len(section.ids))
        return cls(np.concatenate([section.ids for section in kept]), kept) if kept else cls()

    def without(self, ids: Ints) -> "Listing":
        if not self.sections:
            return Listing(self.ids[~np.isin(self.ids, ids)])
        return self.of(each._replace(ids=each.ids[~np.isin(each.ids, ids)]) for each in self.sections)


def by_class(state: State, rows: Ints, noun: str) -> Listing:
    """`rows` are sorted by class already, and `noun` is what each is counted as."""
    labels = state.snapshot.label[rows]
    sections = []
    for run in np.split(rows, np.flatnonzero(np.diff(labels)) + 1) if len(rows) else []:
        info = state.classes.get(int(state.snapshot.label[run[0]]))
        title = info.name if info else "No class"
        sections.append(Section(title, counted(len(run), noun), "Select", state.snapshot.ids[run]))
    return Listing.of(sections)


def about_the_line(state: State, rows: Ints) -> Listing:
    """The parts that did not pass, and then those that did. `rows` are sorted from the worst already."""
    snapshot = state.snapshot
    passed = (snapshot.label[rows] == snapshot.background) & (snapshot.label[rows] != NO_CLASS)
    return Listing.of(
        [
            Section("Flagged", "the worst first", "Select", snapshot.ids[rows[~passed]]),
            Section("Passed", "the closest to the line first", "Select", snapshot.ids[rows[passed]]),
        ]
    )


def unknown_groups(groups: list[Ints], class_of: Callable[[int], str]) -> Listing:
    """`class_of` names the class that is suggested for an image, if any is."""

    def section(number: int, ids: Ints) -> Section:
        detail = counted(len(ids), "image")
        if inside := class_of(int(ids[0])):
            detail += f" suggested as {inside}, but unlike its examples"
        if len(ids) > SHOWN_PER_GROUP:
            detail += f"; {SHOWN_PER_GROUP} shown, the most typical first"
            # The most typical alone would teach a class so narrow that the rest of it stayed unknown.
            ids = evenly(ids[: max(SHOWN_PER_GROUP, round(_CORE_SHARE * len(ids)))], SHOWN_PER_GROUP)
        return Section(f"Group {number}", detail, "Name this group…", ids)

    return Listing.of(section(number, ids) for number, ids in enumerate(groups[:MAX_SECTIONS], 1))


def duplicates(groups: list[Ints]) -> Listing:
    return Listing.of(
        Section(f"{len(ids):,} near-identical images", "", "Select", np.asarray(ids))
        for ids in groups[:MAX_SECTIONS]
    )


def doubtful(state: State, doubts: list[tuple[int, int]]) -> Listing:
    by_pair = defaultdict(list)
    for image, likelier in doubts:
        row = state.row(image)
        given = None if row is None else state.classes.get(int(state.snapshot.label[row]))
        if given and likelier in state.classes:
            by_pair[given.name, state.classes[likelier].name].append(image)
    return Listing.of(
        Section(f"Labelled {given}", f"looks more like {likelier}", "Select", np.array(ids))
        for (given, likelier), ids in by_pair.items()
    )
