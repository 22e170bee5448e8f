"""Planning what a colleague's session changes: their own work comes back, and the user's since then stays."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints
from fsosr.exchange.importing.plan import Disagreement, ImportPlan, Layout, about
from fsosr.images.boxes import upright_box
from fsosr.images.region import Region
from fsosr.labels import Answer, Fields, FieldValue, Outcome, Rank, compare
from fsosr.session.editing.edit import Edit
from fsosr.session.editing.matching import SAME_OBJECT, overlap
from fsosr.session.sharing.hand_over import Entry, OtherSession
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.rows import Box, Role
from fsosr.session.storage.survey import people_setting
from fsosr.wording import counted, tallied

_REMOVAL = Answer(Rank.ANSWERED, "")
"""A removed box is shown as a rejected one where it contradicts the user's answer."""


class NewBox(NamedTuple):
    """`region` is in the upright picture. With `moved_from` it replaces one of the user's objects."""

    picture: int
    region: Region
    box: Box
    answer: Answer | None = None
    fields: Fields | None = None
    moved_from: int | None = None
    takes_over: bool = False
    """It is to take its picture's label."""


@dataclass(frozen=True)
class ReturnPlan(ImportPlan):
    new_boxes: list[NewBox] = field(default_factory=list)
    removed: dict[int, bool] = field(default_factory=dict)
    """The boxes to remove, each with whether a person's answer would be lost with it."""
    field_changes: dict[int, dict[str, FieldValue | None]] = field(default_factory=dict)
    finished: list[int] = field(default_factory=list)
    their_pictures: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    their_people: list[str] = field(default_factory=list)
    next_class: int | None = None
    """The id from which on the user's classes were unknown to the colleague, if any were."""

    @property
    def removals(self) -> list[int]:
        return [item for item, loses in self.removed.items() if not loses or item in self.overruled]

    @property
    def changes_anything(self) -> bool:
        return bool(self.changes or self.new_boxes or self.removals or self.field_changes or self.finished)

    @property
    def counts(self) -> str:
        moved = sum(each.moved_from is not None for each in self.new_boxes)
        boxes = tallied({"new": len(self.new_boxes) - moved, "moved": moved, "removed": len(self.removals)})
        parts = {
            f"boxes: {boxes}": boxes,
            f"fields of {counted(len(self.field_changes), 'item')}": self.field_changes,
            f"{counted(len(self.finished))} finished": self.finished,
        }
        return "; ".join([super().counts, *(text for text, applies in parts.items() if applies)])


class _Match(NamedTuple):
    """An entry of the colleague's, and the user's item that it is about.

    `given` is the entry that had this label at the hand-over. It is another one if they moved or drew a box.
    """

    entry: Entry
    item: int
    given: Entry


