"""Works out what a source of labels would change. It changes nothing itself."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fsosr.bulk import without_collecting
from fsosr.exchange.importing.camtrap_dp import is_package
from fsosr.exchange.importing.class_names import ClassNames
from fsosr.exchange.importing.entries import Entry, EntryReader, Fault, Skip
from fsosr.exchange.importing.matching import ImageIndex, KnownImages, Matcher
from fsosr.exchange.importing.plan import Disagreement, ImportPlan, Layout, NewObject, about
from fsosr.exchange.importing.sources import keyword_table, read_table
from fsosr.exchange.importing.table import ColumnChoice, Columns, Table, choose_columns
from fsosr.exchange.mapping import Originals, same_edges
from fsosr.images.find import MAPPING_FILE, is_export
from fsosr.labels import Answer, Fields, Outcome, compare
from fsosr.progress import OnProgress, Progress, silent, tracked
from fsosr.results import Edges

_ROWS_PER_REPORT = 200
_NAMES_IN_A_NOTE = 10


@without_collecting()
def plan_import(
    source: Path,
    known: KnownImages,
    choice: ColumnChoice,
    on_progress: OnProgress = silent,
    overwrite: bool = False,
) -> ImportPlan:
    """From a file of labels, an export, or the keywords of the images in a folder."""
    on_progress(Progress("Opening the table"))
    if source.name == MAPPING_FILE and is_export(source.parent):
        source = source.parent
    if source.is_dir() and not (is_export(source) or is_package(source)):
        table, name = keyword_table(source, known, on_progress), f"the keywords in {source.name}"
    else:
        table, name = read_table(source, choice), source.name
    images, names = ImageIndex(known), ClassNames(known.classes, known.synonyms)
    columns = choose_columns(table, choice, names, images.folder_names)
    plan = ImportPlan(name, _layout(table, columns), overwrites=overwrite, classes=frozenset(known.classes))
    if columns.path is None or not columns.labels:
        wanted = "names the images" if columns.path is None else "holds the labels"
        return replace(plan, question=f"Choose the column that {wanted}: {', '.join(table.headings)}.")
    reader = EntryReader(table, columns, names, table.originals or Originals.near(source.parent))
    remarks = _Remarks()
    rows = tracked("Reading the table", table.rows, on_progress, table.length, _ROWS_PER_REPORT)
    entries = list(remarks.usable(reader.read(rows)))
    labels = Counter(entry.answer.label for entry in entries if isinstance(entry.answer, Answer))
    meant = names.resolve(labels, as_typed=reader.is_ours)
    matcher = Matcher(images, (entry.path for entry in entries), source.parent)
    planner = _Planner(known, matcher, remarks)
    for entry in tracked("Finding the images", entries, on_progress, len(entries), _ROWS_PER_REPORT):
        planner.match(entry, meant)
    notes = [*table.notes, *_notes(table, columns, matcher, meant)]
    return planner.complete(replace(plan, notes=notes, is_ours=reader.is_ours), on_progress)


def _layout(table: Table, columns: Columns) -> Layout:
    def headings(positions: Sequence[int]) -> tuple[str, ...]:
        return tuple(table.headings[position] for position in positions)

    path = "" if columns.path is None else table.headings[columns.path]
    return Layout(tuple(table.headings), path, headings(columns.folders), headings(columns.labels))


def _notes(table: Table, columns: Columns, matcher: Matcher, meant: dict[str, list[str]]) -> Iterator[str]:
    """A sentence for each guess that was made in reading the table, and that the counts do not show."""
    if columns.rivals:
        yield f"Labels could also come from {' or '.join(repr(table.headings[at]) for at in columns.rivals)}."
    if columns.status is not None and table.headings[columns.status] not in ("status", "file_status"):
        yield f"Only the rows that a person checked are taken, going by {table.headings[columns.status]!r}."
    for top, root in matcher.folders.renamed:
        yield f"The table's folder {'/'.join(top)!r} is taken to be the scanned folder {root[-1]!r}."
    respelt = [
        f"{label!r} as {names[0]!r}" for label, names in meant.items() if len(names) == 1 and names != [label]
    ]
    if respelt:
        more = ", and more" if respelt[_NAMES_IN_A_NOTE:] else ""
        yield f"Labels that name the same class are joined: {', '.join(respelt[:_NAMES_IN_A_NOTE])}{more}."


class _Remarks:
    """Why rows were not taken."""

    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self._problems: list[tuple[int, str]] = []

    def usable(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Those that bring a label or fields."""
        for entry in entries:
            if isinstance(entry.answer, Fault):
                self.refuse(entry, entry.answer)
            elif isinstance(entry.answer, Skip) and not entry.fields:
                self.skipped[entry.answer] += 1
            else:
                yield entry

    def refuse(self, entry: Entry, reason: str) -> None:
        self._problems.append((entry.line, about(entry.line, entry.name, reason)))

    def problems(self) -> list[str]:
        return [text for _, text in sorted(self._problems)]


class _Target(NamedTuple):
    """The item that a row is about. For a box that the session lacks, `item` is its image."""

    item: int
    answer: Answer | None
    new_box: Edges | None = None
    has_objects: bool = False


