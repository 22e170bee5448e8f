"""Reads what each row of a table says about an image."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from fsosr.exchange.csv_table import MISSING_NOTE, unguard
from fsosr.exchange.importing.addresses import Originals, is_absolute, joined, path_in
from fsosr.exchange.importing.class_names import ClassNames
from fsosr.exchange.importing.columns import TICKS, Columns
from fsosr.exchange.importing.headings import plain
from fsosr.exchange.importing.known import box_suffix
from fsosr.exchange.importing.plan import about
from fsosr.exchange.importing.table import SEVERAL, Row, Table, trimmed
from fsosr.labels import Answer, Rank, Status

PICTURE_HEADING = "picture hash"
"""Over the hashes of a session that is read as a table."""
_CONTROL = re.compile(r"[\x00-\x1f]")
_STATUS_WORDS = {
    **{status.value: status for status in Status},
    **dict.fromkeys(("validated", "true", "1"), Status.CONFIRMED),
    **dict.fromkeys(("predicted", "dubious", "false", "0"), Status.SUGGESTED),
}
"""Ours, EcoTaxa's, and those of AddaxAI's column for whether a person verified the label."""


class Entry(NamedTuple):
    """A row that gives an answer about an image. `path` has forward slashes."""

    line: int
    path: str
    answer: Answer
    picture_hash: str


class Remarks:
    """Why rows were not taken."""

    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self._problems: list[tuple[int, str]] = []

    def refuse(self, line: int, path: str, reason: str) -> None:
        self._problems.append((line, about(line, path, reason)))

    def problems(self) -> list[str]:
        return [text for _, text in sorted(self._problems)]


class _Skip(str):
    """Why a row asks for nothing. It reads on from a number."""


class _Fault(str):
    """Why a row cannot be used. It reads on from the row's path."""


class EntryReader:
    def __init__(self, table: Table, columns: Columns, names: ClassNames, originals: Originals) -> None:
        self._headings, self._columns = table.headings, columns
        self._names, self._originals = names, originals
        self._at = {plain(heading): column for column, heading in enumerate(table.headings)}
        self.is_ours = bool({"bestclass", plain(PICTURE_HEADING)} & self._at.keys())
        """Whether fsgui wrote it, so that a confirmed `NA`, or `Cat` beside `cat`, is a class."""

    def read(self, rows: Iterable[Row], remarks: Remarks) -> Iterator[Entry]:
        columns, originals = self._columns, self._originals.paths
        path_of, status_of = _getter(columns.path), _getter(columns.status)
        best_of, note_of, picture_of, kind_of = (
            _getter(self._at.get(name))
            for name in ("bestclass", "note", plain(PICTURE_HEADING), "observationtype")
        )
        box_of = _getter(self._at.get("box") if self.is_ours and "object" in self._at else None)
        label_of = _getter(columns.labels[0]) if len(columns.labels) == 1 else self._ticked
        # Most rows repeat the folder and the answer of many others.
        answer_of, folder_of = cache(self._answer), cache(lambda *cells: joined([*map(trimmed, cells)]))
        for line, cells in rows:
            path, label = path_in(trimmed(path_of(cells))), label_of(cells)
            if not path and not trimmed(label):
                continue
            path = originals.get(path, path).replace("\\", "/")
            folder = folder_of(*[cells[column] for column in columns.folders])
            if folder and not is_absolute(path) and not path.startswith(f"{folder}/"):
                path = f"{folder}/{path}"
            answer = answer_of(label, status_of(cells), best_of(cells), kind_of(cells))
            if note_of(cells) == MISSING_NOTE:
                # Whatever is at that path now is not the picture that had this label.
                remarks.skipped["missing"] += 1
            elif isinstance(answer, Answer):
                yield Entry(line, path + _object_suffix(box_of(cells)), answer, picture_of(cells))
            elif isinstance(answer, _Skip):
                remarks.skipped[answer] += 1
            else:
                remarks.refuse(line, path, answer)

    def _ticked(self, cells: Sequence[str]) -> str:
        """Roboflow has a column for the images without a class."""
        names = [self._headings[each] for each in self._columns.labels if trimmed(cells[each]) in TICKS]
        return SEVERAL.join(name for name in names if name != "Unlabeled")

    def _answer(self, *cells: str) -> Answer | _Skip | _Fault:
        label, word, best, kind = (unguard(trimmed(cell)) for cell in cells)
        if label.startswith('{"choices"'):
            # Label Studio's CSV has JSON in the cell where several were chosen.
            label = SEVERAL.join(re.findall(r'"([^"]*)"', label)[1:])
        label = self._originals.classes.get(label, label)
        as_typed = self.is_ours and word in (Status.CONFIRMED, Status.ACCEPTED, Status.SUGGESTED)
        if not self.is_ours:
            label = unicodedata.normalize("NFC", label)
        if self._names.is_blank(label) and not as_typed:
            # AddaxAI says `blank`, `person` and `vehicle` in a column of their own.
            label = kind if kind in ("blank", "person", "vehicle") else ""
        status = _STATUS_WORDS.get(word.casefold() or Status.CONFIRMED)
        if status is None:
            return _Fault(
                f"has the status {word!r}; use confirmed, accepted or rejected, or rename that column."
            )
        if status is Status.REJECTED:
            if label in ("", best):
                return Answer(Rank.ANSWERED, "")
            return _Fault("is rejected but has a label; clear the label, or set its status to confirmed.")
        if status not in (Status.CONFIRMED, Status.ACCEPTED):
            if label and best and (status is not Status.SUGGESTED or label != best):
                return _Fault(f"has a new label but is still {status}; set its status to confirmed.")
            return _Skip(status.value)
        if SEVERAL in label:
            return _Fault(f"has several labels ({label.replace(SEVERAL, ', ')}); keep one.")
        if _CONTROL.search(label) and not (as_typed or self._names.existing(label)):
            return _Fault(f"has a line break or control character in its label {label!r}; take it out.")
        rank = Rank.ANSWERED if status is Status.CONFIRMED else Rank.ACCEPTED
        return Answer(rank, label) if label else _Skip("without a label")


def _object_suffix(box: str) -> str:
    """A damaged box names no object, and must not pass for the whole image either."""
    try:
        return box and box_suffix(map(float, box.split()))
    except ValueError:
        return f" box {box}"


def _getter(column: int | None) -> Callable[[Sequence[str]], str]:
    return (lambda _: "") if column is None else itemgetter(column)