class Return:
    """Compares a colleague's session with the user's, whose file has this `name`.

    With `overwrite`, a field that both of them changed gets the colleague's value.
    """

    def __init__(self, contents: Contents, theirs: OtherSession, name: str, overwrite: bool) -> None:
        self._contents, self._catalogue, self._mine = contents, contents.catalogue, Edit(contents)
        self._theirs, self._overwrite = theirs, overwrite
        # Only in the session that made the hand-over does a missing label or box mean that it was removed.
        self._is_origin = theirs.origin in (name, contents.decisions.setting("id"))
        self._matches: list[_Match] = []
        self._changed_since = Counter[str]()

    def plan(self, source: str) -> ReturnPlan:
        contents, classes = self._contents, frozenset(self._contents.decisions.class_names.values())
        self._plan = plan = ReturnPlan(
            source,
            Layout(),
            classes=classes,
            is_ours=True,
            overwrites=self._overwrite,
            their_pictures=self._theirs.pictures,
            their_people=self._theirs.people,
            next_class=self._first_class_they_lack(),
        )
        present = np.flatnonzero((contents.images | contents.decided) & ~self._catalogue.missing)
        mine = dict(zip(self._catalogue.picture_ids[present].tolist(), present.tolist(), strict=True))
        by_picture = defaultdict(list)
        for entry in self._theirs.entries:
            by_picture[entry.picture].append(entry)
        for picture, entries in by_picture.items():
            if picture in mine:
                self._match_picture(mine[picture], entries)
                continue
            labelled = [entry for entry in entries if entry.answer]
            if self._is_origin and all(entry.has_label_of(entry) for entry in labelled):
                self._changed_since["label"] += len(labelled)
            elif labelled:
                self._refuse(labelled[0], "is a picture that this session does not have; scan it first.")

        renamed = self._renamed()
        plan.notes.extend(
            f"Their class {name!r} is taken to be your {own!r}." for name, own in renamed.items()
        )
        plan.new_boxes[:] = [each._replace(answer=_under(renamed, each.answer)) for each in plan.new_boxes]
        unchanged = self._compare_labels(renamed)
        if withdrawn := self._withdrawn():
            plan.notes.append(
                f"They took back {counted(withdrawn, 'label')}; yours stay until you remove them."
            )
        self._compare_fields()
        for noun, count in (+self._changed_since).items():
            plan.notes.append(f"You changed {counted(count, noun)} after the hand-over; your changes stay.")
        return replace(plan, unchanged=unchanged)

    def _first_class_they_lack(self) -> int | None:
        """Their rejections say nothing about the classes that the user has added since the hand-over."""
        shared = filter(None, map(self._mine.classes.find, self._theirs.classes))
        first = max((info.id for info in shared), default=-1) + 1
        return first if first < self._mine.classes.next_id else None

    def _match_picture(self, picture: int, entries: list[Entry]) -> None:
        whole = next((entry for entry in entries if entry.region is None), None)
        if whole:
            self._matches.append(_Match(whole, picture, whole))
            if whole.is_newly_finished and not self._contents.finished[picture]:
                self._plan.finished.append(picture)
        if boxed := [entry for entry in entries if entry.region]:
            self._match_boxes(picture, whole, boxed)

    def _match_boxes(self, picture: int, whole: Entry | None, entries: list[Entry]) -> None:
        mine, plan = self._mine.boxes_in(picture), self._plan
        item_at = {self._catalogue.stored_box(item): item for item in mine}
        gone, new = {}, []
        for entry in entries:
            item = item_at.get(entry.region)
            own = None if item is None else mine[item]
            is_gone_here = own.role is Role.REMOVED if own else (entry.was_given and self._is_origin)
            if entry.box is None or entry.box.role is Role.REMOVED:
                if entry.was_given and item is not None and mine[item].role is not Role.REMOVED:
                    gone[item] = entry
            elif item is not None and mine[item].is_object:
                self._matches.append(_Match(entry, item, entry))
            elif is_gone_here:
                if entry.answer and not entry.has_label_of(entry):
                    self._refuse(entry, "has a label on a box that you have moved or removed since.")
            elif own is None or entry.box.is_object:
                new.append(entry)

        known = {entry.region for entry in entries}
        unknown_to_them = [
            item for item in mine if mine[item].is_object and self._catalogue.stored_box(item) not in known
        ]
        has_objects = any(box.is_object for box in mine.values())
        own_label_is_gone = not (has_objects or (whole and whole.label)) and bool(self._mine.label(picture))
        # The box that took over the picture's label comes first.
        for entry in sorted(new, key=lambda entry: not (entry.box and entry.box.role is Role.MAIN)):
            assert entry.box is not None
            assert entry.region is not None
            box = NewBox(
                picture, upright_box(entry.region, self._catalogue.file_of(picture).orientation), entry.box
            )
            if entry.box.role is Role.SUBJECT:
                if has_objects or any(mine[item].role is Role.SUBJECT and item not in gone for item in mine):
                    self._changed_since["subject"] += 1
                else:
                    plan.new_boxes.append(box)
            elif (old := self._moved_from(entry, gone)) is not None:
                self._matches.append(_Match(entry, old, gone.pop(old)))
                plan.new_boxes.append(box._replace(moved_from=old))
            elif (same := self._drawn_by_both(box.region, unknown_to_them)) is not None:
                self._matches.append(_Match(entry, same, entry))
            elif own_label_is_gone:
                self._matches.append(_Match(entry, picture, whole or entry))
                plan.new_boxes.append(box._replace(takes_over=True))
                own_label_is_gone = False
            else:
                plan.new_boxes.append(box._replace(answer=entry.answer, fields=entry.fields))

        for item, entry in gone.items():
            answer = self._answer(item)
            goes_back = mine[item].role is Role.MAIN and whole is not None and whole.label is not None
            plan.removed[item] = (
                bool(answer and answer.rank is Rank.ANSWERED and answer.label) and not goes_back
            )
            if answer and plan.removed[item]:
                plan.disagreements[item] = Disagreement(answer, _REMOVAL, 0, f"a removed box in {entry.path}")

    def _moved_from(self, entry: Entry, gone: dict[int, Entry]) -> int | None:
        """The object that the colleague moved to this box, if they did.

        It is the removed object that the box overlaps most, or else one whose label the box still has.
        """
        fits = {
            item: (overlap(entry.region, old.region), entry.has_label_of(old))
            for item, old in gone.items()
            if entry.region and old.region and self._contents.answers.is_object[item]
        }
        return max((item for item, fit in fits.items() if any(fit)), key=fits.__getitem__, default=None)

    def _drawn_by_both(self, region: Region, items: list[int]) -> int | None:
        return next(
            (item for item in items if overlap(region, self._catalogue.boxes[item]) >= SAME_OBJECT), None
        )

    def _renamed(self) -> dict[str, str]:
        """The new name of each class that the user has renamed or merged since the hand-over.

        That is the class in which most of its handed-over images are now.
        """
        now_called: dict[str, Counter[str]] = defaultdict(Counter)
        for entry, item, given in self._matches:
            if entry.answer and entry.has_label_of(given) and (own := self._answer(item)) and own.label:
                now_called[entry.answer.label][own.label] += 1
        renamed = {}
        for name, counts in now_called.items():
            [(commonest, count)] = counts.most_common(1)
            if name and not self._mine.classes.find(name) and 2 * count > counts.total():
                renamed[name] = commonest
        return renamed

    def _compare_labels(self, renamed: dict[str, str]) -> int:
        """Fill in the plan's changes and disagreements, and count the labels that are there already."""
        plan, changes, unchanged = self._plan, defaultdict(list), 0
        for entry, item, given in self._matches:
            if (theirs := _under(renamed, entry.answer)) is None:
                continue
            mine, theirs = self._answer(item), self._mine.classes.spelt(theirs)
            outcome = compare(mine, theirs)
            if entry.has_label_of(given) and (mine or self._is_origin):
                outcome = Outcome.ALREADY_THERE
                if not mine or mine.label != theirs.label:
                    self._changed_since["label"] += 1
                    continue
            shown = int(self._contents.answers.speaker[item])
            if outcome is Outcome.TAKEN:
                changes[theirs].append(shown)
            elif mine and outcome is Outcome.DISAGREES:
                plan.disagreements[shown] = Disagreement(mine, theirs, 0, entry.path)
            else:
                unchanged += 1
        plan.changes.update({answer: np.array(items) for answer, items in changes.items()})
        return unchanged

    def _withdrawn(self) -> int:
        """How many handed-over labels the colleague removed. One that passed to a box does not count."""
        passed_on = {each.picture for each in self._plan.new_boxes}
        return sum(
            bool(given.given_classes and not entry.answer and item not in passed_on and self._answer(item))
            for entry, item, given in self._matches
        )

    def _compare_fields(self) -> None:
        # Where a picture's fields have passed to a box, that box's match comes later and takes its place.
        for entry, item, given in {match.item: match for match in self._matches}.values():
            mine = self._contents.fields(speaker := int(self._contents.answers.speaker[item]))
            for name, value in entry.fields_changed_from(given).items():
                if mine.get(name) == value:
                    continue
                if self._overwrite or mine.get(name) == given.given_fields.get(name):
                    self._plan.field_changes.setdefault(speaker, {})[name] = value
                else:
                    self._changed_since["field"] += 1

    def _answer(self, item: int) -> Answer | None:
        label = self._contents.label(item)
        return label and self._mine.answer_of(label)

    def _refuse(self, entry: Entry, reason: str) -> None:
        self._plan.problems.append(about(0, entry.path, reason))