class _Offer(NamedTuple):
    answer: Answer
    entry: Entry


class _Planner:
    def __init__(self, known: KnownImages, matcher: Matcher, remarks: _Remarks) -> None:
        self._known, self._matcher, self._remarks = known, matcher, remarks
        self._offers: dict[_Target, list[_Offer]] = {}
        self._fields: dict[_Target, Fields] = {}
        self._firsts: dict[str, int] = {}
        """Copies share a label, so the first that a row names stands for them all."""
        self._answer = cache(Answer)

    def match(self, entry: Entry, meant: dict[str, list[str]]) -> None:
        """`meant` has the classes that each label may mean."""
        answer, found = entry.answer, self._find(entry)
        if isinstance(found, Fault):
            self._remarks.refuse(entry, found)
        elif isinstance(answer, Answer) and len(names := meant[answer.label]) > 1:
            self._remarks.refuse(entry, f"may be {' or '.join(map(repr, names))}; spell it as one.")
        else:
            if entry.sums_up and found.has_objects:
                self._remarks.skipped["summing up objects"] += 1
            elif isinstance(answer, Answer):
                offer = _Offer(self._answer(answer.rank, meant[answer.label][0]), entry)
                self._offers.setdefault(found, []).append(offer)
            if entry.fields:
                self._fields[found] = {**self._fields.get(found, {}), **entry.fields}

    def complete(self, plan: ImportPlan, on_progress: OnProgress) -> ImportPlan:
        changes: dict[Answer, list[int]] = {}
        new: dict[_Target, Answer | None] = {target: None for target in self._fields if target.new_box}
        disagreements, unchanged = {}, 0
        for target, offers in tracked(
            "Comparing labels", self._offers.items(), on_progress, len(self._offers), 10_000
        ):
            if not (offer := self._agreed(offers)):
                continue
            (theirs, entry), mine = offer, target.answer
            outcome = compare(mine, theirs)
            if target.new_box:
                new[target] = theirs
            elif outcome is Outcome.TAKEN:
                changes.setdefault(theirs, []).append(target.item)
            elif outcome is Outcome.ALREADY_THERE:
                unchanged += 1
            elif mine and outcome is Outcome.DISAGREES:
                disagreements[target.item] = Disagreement(mine, theirs, entry.line, entry.name)
            else:
                self._remarks.skipped["less certain than the session's label"] += 1
        return replace(
            plan,
            changes={answer: np.array(ids) for answer, ids in changes.items()},
            fields=dict(self._changed_fields(plan.overwrites)),
            new_objects=[
                NewObject(target.item, target.new_box, answer, self._fields.get(target, {}))
                for target, answer in new.items()
                if target.new_box
            ],
            disagreements=disagreements,
            unchanged=unchanged,
            skipped=dict(+self._remarks.skipped),
            problems=self._remarks.problems(),
        )

    def _find(self, entry: Entry) -> _Target | Fault:
        known, found = self._known, self._matcher.find(entry.path)
        if not found and self._matcher.has_namesake(entry.path):
            return Fault(
                "is a file on this computer, and differs from the session's image of that name; scan it."
            )
        if not found:
            return Fault("matches no image in the session; check the path, or scan its folder.")
        picture = known.picture_hash[found[0]]
        if len(found) > 1 and any(known.picture_hash[index] != picture for index in found):
            return Fault(f"matches {len(found):,} images; give more of its path.")
        if not picture:
            return Fault("is unreadable, so it cannot take a label.")
        first, boxes = self._firsts.setdefault(picture, found[0]), known.boxes.get(picture, {})
        if not entry.box:
            has_objects = any(box.is_object for box in boxes.values())
            return _Target(known.ids[first], known.answer(first), has_objects=has_objects)
        if not (edges := same_edges(entry.box, boxes)):
            return _Target(known.ids[first], None, entry.box)
        if not boxes[edges].is_object:
            return Fault("is a box that you have moved or removed since; label the object in the window.")
        return _Target(boxes[edges].id, boxes[edges].answer)

    def _changed_fields(self, overwrite: bool) -> Iterator[tuple[int, Fields]]:
        for target, fields in self._fields.items():
            present = self._known.fields.get(target.item, {})
            changed = {name: value for name, value in fields.items() if present.get(name) != value}
            taken = {name: value for name, value in changed.items() if overwrite or name not in present}
            if not target.new_box:
                self._remarks.skipped["with fields that differ from yours"] += taken != changed
                if taken:
                    yield target.item, taken

    def _agreed(self, offers: list[_Offer]) -> _Offer | None:
        """The most trusted of the rows about one item, unless they contradict each other."""
        if len(offers) == 1:
            return offers[0]
        first = min(offers, key=lambda offer: offer.answer.rank)
        equals = [offer for offer in offers if offer.answer.rank == first.answer.rank]
        other = next((offer for offer in equals if offer.answer != first.answer), None)
        if other is None:
            return first
        for offer in equals:
            answer, rival = other if offer.answer == first.answer else first
            where = f"on line {rival.line}" if rival.line else f"as {rival.name!r}"
            self._remarks.refuse(offer.entry, f"is {offer.answer} here but {answer} {where}; keep one.")
        return None
