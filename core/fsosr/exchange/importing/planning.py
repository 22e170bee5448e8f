"""Works out what a source of labels would change. It changes nothing itself."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fsosr.exchange.importing.addresses import Originals
from fsosr.exchange.importing.class_names import ClassNames
from fsosr.exchange.importing.columns import Columns, choose_columns
from fsosr.exchange.importing.entries import Entry, EntryReader, Remarks
from fsosr.exchange.importing.keywords import keyword_table
from fsosr.exchange.importing.known import KnownImages
from fsosr.exchange.importing.matching import ImageIndex, Matcher
from fsosr.exchange.importing.plan import Disagreement, ImportPlan, Layout
from fsosr.exchange.importing.sources import read_table
from fsosr.exchange.importing.table import ColumnChoice, Table
from fsosr.labels import Answer, Outcome, compare
from fsosr.progress import OnProgress, Progress, silent, tracked

_ROWS_PER_REPORT = 200
_NAMES_IN_A_NOTE = 10


def plan_import(
    source: Path, known: KnownImages, choice: ColumnChoice, on_progress: OnProgress = silent
) -> ImportPlan:
    """From a file of labels, or from the keywords of the images in a folder."""
    on_progress(Progress("Opening the table"))
    if source.is_dir():
        plan = plan_table(keyword_table(source, known, on_progress), source, known, choice, on_progress)
        return replace(plan, source=f"the keywords in {source.name}")
    return plan_table(read_table(source, choice), source, known, choice, on_progress)


def plan_table(
    table: Table, source: Path, known: KnownImages, choice: ColumnChoice, on_progress: OnProgress
) -> ImportPlan:
    images, names = ImageIndex(known), ClassNames(known.classes)
    columns = choose_columns(table, choice, names, images.folder_names)
    plan = ImportPlan(source.name, _layout(table, columns), classes=frozenset(known.classes))
    if columns.path is None or not columns.labels:
        wanted = "names the images" if columns.path is None else "holds the labels"
        return replace(plan, question=f"Choose the column that {wanted}: {', '.join(table.headings)}.")
    remarks = Remarks()
    reader = EntryReader(table, columns, names, Originals(source.parent))
    rows = tracked("Reading the table", table.rows, on_progress, table.length, _ROWS_PER_REPORT)
    entries = list(reader.read(rows, remarks))
    meant = names.resolve(Counter(entry.answer.label for entry in entries), join_new=not reader.is_ours)
    matcher = Matcher(images, (entry.path for entry in entries), source.parent)
    planner = _Planner(images, matcher, remarks)
    rows_left = tracked("Finding the images", entries, on_progress, len(entries), _ROWS_PER_REPORT)
    planner.match(_with_classes(rows_left, meant, remarks))
    notes = [*table.notes, *_notes(table, columns, matcher, meant)]
    return planner.complete(replace(plan, notes=notes, is_ours=reader.is_ours), on_progress)


def _layout(table: Table, columns: Columns) -> Layout:
    def headings(positions: Sequence[int]) -> tuple[str, ...]:
        return tuple(table.headings[position] for position in positions)

    path = "" if columns.path is None else table.headings[columns.path]
    return Layout(tuple(table.headings), path, headings(columns.folders), headings(columns.labels))


def _notes(table: Table, columns: Columns, matcher: Matcher, meant: dict[str, list[str]]) -> Iterator[str]:
    """Each guess that the user could not tell from the counts."""
    if columns.rivals:
        yield f"Labels could also come from {' or '.join(repr(table.headings[at]) for at in columns.rivals)}."
    if columns.status is not None and table.headings[columns.status] != "status":
        yield f"Only the rows that a person checked are taken, going by {table.headings[columns.status]!r}."
    for top, root in matcher.folders.renamed:
        yield f"The table's folder {'/'.join(top)!r} is taken to be the scanned folder {root[-1]!r}."
    respelt = [
        f"{label!r} as {names[0]!r}" for label, names in meant.items() if len(names) == 1 and names != [label]
    ]
    if respelt:
        more = ", and more" if respelt[_NAMES_IN_A_NOTE:] else ""
        yield f"Labels that name the same class are joined: {', '.join(respelt[:_NAMES_IN_A_NOTE])}{more}."


def _with_classes(entries: Iterable[Entry], meant: dict[str, list[str]], remarks: Remarks) -> Iterator[Entry]:
    for entry in entries:
        names = meant[entry.answer.label]
        if len(names) > 1:
            remarks.refuse(
                entry.line, entry.path, f"may be {' or '.join(map(repr, names))}; spell it as one."
            )
        elif names[0] == entry.answer.label:
            yield entry
        else:
            yield entry._replace(answer=entry.answer._replace(label=names[0]))


class _Planner:
    def __init__(self, images: ImageIndex, matcher: Matcher, remarks: Remarks) -> None:
        self._images, self._known, self._matcher, self._remarks = images, images.known, matcher, remarks
        self._first: dict[str, tuple[int, Entry]] = {}
        self._later: dict[str, list[Entry]] = {}
        """Both by picture, since copies share a label."""

    def match(self, entries: Iterable[Entry]) -> None:
        pictures = self._known.picture_hash
        for entry in entries:
            found = (
                self._images.by_picture.get(entry.picture_hash)
                if entry.picture_hash
                else self._matcher.find(entry.path)
            )
            if not found:
                self._refuse(entry, self._why_not_found(entry))
            elif len(found) > 1 and any(pictures[index] != pictures[found[0]] for index in found):
                self._refuse(entry, f"matches {len(found):,} images; give more of its path.")
            elif not (picture := pictures[found[0]]):
                self._refuse(entry, "is unreadable, so it cannot take a label.")
            elif picture in self._first:
                self._later.setdefault(picture, []).append(entry)
            else:
                self._first[picture] = found[0], entry

    def complete(self, plan: ImportPlan, on_progress: OnProgress) -> ImportPlan:
        known, unchanged = self._known, 0
        changes: dict[Answer, list[int]] = {}
        disagreements = {}
        firsts = tracked("Comparing labels", self._first.items(), on_progress, len(self._first), 10_000)
        for picture, (index, first) in firsts:
            entry = self._agreed([first, *self._later[picture]]) if picture in self._later else first
            if entry is None:
                continue
            mine, theirs = known.answer(index), entry.answer
            outcome = compare(mine, theirs)
            if outcome is Outcome.TAKEN:
                changes.setdefault(theirs, []).append(known.ids[index])
            elif outcome is Outcome.ALREADY_THERE:
                unchanged += 1
            elif mine and outcome is Outcome.DISAGREES:
                disagreements[known.ids[index]] = Disagreement(mine, theirs, *entry[:2])
            else:
                self._remarks.skipped["less certain than the session's label"] += 1
        return replace(
            plan,
            changes={answer: np.array(ids) for answer, ids in changes.items()},
            disagreements=disagreements,
            unchanged=unchanged,
            skipped=dict(self._remarks.skipped),
            problems=self._remarks.problems(),
        )

    def _why_not_found(self, entry: Entry) -> str:
        if entry.picture_hash:
            return "is a picture or a box that this session does not have; scan or draw it first."
        if self._matcher.has_namesake(entry.path):
            return "is a file on this computer, and differs from the session's image of that name; scan it."
        return "matches no image in the session; check the path, or scan its folder."

    def _agreed(self, entries: list[Entry]) -> Entry | None:
        """What the rows about one picture say, unless they contradict each other."""
        first = entries[0]
        other = next((entry for entry in entries if entry.answer.label != first.answer.label), None)
        if other is None:
            return min(entries, key=lambda entry: entry.answer.rank)
        for entry in entries:
            rival = other if entry.answer.label == first.answer.label else first
            where = f"on line {rival.line}" if rival.line else f"as {rival.path!r}"
            self._refuse(entry, f"is {entry.answer} here but {rival.answer} {where}; keep one.")
        return None

    def _refuse(self, entry: Entry, reason: str) -> None:
        self._remarks.refuse(entry.line, entry.path, reason)
