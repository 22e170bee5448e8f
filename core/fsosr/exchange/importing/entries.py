"""Reads what each row of a table says about an image or an object."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from fsosr.exchange.csv_table import FIELD_PREFIX, MISSING_NOTE, field_in, unguard
from fsosr.exchange.importing.class_names import ClassNames
from fsosr.exchange.importing.paths import is_absolute, joined, path_in
from fsosr.exchange.importing.table import SEVERAL, TICKS, Columns, Row, Table, plain, trimmed
from fsosr.exchange.mapping import RANKS, RECORD, Item, Originals, Record
from fsosr.exchange.names import printable
from fsosr.labels import Answer, Fields, Rank, Status
from fsosr.results import Edges

KEYWORD_RECORD = f"{RECORD} record"
"""The heading of the records in sidecars. Plain `RECORD` is taken there, as the keywords' parent."""

_CONTROL, _HALF_CHARACTER = re.compile(r"[\x00-\x1f]"), re.compile("[\ud800-\udfff]")
_NO_FIELDS: Fields = {}
_SUMMARY_NOTE = re.compile(r"[\d,]+ objects?: ")
_STATUS_WORDS = {
    **{status.value: status for status in Status},
    **dict.fromkeys(("validated", "true", "1"), Status.CONFIRMED),
    **dict.fromkeys(("predicted", "dubious", "false", "0"), Status.SUGGESTED),
}
"""The words for a status in our tables, in EcoTaxa's, and in AddaxAI's column of verified labels."""


class Skip(str):
    """Why a row asks for no label. It is worded to follow a number, as in "3 missing"."""


class Fault(str):
    """Why a row cannot be used. It is worded to follow the row's path, as in "a.jpg is unreadable"."""


class Entry(NamedTuple):
    """What a row says about one item. `path` has forward slashes."""

    line: int
    path: str
    answer: Answer | Skip | Fault
    box: Edges | None = None
    """The object that is meant, if it is not the whole image."""
    fields: Fields = _NO_FIELDS
    sums_up: bool = False
    """The row is an export's summary of the image's objects, and nobody has edited it."""

    @property
    def name(self) -> str:
        return f"{self.path} box {' '.join(f'{edge:.4f}' for edge in self.box)}" if self.box else self.path


