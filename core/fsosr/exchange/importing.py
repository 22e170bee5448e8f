"""Works out what a table of labels would change. It changes nothing itself."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fsosr.exchange.csv_table import MISSING_NOTE
from fsosr.exchange.label_table import Row, read_rows
from fsosr.exchange.matching import Matcher
from fsosr.exchange.reports import ImportPlan, Problem
from fsosr.results import Result, Status

_USERS_OWN = (Status.CONFIRMED, Status.REJECTED)
_DECISIONS = (*_USERS_OWN, Status.ACCEPTED)


class _Claim(NamedTuple):
    """A row that says what an image is."""

    row: Row
    status: Status
    label: str

    def __str__(self) -> str:
        return _described(self.status, self.label)


def plan_import(table: Path, results: Sequence[Result]) -> ImportPlan:
    planner = _Planner(results)
    for row in read_rows(table):
        planner.read(row)
    return planner.plan()


class _Planner:
    def __init__(self, results: Sequence[Result]) -> None:
        self._results = results
        self._matcher = Matcher({index: result for index, result in enumerate(results) if not result.missing})
        self._claims: defaultdict[int, list[_Claim]] = defaultdict(list)
        self._problems: list[Problem] = []
        self._skipped: Counter[str] = Counter()

    def read(self, row: Row) -> None:
        status = row.status.casefold() or Status.CONFIRMED
        if status not in list(Status):
            self._refuse(row, f"has the status {row.status!r}; use confirmed, accepted or rejected.")
        elif row.note == MISSING_NOTE:
            # Whatever is at that path now is not the picture that had this label.
            self._skipped["missing"] += 1
        elif status not in _DECISIONS:
            if row.label and row.best_class and (status != Status.SUGGESTED or row.label != row.best_class):
                self._refuse(row, f"has a new label but is still {status}; set its status to confirmed.")
            else:
                self._skipped[status] += 1
        elif status == Status.REJECTED and row.label not in ("", row.best_class):
            self._refuse(row, "is rejected but has a label; clear the label, or set its status to confirmed.")
        elif status == Status.REJECTED:
            self._match(_Claim(row, Status.REJECTED, ""))
        elif row.label:
            self._match(_Claim(row, Status(status), row.label))
        else:
            self._skipped["without a label"] += 1

    def plan(self) -> ImportPlan:
        changes = {
            index: claim
            for index, claims in self._claims.items()
            if (claim := self._agreed(self._closest(index, claims))) and self._is_change(index, claim)
        }
        return ImportPlan(
            confirm={index: new.label for index, new in changes.items() if new.status is Status.CONFIRMED},
            accept={index: new.label for index, new in changes.items() if new.status is Status.ACCEPTED},
            reject=[index for index, new in changes.items() if new.status is Status.REJECTED],
            problems=sorted(self._problems),
            skipped=dict(self._skipped),
        )

    def _match(self, claim: _Claim) -> None:
        found = self._matcher.candidates(claim.row.root, claim.row.path)
        if not found:
            self._refuse(claim.row, "matches no image in the session; check the path, or scan its folder.")
        elif len(found) > 1:
            self._refuse(claim.row, f"matches {len(found):,} images; give more of its path.")
        else:
            self._claims[found[0]].append(claim)

    def _closest(self, index: int, claims: list[_Claim]) -> list[_Claim]:
        """Where rows come from several folders, those whose folder fits this image less mean a namesake."""
        if len({claim.row.root for claim in claims}) == 1:
            return claims
        closeness = {
            claim: self._matcher.closeness(claim.row.root, claim.row.path, index) for claim in claims
        }
        closest = max(closeness.values())
        for claim in claims:
            if closeness[claim] < closest:
                self._refuse(claim.row, f"in {claim.row.root} matches no image; scan that folder.")
        return [claim for claim in claims if closeness[claim] == closest]

    def _agreed(self, claims: list[_Claim]) -> _Claim | None:
        """What the rows about one image say, unless they contradict each other."""
        first = claims[0]
        if other := next((claim for claim in claims if claim.label != first.label), None):
            for claim in claims:
                rival = other if claim.label == first.label else first
                self._refuse(claim.row, f"is {claim} here but {rival} on line {rival.row.line}; keep one.")
            return None
        return next((claim for claim in claims if claim.status in _USERS_OWN), first)

    def _is_change(self, index: int, claim: _Claim) -> bool:
        result = self._results[index]
        if result.status is Status.UNREADABLE:
            self._refuse(claim.row, "is unreadable, so it cannot take a label.")
        elif result.label == claim.label and result.status in (*_USERS_OWN, claim.status):
            self._skipped["already in the session"] += 1
        elif result.status in _USERS_OWN:
            kept = _described(result.status, result.label)
            self._refuse(claim.row, f"is {claim} here but stays {kept}, as in the session.")
        else:
            return True
        return False

    def _refuse(self, row: Row, reason: str) -> None:
        self._problems.append(Problem(row.line, f"{row.path!r} {reason}"))


def _described(status: Status, label: str) -> str:
    return f"{status} as {label!r}" if label else status.value
