"""Estimating how many of the unseen labels are right, from the user's answers on a random sample."""

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.errors import UserError
from fsosr.results import Status
from fsosr.review.spot_check import exact_interval
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.reports import Share, SpotCheckReport
from fsosr.session.snapshot import CODE, NO_CLASS, Snapshot

STALE_SHARE = 0.02
FEWEST_PER_CLASS = 5
_BUNDLE = "spot check"
_UNSEEN = [CODE[Status.SUGGESTED], CODE[Status.ACCEPTED]]
_ANSWERED = [CODE[Status.CONFIRMED], CODE[Status.REJECTED]]


class SpotCheck(Operations):
    """The sample is answered with `confirm` and `reject`, and is held against the labels as drawn."""

    @operation(writes=True, repeatable=False, uses_suggestions=True)
    def draw(self, count: int = 100, seed: int | None = None) -> Ints:
        """Start a new check, and return the ids of a random sample of the suggested and accepted images."""
        snapshot = self._project.presenter.snapshot()
        unseen = _unseen(snapshot)
        ids = snapshot.ids[unseen]
        if not len(ids) or count < 1:
            raise UserError("There are no suggestions to check; add examples and scan a folder first.")
        sample = np.random.default_rng(seed).choice(ids, min(count, len(ids)), replace=False)
        accepted = np.intersect1d(sample, snapshot.ids[snapshot.status == CODE[Status.ACCEPTED]])
        drawn = {"ids": ids, "labels": snapshot.label[unseen], "sample": sample}
        self._project.bundles.save({_BUNDLE: ({"accepted": accepted.tolist()}, drawn)})
        return sample

    @operation(writes=False, uses_suggestions=True)
    def report(self) -> SpotCheckReport | None:
        """The latest check as it stands, or None if none was drawn."""
        if not (saved := self._project.bundles.load(_BUNDLE)):
            return None
        about, drawn = saved[_BUNDLE]
        snapshot = self._project.presenter.snapshot()
        ids, labels, sample = (drawn[name] for name in ("ids", "labels", "sample"))
        length = max(ids.max(), snapshot.ids.max(initial=0)) + 1

        def by_id(rows: Ints, values: Ints | Mask, absent: int) -> Ints:
            column = np.full(length, absent)
            column[rows] = values
            return column

        then = by_id(ids, labels, NO_CLASS)
        now = by_id(snapshot.ids, snapshot.label, NO_CLASS)
        is_answered = by_id(snapshot.ids, np.isin(snapshot.status, _ANSWERED), False)[sample].astype(bool)
        answered = sample[is_answered]
        right = then[answered] == now[answered]
        by_class = {info.name: right[then[answered] == info.id] for info in snapshot.classes}
        of_accepted = right[np.isin(answered, about.get("accepted", []))]
        unseen_now = by_id(snapshot.ids, np.where(_unseen(snapshot), snapshot.label, NO_CLASS), NO_CLASS)
        changed = min(1.0, int(np.delete(then != unseen_now, sample).sum()) / len(ids))
        return SpotCheckReport(
            population=len(ids),
            pending=sample[~is_answered & np.isin(sample, snapshot.ids)].tolist(),
            overall=_share(right) if len(right) else None,
            accepted=_share(of_accepted) if len(of_accepted) else None,
            by_class={name: _share(each) for name, each in by_class.items() if len(each) >= FEWEST_PER_CLASS},
            changed=changed,
            stale=changed > STALE_SHARE,
        )


def _unseen(snapshot: Snapshot) -> Mask:
    return np.isin(snapshot.status, _UNSEEN) & ~snapshot.missing


def _share(right: Mask) -> Share:
    count = int(right.sum())
    return Share(count, len(right), *exact_interval(count, len(right)))
