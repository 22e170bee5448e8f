"""What a colleague was given, so that only their own work comes back."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fsosr.exchange.importing.known import KnownImages
from fsosr.session.snapshot import Label
from fsosr.session.storage.decisions import Decisions
from fsosr.wording import counted

HANDED_OVER = "handed_over"
"""The setting of a colleague's session that names where it came from, and lists each label's class then."""


def record(origin: str, labels: Mapping[int, Label | None]) -> dict[str, Any]:
    """The value of that setting."""
    return {"origin": origin, "labels": [[item, label.class_id] for item, label in labels.items() if label]}


def own_work(
    theirs: KnownImages, decisions: Decisions, mine: KnownImages, my_name: str
) -> tuple[KnownImages, list[str]]:
    """A colleague's labels without those that are out of date, in the user's class names; and notes on that.

    The user may have gone on correcting labels, and either of the two may have renamed a class.
    """
    handed = decisions.setting(HANDED_OVER)
    if handed is None:
        return theirs, []
    given: dict[int, int | None] = dict(handed["labels"])
    present = {
        picture: label
        for picture, status, label in zip(mine.picture_hash, mine.rank, mine.label, strict=True)
        if status
    }

    def is_as_given(item: int) -> bool:
        # A label that the colleague gave has no source, even if it is the same again.
        label = decisions.label(item)
        return bool(label and label.source and item in given and label.class_id == given[item])

    untouched = [row for row, item in enumerate(theirs.ids) if is_as_given(item)]
    now = {row: present.get(theirs.picture_hash[row]) for row in untouched}
    renamed = _renamed([(theirs.label[row], label) for row, label in now.items() if label], mine.classes)
    labels = [renamed.get(name, name) for name in theirs.label]
    # A third session never had the labels that it lacks, so it has not removed them.
    is_origin = handed["origin"] == my_name
    outdated = {
        row for row, label in now.items() if label != labels[row] and (label is not None or is_origin)
    }
    notes = [f"Their class {name!r} is taken to be your {own!r}." for name, own in renamed.items()]
    if outdated:
        notes.append(f"You changed {counted(len(outdated), 'label')} after the hand-over; your changes stay.")
    statuses = [None if row in outdated else status for row, status in enumerate(theirs.rank)]
    return replace(theirs, rank=statuses, label=labels), notes


def _renamed(pairs: list[tuple[str, str]], my_classes: list[str]) -> dict[str, str]:
    """For each class that the user lacks, the one that most of its examples are in by now.

    pairs: for each example, its class in the colleague's session and in the user's.
    """
    now_called: dict[str, Counter[str]] = defaultdict(Counter)
    for name, own in pairs:
        now_called[name][own] += 1
    renamed = {}
    for name, counts in now_called.items():
        [(commonest, count)] = counts.most_common(1)
        if name and name not in my_classes and 2 * count > counts.total():
            renamed[name] = commonest
    return renamed