def take_back(plan: ReturnPlan, contents: Contents, edit: Edit) -> None:
    """Add the plan's boxes, fields and marks to an edit that has its labels."""
    for item, changes in plan.field_changes.items():
        edit.change_fields(item, changes)
    edit.finish(plan.finished)
    removals = {item: box for item in plan.removals if (box := edit.box(item))}
    for item in [item for item, box in removals.items() if box.role is Role.SUBJECT]:
        edit.put_box(item, None)
    items = contents.catalogue.provide_boxes([(each.picture, each.region) for each in plan.new_boxes])
    for item, new in zip(items, plan.new_boxes, strict=True):
        if new.box.role is Role.SUBJECT:
            edit.put_box(item, new.box)
        elif new.moved_from is None:
            if new.answer:
                edit.offer({item: new.answer})
            edit.change_fields(item, new.fields or {})
            edit.add_objects({item: new.box._replace(role=Role.OBJECT)}, may_take_over=new.takes_over)
        elif contents.answers.is_object[new.moved_from]:
            edit.move_box(new.moved_from, item)
    edit.remove_boxes({item for item, box in removals.items() if box.is_object})
    # Whether one of the user's own classes shows people is for the user to say.
    new_people = [
        id_ for id_, info in edit.classes.changed.items() if info and info.name in plan.their_people
    ]
    if new_people:
        edit.settings |= people_setting(contents.decisions, new_people, True)


def _under(renamed: dict[str, str], answer: Answer | None) -> Answer | None:
    return answer and answer._replace(label=renamed.get(answer.label, answer.label))
