"""What a plan's boxes change in a session, given the objects and labels that it has."""

from collections import Counter

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.exchange.boxes.plan import BoxPlan
from fsosr.images.boxes import refuse_too_many_boxes
from fsosr.images.region import Region
from fsosr.results import Status
from fsosr.scenes.partitions import members
from fsosr.session.intake.reader import refuse_too_many
from fsosr.session.snapshot import Label, ObjectInfo
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.objects import main_object

_SLACK_PIXELS, _SLACK_SHARE = 1.1, 0.02
"""How far a box's edges may move, by rounding in another format, while it stays the same box."""


class BoxImport:
    """Making one gives the new boxes their items, which count for nothing until a step records `added`.

    too_weak: the unlabelled objects of an earlier import that are below this one's confidence.
    answers: the labels that the categories give. inherited: those that come from whole images.
    empty: the unlabelled images that a detector searched, and that are left without an object.
    """

    def __init__(self, contents: Contents, plan: BoxPlan) -> None:
        self._contents, self._catalogue, self._decisions = contents, contents.catalogue, contents.decisions
        self._plan, self._taken = plan, plan.taken
        self.unused = Counter(plan.unused)
        self.unused[f"boxes with a confidence below {plan.confidence:g}"] = int((~self._taken).sum())
        present: dict[int, int] = {}
        new = [row for rows in members(plan.image) if len(rows) for row in self._new_rows(rows, present)]
        refuse_too_many(int(contents.shown.sum()) + len(new))

        boxes = map(Region._make, plan.edges[new].tolist())
        items = self._catalogue.provide_objects(list(zip(plan.image[new].tolist(), boxes, strict=True)))
        scores = (None if np.isnan(score) else score for score in plan.score[new].tolist())
        self.added = {item: ObjectInfo(score=score) for item, score in zip(items, scores, strict=True)}
        kept = {item: row for row, item in present.items() if self._taken[row]}
        self.too_weak = [
            item for item in present.values() if item not in kept and self._is_only_detected(item)
        ]
        self.answers = self._answers(kept | dict(zip(items, new, strict=True)))
        self.inherited = self._inherited()
        self.empty = self._empty()

    def _new_rows(self, rows: Ints, present: dict[int, int]) -> list[int]:
        """Of one image's rows, those that need an object. Those that have one are noted in `present`."""
        catalogue, edges = self._catalogue, self._plan.edges
        file = catalogue.file_of(self._plan.image[rows[0]])
        earlier = [
            (item, info) for item in catalogue.items_of(file.id) if (info := self._decisions.object(item))
        ]
        boxes = np.array([catalogue.boxes[item] for item, _ in earlier])
        exact, new = {box.tobytes(): index for index, box in enumerate(boxes)}, dict[bytes, int]()
        for row, is_taken in zip(rows.tolist(), self._taken[rows].tolist(), strict=True):
            same = exact.get(edges[row].tobytes())
            if same is None and earlier:
                same = _same_box(edges[row], boxes, file.width, file.height)
            if same is None:
                self.unused["boxes that are given twice"] += (
                    is_taken and new.setdefault(edges[row].tobytes(), row) != row
                )
            elif earlier[same][1].removed:
                self.unused["boxes that you removed or moved"] += is_taken
            else:
                present[row] = earlier[same][0]
                self.unused["boxes that were there already"] += is_taken
        refuse_too_many_boxes(file.relative, len(new) + sum(not info.removed for _, info in earlier))
        return list(new.values())

    def _is_only_detected(self, item: int) -> bool:
        info = self._decisions.object(item)
        return info is not None and info.score is not None and self._decisions.label(item) is None

    def _answers(self, rows: dict[int, int]) -> dict[int, tuple[Status, str]]:
        answers, names = {}, self._decisions.class_names
        for item, row in rows.items():
            given, label = self._plan.answer(row), self._decisions.label(item)
            answer = given and (given.status, given.label)
            if answer and (label is None or (label.status, answer[0]) == (Status.ACCEPTED, Status.CONFIRMED)):
                answers[item] = answer
            elif answer and label and label.source != self._plan.source:
                differs = label.class_id is None or names[label.class_id] != answer[1]
                self.unused["categories that differ from the labels that were there"] += differs
        return answers

    def _inherited(self) -> dict[int, Label]:
        contents, inherited = self._contents, {}
        items = np.fromiter(self.added, np.int64)
        for rows in filter(len, members(self._catalogue.image_ids[items])):
            image = int(self._catalogue.image_ids[items[rows[0]]])
            label = contents.label(image)
            if label and label.status is Status.CONFIRMED and not contents.objects_in(image):
                first = self._meant_by(label, items[rows].tolist())
                if first is None:
                    self.unused["labels of whole images that now have objects"] += 1
                else:
                    inherited[first] = label
        return inherited

    def _meant_by(self, label: Label, items: list[int]) -> int | None:
        """The new object that its image's label is about: one of that category, or else one without any."""
        assert label.class_id is not None
        name = self._decisions.classes[label.class_id].name
        alike = [item for item in items if item in self.answers and self.answers[item][1] == name]
        open_ = [item for item in items if item not in self.answers]
        return main_object({item: self.added[item] for item in alike or open_})

    def _empty(self) -> list[int]:
        is_object = self._decisions.objects(len(self._catalogue)).copy()
        is_object[list(self.added)], is_object[self.too_weak] = True, False
        empty = np.setdiff1d(self._plan.searched, self._catalogue.image_ids[is_object])
        return list(map(int, empty[~self._contents.decided[empty]]))


def _same_box(box: Floats, among: Floats, width: int, height: int) -> int | None:
    size = np.array([width, height] * 2)
    slack = np.maximum(_SLACK_PIXELS, _SLACK_SHARE * np.tile(box[2:] - box[:2], 2) * size)
    offsets = (np.abs(among - box) * size / slack).max(axis=1)
    return int(offsets.argmin()) if offsets.min() <= 1 else None
