"""One undoable change to labels, boxes and fields, held to the label rule of `fsosr.labels`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from fsosr.arrays import Mask
from fsosr.errors import UserError
from fsosr.labels import Answer, Fields, FieldValue, Outcome, Rank, compare
from fsosr.results import Origin
from fsosr.session.editing.classes import ClassNames
from fsosr.session.storage.rows import Box, Label, Role

if TYPE_CHECKING:
    from fsosr.session.storage.contents import Contents

T = TypeVar("T")


class Edit:
    """Collects changes, reads as if they were made, and saves them as one step on `commit`.

    Whatever is done to an item is done to its copies. A label for a picture goes to the box that speaks for
    it. When a picture has both a label and objects, the label passes to one of them if it is clear which;
    otherwise the picture stays an item beside its objects. So no label is ever hidden.

    A proposal has no stored box. As soon as it gets a label or a field, its box is stored in the same step.
    """

    def __init__(self, contents: "Contents", source: str | None = None) -> None:
        """`source` names the file that the changes come from. Without one, the user is making them."""
        self._contents, self._catalogue, self._source = contents, contents.catalogue, source
        self.classes = ClassNames(contents.decisions)
        self.settings: dict[str, Any] = {}
        self.examples: dict[int, str] = {}
        # These four are keyed by the first item of each group of copies, so that the copies change together.
        self._labels: dict[int, Label | None] = {}
        self._boxes: dict[int, Box | None] = {}
        self._fields: dict[int, Fields] = {}
        self._finished: dict[int, bool] = {}
        self._named: list[int] = []
        """The items that the caller passed in. They get rows of their own, even outside scanned folders."""
        self._own_rows: dict[str, dict[int, Any]] = defaultdict(dict)
        """By table and item, the changes that are saved for that item alone, and not for its copies."""
        self.next_class: int | None = None
        """The id of the first class that the author of these labels lacked, if they lacked any."""

    # Reading

    def label(self, item: int) -> Label | None:
        """The item's own label. A picture has none once its label has passed to a box."""
        if (original := self._original(item)) in self._labels:
            return self._labels[original]
        return self._contents.label(item) if self._contents.answers.speaker[item] == item else None

    def box(self, item: int) -> Box | None:
        original = self._original(item)
        return self._boxes[original] if original in self._boxes else self._contents.box(item)

    def fields(self, item: int) -> Fields:
        original = self._original(item)
        return self._fields[original] if original in self._fields else self._contents.fields(item)

    def boxes_in(self, item: int) -> dict[int, Box]:
        """All the boxes in the item's picture, the removed ones too."""
        items = self._catalogue.items_of(self._catalogue.file_of(item).id)[1:]
        return {each: box for each in items if (box := self.box(each))}

    def objects_in(self, item: int) -> list[int]:
        return [each for each, box in self.boxes_in(item).items() if box.is_object]

    # Labels and fields

    def give(self, answers: Mapping[int, Answer | None]) -> None:
        """Set these items' labels, whatever they had before. None removes one. New classes are created."""
        label_of = {answer: answer and self._stored(answer) for answer in dict.fromkeys(answers.values())}
        labels = {item: label_of[answer] for item, answer in answers.items()}
        # A label that is only given again stays vouched for.
        for item in labels.keys() & self._contents.decisions.vouched():
            if (present := self.label(item)) and (new := labels[item]) and present.claim == new.claim:
                labels[item] = present
        self.give_labels(labels)

    def give_labels(self, labels: Mapping[int, Label | None]) -> None:
        """Like `give`, for labels that name their classes by id."""
        named = np.fromiter(labels, np.int64, len(labels))
        items = self._contents.answers.speaker[named]
        originals = self._contents.copies.original[items].tolist()
        given = dict(zip(originals, labels.values(), strict=True))
        if len(given) < len(labels):
            for (item, label), original in zip(labels.items(), originals, strict=True):
                if label and (other := given[original]) and label.class_id != other.class_id:
                    [path] = self._catalogue.paths([item])
                    raise UserError(
                        f"{path} and a copy of it were given different classes; give both the same one."
                    )
        is_proposal = self._contents.answers.is_proposal[named]
        self.keep_proposals(item for item in named[is_proposal].tolist() if labels[item])
        self._labels |= given
        self._named += labels

    def offer(self, answers: Mapping[int, Answer], overwrite: Collection[int] = ()) -> dict[int, Outcome]:
        """Take labels from an import or an event where the label rule allows, and return why others were not.

        `overwrite` lists the items for which the user has asked that the offered answer replaces their own.
        """
        speaker, refused = self._contents.answers.speaker, dict[int, Outcome]()
        items = np.fromiter(answers, np.int64, len(answers))
        is_changed = np.isin(self._contents.copies.original[speaker[items]], list(self._labels))
        for item in items[self._contents.decided[items] | is_changed].tolist():
            label = self.label(int(speaker[item]))
            outcome = compare(label and self.answer_of(label), self.classes.spelt(answers[item]))
            if outcome is not Outcome.TAKEN and not (outcome is Outcome.DISAGREES and item in overwrite):
                refused[item] = outcome
        self.give(
            {item: each for item, each in answers.items() if item not in refused} if refused else answers
        )
        return refused

    def answer_of(self, label: Label) -> Answer:
        return Answer(label.rank, "" if label.class_id is None else self.classes.name_of(label.class_id))

    def change_fields(self, item: int, changes: Mapping[str, FieldValue | None]) -> None:
        """None removes a field."""
        joined = {**self.fields(item), **changes}
        self.keep_proposals([item] if any(value is not None for value in changes.values()) else [])
        self._fields[self._original(item)] = {
            name: value for name, value in joined.items() if value is not None
        }
        self._named.append(item)

    def remove_class(self, class_id: int, heir: int | None) -> None:
        """Remove a class. Its items go to the class `heir` with their ranks, or else lose their labels."""
        labels = self._own_rows["labels"]
        for item, label in self._contents.decisions.members(class_id).items():
            labels[item] = None if heir is None else label._replace(class_id=heir, vouched=None)
        self.classes.changed[class_id] = None

    def forget(self, items: Mask) -> None:
        """Drop all that is stored for these items. Their copies elsewhere keep what they show."""
        contents, own = self._contents, self._own_rows
        original, finished = contents.copies.original, contents.finished & ~self._catalogue.has_box
        dropped = np.flatnonzero(items & contents.stored.has_rows)
        for table in ("labels", "boxes", "fields", "finished"):
            own[table] |= dict.fromkeys(dropped.tolist())
        # A copy that was scanned later has no rows of its own, and has been showing the dropped ones.
        is_heir = np.isin(original, original[dropped]) & ~items & contents.images[self._catalogue.image_ids]
        for item in np.flatnonzero(is_heir).tolist():
            own["labels"][item], own["boxes"][item] = self.label(item), self.box(item)
            own["fields"][item], own["finished"][item] = self.fields(item), finished[item]

    # Boxes

    def put_box(self, item: int, box: Box | None) -> None:
        """Store a box as it is. None leaves no trace of it, so an import can add it again."""
        self._boxes[self._original(item)] = box
        self._named.append(item)
        if not (box and box.is_object):
            self._hand(item, None)

    def keep_proposals(self, items: Iterable[int]) -> None:
        """Store the boxes of those that are proposals, so that no later search changes them."""
        for item in items:
            if not self.box(item) and (box := self._contents.proposal(item)):
                self.put_box(item, box)

    def add_objects(self, boxes: Mapping[int, Box], may_take_over: bool = True) -> None:
        """Add boxes to one picture. Label them first, as that decides which takes the picture's label."""
        picture = int(self._catalogue.image_ids[next(iter(boxes))])
        speaker, earlier = int(self._contents.answers.speaker[picture]), self.boxes_in(picture)
        is_drawn = self._source is None
        subject = {
            item: box._replace(role=Role.OBJECT) for item, box in earlier.items() if box.role is Role.SUBJECT
        }
        for item, box in (subject | dict(boxes)).items():
            self.put_box(item, box)

        if speaker in earlier and self.label(speaker) and not is_drawn:
            # The picture has shown its only object's label, and an import must not push that aside.
            self._make_main(speaker)
        if (label := self.label(picture)) and label.class_id is not None and self._is_background(label):
            if is_drawn or label.rank is Rank.GUESSED:
                # The user has just shown that something is there, or the detector has changed its mind.
                self._labels[self._original(picture)] = None
            if is_drawn or label.rank is not Rank.ANSWERED:
                # Nobody has seen that these boxes are empty, so they come up for review.
                return
        self._pass_to_a_box(picture, list(subject or boxes) if may_take_over else [])

    def move_box(self, item: int, to: int) -> None:
        """Put the item `to` in a box's place. All that was said of the box goes along."""
        self.keep_proposals([item])
        box = self.box(item)
        assert box is not None
        self._hand(item, to)
        self.put_box(to, box._replace(origin=Origin.DRAWN))
        self.put_box(item, box._replace(role=Role.REMOVED))

    def remove_boxes(self, items: Collection[int]) -> None:
        """A picture that loses its last box gets back the label that it had passed to that box.

        If other boxes remain, the fields that the picture had passed on go to one of the same class.
        """
        self.keep_proposals(items)
        for item in items:
            if box := self.box(item):
                if box.role is Role.MAIN:
                    self._succeed(item, [other for other in self.objects_in(item) if other not in items])
                self.put_box(item, box._replace(role=Role.REMOVED))

    def finish(self, pictures: Iterable[int], finished: bool = True) -> None:
        for picture in pictures:
            self._finished[self._original(picture)] = finished
            self._named.append(picture)

    # Saving

    def commit(self, title: str, may_stay_unsaved: bool = False) -> None:
        self._settle_pictures()
        self._contents.decisions.change(
            title,
            classes=self.classes.changed,
            settings=self.settings,
            examples=self.examples,
            labels=self._with_copies(self._labels) | self._own_rows["labels"],
            boxes=self._with_copies(self._boxes) | self._own_rows["boxes"],
            fields=self._with_copies(self._fields) | self._own_rows["fields"],
            finished=self._with_copies(self._finished) | self._own_rows["finished"],
            may_stay_unsaved=may_stay_unsaved,
        )

    def _settle_pictures(self) -> None:
        """Find the pictures that this edit leaves with both objects and a label, and pass that label on.

        A background label is dropped instead, if a box has just shown that something is there.
        """
        contents, images = self._contents, self._catalogue.image_ids
        if not contents.answers.is_object.any():
            return
        items = np.fromiter(self._labels, np.int64, len(self._labels))
        items = items[np.isin(images[items], images[contents.answers.is_object])]
        original = contents.copies.original[images[items]]
        may_have_own = np.isin(original, items) | (contents.answers.speaker[original] == original)
        may_have_own &= np.isin(original, items) | contents.decided[original]
        changed: dict[int, list[int]] = defaultdict(list)
        for item in items[may_have_own].tolist():
            changed[int(images[item])].append(item)
        for picture, items_in_it in changed.items():
            if (label := self.label(picture)) is None:
                continue
            if picture in items_in_it:
                self._pass_to_a_box(picture, self.objects_in(picture))
            elif self._is_background(label) and any(self._disproves(item, label) for item in items_in_it):
                self._labels[self._original(picture)] = None
            else:
                self._pass_to_a_box(picture, [])

    def _pass_to_a_box(self, picture: int, candidates: list[int]) -> None:
        """Move a picture's label and fields to a box of the same class.

        If there is none, they go to the only unlabelled candidate, or to the one with the highest score.
        """
        label = self.label(picture)
        if not (label or self.fields(picture)):
            return
        labels = {item: self.label(item) for item in self.objects_in(picture)}
        alike = {
            item: own for item, own in labels.items() if own and label and own.class_id == label.class_id
        }
        if alike:
            main: int | None = min(alike, key=lambda item: (alike[item].rank, -self._score(item)))
        else:
            open_ = [item for item in candidates if not labels[item]]
            main = max(open_, key=self._score) if len(open_) == 1 or any(map(self._score, open_)) else None
        if main is not None:
            if main in alike and label and alike[main].rank <= label.rank:
                self._labels[self._original(picture)] = alike[main]
            self._hand(picture, main)
            self._make_main(main)

    def _hand(self, item: int, heir: int | None) -> None:
        """Move an item's label and fields to another item, or drop them."""
        label, fields = self.label(item), self.fields(item)
        self._labels[self._original(item)], self._fields[self._original(item)] = None, {}
        if heir is not None:
            self._labels[self._original(heir)] = label or self.label(heir)
            self._fields[self._original(heir)] = {**fields, **self.fields(heir)}

    def _succeed(self, main: int, remaining: list[int]) -> None:
        """The box that speaks for a picture is about to go, so the picture or another box takes its place."""
        if not remaining:
            self._hand(main, int(self._catalogue.image_ids[main]))
        elif label := self.label(main):
            alike = (
                item for item in remaining if (own := self.label(item)) and own.class_id == label.class_id
            )
            if (heir := next(alike, None)) is not None:
                self._fields[self._original(heir)] = {**self.fields(main), **self.fields(heir)}
                self._make_main(heir)

    def _make_main(self, item: int) -> None:
        for other, box in self.boxes_in(item).items():
            if other == item or box.role is Role.MAIN:
                self.put_box(other, box._replace(role=Role.MAIN if other == item else Role.OBJECT))

    def _disproves(self, item: int, background: Label) -> bool:
        """Whether a box's new label shows that its picture is not empty. No import overrules an answer."""
        label = self.label(item)
        if label is None or label.class_id is None or self._is_background(label):
            return False
        return label.rank < background.rank or (label.rank is Rank.ANSWERED and self._source is None)

    def _is_background(self, label: Label) -> bool:
        return label.class_id is not None and self._contents.is_background(
            self.classes.name_of(label.class_id)
        )

    def _score(self, item: int) -> float:
        box = self.box(item)
        return (box and box.score) or 0.0

    def _stored(self, answer: Answer) -> Label:
        if answer.label:
            return Label(answer.rank, self.classes.provide(answer.label), source=self._source)
        next_class = self.classes.next_id if self.next_class is None else self.next_class
        return Label(answer.rank, source=self._source, next_class=next_class)

    def _original(self, item: int) -> int:
        return int(self._contents.copies.original[item])

    def _with_copies(self, rows: Mapping[int, T]) -> dict[int, T]:
        """Repeat each row for the copies that are shown, were passed in, or have rows already.

        Any other copy needs no row, because it derives what it shows from these.
        """
        contents, images, copies = self._contents, self._catalogue.image_ids, self._contents.copies
        if not rows or not len(copies.items):
            return dict(rows)
        changed = copies.items[np.isin(copies.original[copies.items], list(rows))]
        is_present = contents.images
        is_present[images[self._named]] = is_present[images[contents.stored.has_rows]] = True
        spread = dict(rows)
        for item in changed[~is_present[images[changed]]].tolist():
            spread.pop(item, None)
        return spread | {
            item: rows[self._original(item)] for item in changed[is_present[images[changed]]].tolist()
        }
