"""Estimating how many of the unseen labels are right, from the user's answers on a random sample."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from fsosr.arrays import Arrays, Ints, Mask
from fsosr.errors import UserError
from fsosr.evaluation.quality.spot_check import (
    BULK_CHECK_SIZE,
    CheckScope,
    Sample,
    SpotCheckReport,
    spot_check_report,
)
from fsosr.results import ANSWERS, Status
from fsosr.session.operations.classes import Classes
from fsosr.session.operations.labelling import Labelling
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.snapshot import NO_CLASS, Snapshot

if TYPE_CHECKING:
    from fsosr.session.storage.bundles import Bundle

_LATEST = "spot check"


class SpotCheck(Operations):
    """The sample is answered with `confirm` and `reject`, and is compared with its labels at the draw."""

    @operation(writes=True, repeatable=False, uses_suggestions=True)
    def draw(self, count: int = 100, seed: int | None = None, class_name: str | None = None) -> Ints:
        """Start a check of the suggested and accepted images, or those of one class. Returns the sample."""
        class_id = None if class_name is None else Classes(self._project).named(class_name).id
        return self._draw(CheckScope(class_id=class_id), count, seed)

    @operation(writes=True, repeatable=False, uses_suggestions=True)
    def draw_above(self, confidence: float, count: int = BULK_CHECK_SIZE, seed: int | None = None) -> Ints:
        """Start a check of just the suggestions that a bulk accept would take. Returns the sample."""
        return self._draw(CheckScope(confidence=float(confidence)), count, seed)

    @operation(writes=False, uses_suggestions=True)
    def report(self) -> SpotCheckReport | None:
        """The latest check as it stands, or None if there is none or a class in its sample is gone."""
        return next(self._reports(_LATEST), None)

    @operation(writes=False, uses_suggestions=True)
    def finished(self) -> list[SpotCheckReport]:
        """The latest check of each kind, if it is fully answered: of all, of a class, before accepting."""
        names = [name for name in self._project.bundles.names() if name.startswith(_LATEST)]
        return [report for report in self._reports(*names) if report.errors]

    @operation(writes=True, uses_suggestions=True)
    def accept(self) -> int:
        """Accept the suggestions that the latest check speaks for, and return how many.

        Those that have changed since the draw are not among them, so the check's count of errors holds.
        """
        report = self.report()
        if report is None or report.errors is None:
            raise UserError("There is no finished check to go by; draw a sample and answer all of it first.")
        _, drawn = self._project.bundles.load(_LATEST)[_LATEST]
        left = _left(self._project.presenter.snapshot(), drawn)
        classes = self._project.decisions.classes
        names = [classes[id_].name for id_ in drawn["labels"][left].tolist()]
        return Labelling(self._project).accept(drawn["ids"][left], names)

    def _draw(self, scope: CheckScope, count: int, seed: int | None) -> Ints:
        snapshot, bundles = self._project.presenter.snapshot(), self._project.bundles
        rows = _in_scope(snapshot, scope)
        ids = snapshot.ids[rows]
        if not len(ids) or count < 1:
            if scope != CheckScope():
                raise UserError("There are no such suggestions to check; choose others.")
            raise UserError("There are no suggestions to check; add examples and scan a folder first.")
        sample = np.random.default_rng(seed).choice(ids, min(count, len(ids)), replace=False)
        about = {
            "class": scope.class_id,
            "confidence": scope.confidence,
            "classes": [info.id for info in snapshot.classes],
            "accepted": np.intersect1d(sample, snapshot.ids[snapshot.has(Status.ACCEPTED)]).tolist(),
        }
        changed: dict[str, Bundle | None] = {
            _bundle_name(_scope_of(old[0])): old for old in bundles.load(_LATEST).values()
        }
        drawn = {"ids": ids, "labels": snapshot.label[rows], "sample": sample}
        bundles.save(changed | {_bundle_name(scope): None, _LATEST: (about, drawn)})
        return sample

    def _reports(self, *bundles: str) -> Iterator[SpotCheckReport]:
        snapshot, background = self._project.presenter.snapshot(), self._project.contents.background
        names = self._project.decisions.class_names
        for about, drawn in self._project.bundles.load(*bundles).values():
            # Once a class of the sample is merged or deleted, its right labels would count as wrong ones.
            if np.isin(drawn["labels"][np.isin(drawn["ids"], drawn["sample"])], list(names)).all():
                yield spot_check_report(_sample(snapshot, about, drawn), _scope_of(about), names, background)


def _scope_of(about: dict[str, Any]) -> CheckScope:
    return CheckScope(about.get("class"), about.get("confidence"))


def _bundle_name(scope: CheckScope) -> str:
    """The name under which a check is kept once another sort of check has been drawn."""
    if scope.confidence is not None:
        return f"{_LATEST} before accepting"
    return f"{_LATEST} of all" if scope.class_id is None else f"{_LATEST} of class {scope.class_id}"


def _in_scope(snapshot: Snapshot, scope: CheckScope) -> Mask:
    if scope.confidence is not None:
        return snapshot.suggested_from(scope.confidence) & ~snapshot.missing
    unseen = snapshot.has(Status.SUGGESTED, Status.ACCEPTED) & ~snapshot.missing
    return unseen if scope.class_id is None else unseen & (snapshot.label == scope.class_id)


def _labels_of(snapshot: Snapshot, ids: Ints, among: Mask) -> Ints:
    """These items' labels. An item gets NO_CLASS unless it is in a row of the snapshot that `among` marks."""
    by_id = np.full(max(ids.max(initial=0), snapshot.ids.max(initial=0)) + 1, NO_CLASS)
    by_id[snapshot.ids[among]] = snapshot.label[among]
    return by_id[ids]


def _left(snapshot: Snapshot, drawn: Arrays) -> Mask:
    """Which of a check's population are outside its sample, still unseen, and labelled as they were."""
    now = _labels_of(snapshot, drawn["ids"], _in_scope(snapshot, CheckScope()))
    return (now == drawn["labels"]) & ~np.isin(drawn["ids"], drawn["sample"])


def _sample(snapshot: Snapshot, about: dict[str, Any], drawn: Arrays) -> Sample:
    ids, labels, sample = drawn["ids"], drawn["labels"], drawn["sample"]
    has_answer = snapshot.has(*ANSWERS)
    is_answered = np.isin(sample, snapshot.ids[has_answer])
    answered, left = sample[is_answered], ids[_left(snapshot, drawn)]
    answers = _labels_of(snapshot, answered, has_answer)
    joined = np.isin(snapshot.ids[_in_scope(snapshot, _scope_of(about))], ids, invert=True).sum()
    return Sample(
        drawn=labels[np.searchsorted(ids, answered)],
        answered=answers,
        is_novel=~np.isin(answers, about.get("classes", [info.id for info in snapshot.classes])),
        was_accepted=np.isin(answered, about.get("accepted", [])),
        pending=sample[~is_answered & np.isin(sample, snapshot.ids)].tolist(),
        population=labels,
        left=len(left),
        to_accept=int(np.isin(left, snapshot.ids[snapshot.has(Status.SUGGESTED)]).sum()),
        changed=min(1.0, (len(ids) - len(sample) - len(left) + int(joined)) / len(ids)),
    )