class EntryReader:
    def __init__(self, table: Table, columns: Columns, names: ClassNames, originals: Originals) -> None:
        self._headings, self._columns, self._names = table.headings, columns, names
        at = {plain(heading): column for column, heading in enumerate(table.headings)}
        self._is_results = bool({"bestclass", "exportedlabel"} & at.keys())
        self._originals = Originals() if self._is_results else originals
        label_headings = [table.headings[column] for column in columns.labels]
        if KEYWORD_RECORD in table.headings:
            record_column = at[plain(KEYWORD_RECORD)] if label_headings == [RECORD] else None
        else:
            record_column = at.get(RECORD)
        self.is_ours = self._is_results or record_column is not None or bool(originals.images)
        """Whether fsgui wrote the table.

        Its labels are then exact: `NA` is a class, and `Cat` is not `cat`.
        """
        self._is_guarded = table.is_guarded and record_column is None
        self._tracks_edits = "exportedlabel" in at

        def ours(heading: str) -> int | None:
            return at.get(plain(heading)) if self._is_results else None

        self._path, self._record = _getter(columns.path), _getter(record_column)
        self._note = _getter(ours("note"))
        self._box = _getter(ours("box") if "object" in at else None)
        self._label = _getter(columns.labels[0]) if len(columns.labels) == 1 else self._ticked
        about = [
            columns.status,
            at.get("observationtype"),
            *map(ours, ("best_class", "rank", "exported_label")),
        ]
        # A column that the table lacks reads the empty cell that is added to each row.
        self._about_label = itemgetter(*(-1 if column is None else column for column in about))
        self._fields = {
            heading[len(FIELD_PREFIX) :]: column
            for column, heading in enumerate(table.headings)
            if heading.lower().startswith(FIELD_PREFIX) and heading[len(FIELD_PREFIX) :]
        }
        # Most rows repeat the folder, the answer and the record of many others.
        self._answer, self._parsed = cache(self._read_answer), cache(Record.from_text)
        self._folder = cache(lambda *cells: joined([*map(trimmed, cells)]))

    def read(self, rows: Iterable[Row]) -> Iterator[Entry]:
        for line, cells in rows:
            yield from self.entries_in(line, cells)

    def entries_in(self, line: int, cells: Sequence[str]) -> list[Entry]:
        """One entry, unless the row is blank or has the keywords of several objects."""
        cells = [*cells, ""]
        path, label = path_in(trimmed(self._path(cells))), self._label(cells)
        if not path and not trimmed(label):
            return []
        path, record = (self.is_ours and self._originals.find(path)) or (path, None)
        path, folder = path.replace("\\", "/"), self._folder(*[cells[at] for at in self._columns.folders])
        if folder and not is_absolute(path) and not path.startswith(f"{folder}/"):
            path = f"{folder}/{path}"
        if self._note(cells) == MISSING_NOTE:
            # Whatever is at that path now is not the picture that had this label.
            return [Entry(line, path, Skip("missing"))]
        if (text := self._record(cells)) and not (record := self._parsed(text)):
            return [Entry(line, path, Fault(f"has a damaged {RECORD!r} record; export it again."))]
        about = self._about_label(cells)
        fields = self._fields_in(cells) if self._fields else _NO_FIELDS
        if record and record.items:
            return self._recorded(Entry(line, path, Skip(), fields=fields), label, about, record)
        answer, is_edited = self._answer(label, *about)
        try:
            box = _edges(self._box(cells))
        except ValueError:
            answer, box = Fault("has a box that is not four fractions of the image; mend it."), None
        sums_up = self._tracks_edits and not is_edited and bool(_SUMMARY_NOTE.match(self._note(cells)))
        return [Entry(line, path, answer, box, fields, sums_up)]

    def _recorded(self, entry: Entry, cell: str, about: Sequence[str], record: Record) -> list[Entry]:
        """The exported items, each with the label that it comes back with."""

        def returned(item: Item, label: str) -> Entry:
            answer = self._answer(record.classes.get(label, label), *about)[0]
            if isinstance(answer, Answer) and answer.rank is Rank.ANSWERED and answer.label:
                answer = item.returned_as(answer.label) or Skip(Status.SUGGESTED.value)
            return entry._replace(answer=answer, box=item.box, fields={**item.fields, **entry.fields})

        labels = cell.split(SEVERAL)
        kept = [item for item in record.items if printable(item.label) in labels]
        gone = [item for item in record.items if printable(item.label) not in labels]
        new = [label for label in labels if label not in {printable(item.label) for item in kept}]
        if len(record.items) == 1 and (gone or new):
            return [returned(record.items[0], cell)]
        entries = [returned(item, item.label) for item in kept]
        if len(gone) == len(new) == 1:
            entries.append(returned(gone[0], new[0]))
        elif any(new):
            fault = Fault(f"has the new label {new[0]!r}, but several objects; label them in the window.")
            entries.append(entry._replace(answer=fault))
        return entries

    def _fields_in(self, cells: Sequence[str]) -> Fields:
        values = ((name, field_in(cells[at])) for name, at in self._fields.items())
        return {name: value for name, value in values if value is not None and value != ""}

    def _ticked(self, cells: Sequence[str]) -> str:
        """The classes that have a 1 in their columns. Roboflow's column "Unlabeled" is no class."""
        names = [self._headings[each] for each in self._columns.labels if trimmed(cells[each]) in TICKS]
        return SEVERAL.join(name for name in names if name != "Unlabeled")

    def _read_answer(self, *cells: str) -> tuple[Answer | Skip | Fault, bool]:
        """The row's answer, and whether a person has edited or confirmed the label since the export."""
        label, word, kind, best, rank_name, exported = (
            unguard(trimmed(cell)) if self._is_guarded else trimmed(cell) for cell in cells
        )
        status = _STATUS_WORDS.get(word.casefold() or Status.CONFIRMED)
        if status is None:
            advice = "use confirmed, accepted or rejected, or rename that column"
            return Fault(f"has the status {word!r}; {advice}."), False
        is_unchanged = self._tracks_edits and label == exported
        as_typed = self.is_ours and (is_unchanged or not self._tracks_edits)
        label = self._cleaned(label, kind, as_typed and status not in (Status.REJECTED, Status.UNKNOWN))
        # Without `exported_label` there is no telling whether a line break in a label was typed later.
        as_typed = is_unchanged or (as_typed and not self._is_results)
        rank = RANKS.get(rank_name, Rank.SUGGESTED)
        is_edited = self._tracks_edits and label != exported
        if status is Status.REJECTED and (not label or is_unchanged or (label == best and not is_edited)):
            # If the row was exported with a class, a person has rejected it since.
            is_handed_on = not exported and rank in (Rank.ACCEPTED, Rank.GUESSED)
            return Answer(rank if is_handed_on else Rank.ANSWERED, ""), bool(exported)
        if status is Status.CONFIRMED or (is_edited and label):
            return self._labelled(Rank.ANSWERED, label, as_typed), is_edited or rank is not Rank.ANSWERED
        if status is Status.ACCEPTED:
            return self._labelled(rank if rank is Rank.GUESSED else Rank.ACCEPTED, label, as_typed), False
        if status is Status.REJECTED:
            return Fault(
                "is rejected but has a label; clear the label, or set its status to confirmed."
            ), True
        if label and best and not is_unchanged and (status is not Status.SUGGESTED or label != best):
            return Fault(f"has a new label but is still {status}; set its status to confirmed."), True
        return Skip(status.value), False

    def _cleaned(self, label: str, kind: str, as_typed: bool) -> str:
        if label.startswith('{"choices"'):
            # Label Studio's CSV has JSON in the cell where several were chosen.
            label = SEVERAL.join(re.findall(r'"([^"]*)"', label)[1:])
        label = self._originals.classes.get(label, label)
        if self._names.is_blank(label) and not as_typed:
            # AddaxAI says `blank`, `person` and `vehicle` in a column of their own.
            return kind if kind in ("blank", "person", "vehicle") else ""
        return label if self.is_ours else unicodedata.normalize("NFC", label)

    def _labelled(self, rank: Rank, label: str, as_typed: bool) -> Answer | Skip | Fault:
        if SEVERAL in label:
            return Fault(f"has several labels ({label.replace(SEVERAL, ', ')}); keep one.")
        if _HALF_CHARACTER.search(label) or (
            _CONTROL.search(label) and not (as_typed or self._names.existing(label))
        ):
            return Fault(f"has a line break or control character in its label {label!r}; take it out.")
        return Answer(rank, label) if label else Skip("without a label")


def _edges(cell: str) -> Edges | None:
    if not cell:
        return None
    left, top, right, bottom = map(float, cell.split())
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise ValueError(cell)
    return left, top, right, bottom


def _getter(column: int | None) -> Callable[[Sequence[str]], str]:
    return itemgetter(-1 if column is None else column)
