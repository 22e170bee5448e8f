"""What a box file changes in a session, given the boxes and labels that it has."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from fsosr.arrays import Ints
from fsosr.bulk import without_collecting
from fsosr.exchange.boxes.annotations import EMPTY
from fsosr.exchange.boxes.placing import BoxPlan
from fsosr.exchange.importing.plan import NewObject
from fsosr.images.boxes import refuse_too_many_boxes
from fsosr.images.region import Region
from fsosr.labels import Answer, Outcome, Rank, compare
from fsosr.results import Origin
from fsosr.scenes.partitions import members
from fsosr.session.editing.classes import BOX_CLASSES
from fsosr.session.editing.edit import Edit
from fsosr.session.editing.matching import SAME_OBJECT, overlap, same_box
from fsosr.session.intake.reader import refuse_too_many
from fsosr.session.reports import BoxReport
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.rows import Box, Role


class BoxImport:
    """Only what a file says for the first time is taken, so importing it again undoes nothing."""

    def __init__(self, contents: Contents, plan: BoxPlan) -> None:
        self._contents, self._catalogue = contents, contents.catalogue
        self._plan, self._taken = plan, plan.taken
        self._edit = Edit(contents, plan.source)
        self._classes: dict[str, int] = contents.decisions.setting(BOX_CLASSES, {})
        self._categories: set[str] = set()
        self._unused = Counter(plan.unused)
        self._unused[f"boxes with a confidence below {plan.confidence:g}"] = int((~self._taken).sum())

    @without_collecting()
    def commit(self) -> BoxReport:
        plan, edit = self._plan, self._edit
        present: dict[int, int] = {}
        new = [row for rows in members(plan.image) if len(rows) for row in self._new_rows(rows, present)]
        refuse_too_many(int(self._contents.shown.sum()) + len(new))
        regions = map(Region._make, plan.edges[new].tolist())
        items = self._catalogue.provide_boxes(list(zip(plan.image[new].tolist(), regions, strict=True)))
        added = dict(zip(items, new, strict=True))
        # Of two rows for one box the first counts, as it does when the box is new.
        kept = {item: row for row, item in reversed(present.items()) if self._taken[row]}

        too_weak = [item for item in present.values() if item not in kept and self._is_only_detected(item)]
        for item in too_weak:
            edit.put_box(item, None)
        labelled = self._label_known_boxes(kept) | self._add(added) | self._label_whole_images()
        self._add_fields(kept | added)
        empty = self._label_empty_images(self._catalogue.image_ids[too_weak])
        edit.finish(plan.finished.tolist())
        went_to = {name: info.id for name in self._categories if (info := edit.classes.find(name))}
        edit.settings[BOX_CLASSES] = self._classes | went_to or None
        edit.commit(f"import {plan.source}", may_stay_unsaved=True)

        labels = filter(None, map(self._contents.label, {*labelled, *added}))
        statuses = Counter(edit.answer_of(label).status.value for label in labels)
        boxed = np.unique(self._catalogue.image_ids[items])
        return BoxReport(len(added), len(boxed), dict(statuses), empty, dict(+self._unused), plan.remarks)

    def _new_rows(self, rows: Ints, present: dict[int, int]) -> list[int]:
        """Return those of one image's rows that are new boxes. `present` gets the item of each known one."""
        image, edges, unused = int(self._plan.image[rows[0]]), self._plan.edges, self._unused
        file, earlier = self._catalogue.file_of(image), list(self._edit.boxes_in(image).items())
        boxes = np.array([self._catalogue.boxes[item] for item, _ in earlier])
        subjects = [self._catalogue.boxes[item] for item, box in earlier if box.role is Role.SUBJECT]
        exact, new = {box.tobytes(): index for index, box in enumerate(boxes)}, dict[bytes, int]()
        for row, is_taken in zip(rows.tolist(), self._taken[rows].tolist(), strict=True):
            same = exact.get(edges[row].tobytes())
            if same is None and earlier:
                same = same_box(edges[row], boxes, file.width, file.height)
            if any(overlap(subject, Region(*edges[row])) >= SAME_OBJECT for subject in subjects):
                unused["boxes that were there already"] += is_taken
            elif same is None:
                unused["boxes that are given twice"] += (
                    is_taken and new.setdefault(edges[row].tobytes(), row) != row
                )
            elif earlier[same][1].role is Role.REMOVED:
                unused["boxes that you removed or moved"] += is_taken
            else:
                present[row] = earlier[same][0]
                unused["boxes that were there already"] += is_taken
        refuse_too_many_boxes(file.relative, len(new) + sum(box.is_object for _, box in earlier))
        return list(new.values())

    def _is_only_detected(self, item: int) -> bool:
        box, label = self._edit.box(item), self._edit.label(item)
        is_untouched = not self._edit.fields(item) and (label is None or label.rank is Rank.GUESSED)
        return bool(box and box.origin is Origin.IMPORTED and box.score is not None and is_untouched)

    def _label_known_boxes(self, rows: dict[int, int]) -> set[int]:
        edit, offers = self._edit, {}
        for item, row in rows.items():
            given, box, label = self._plan.answer(row), edit.box(item), edit.label(item)
            if not (given and box and (answer := self._in_our_names(given))):
                continue
            outcome = compare(label and edit.answer_of(label), edit.classes.spelt(answer))
            if outcome in (Outcome.DISAGREES, Outcome.OUTRANKED):
                self._unused["categories that differ from the labels that were there"] += 1
            elif box.imported_as != _as_text(given):
                edit.put_box(item, box._replace(imported_as=_as_text(given)))
                offers[item] = answer
        return offers.keys() - edit.offer(offers).keys()

    def _add(self, rows: dict[int, int]) -> set[int]:
        boxes, answers = {}, {}
        scores = self._plan.score[list(rows.values())].tolist()
        for (item, row), score in zip(rows.items(), scores, strict=True):
            given = self._plan.answer(row)
            boxes[item] = Box(
                Origin.IMPORTED, Role.OBJECT, None if np.isnan(score) else score, given and _as_text(given)
            )
            if given and (answer := self._in_our_names(given)):
                answers[item] = answer
        self._edit.give(answers)
        items = np.fromiter(boxes, np.int64, len(boxes))
        for each in filter(len, members(self._catalogue.image_ids[items])):
            self._edit.add_objects({item: boxes[item] for item in items[each].tolist()})
        return set(answers)

    def _add_fields(self, rows: dict[int, int]) -> None:
        """Add the file's fields. A field that an item has already keeps its value."""
        plan, edit, speaker = self._plan, self._edit, self._contents.answers.speaker
        of_images = {int(speaker[image]): fields for image, fields in plan.image_fields.items()}
        of_boxes = {item: plan.fields[row] for item, row in rows.items() if row in plan.fields}
        for item, fields in (of_images | of_boxes).items():
            edit.change_fields(item, {**fields, **edit.fields(item)})

    def _label_whole_images(self) -> set[int]:
        offers = {}
        for image, answer in self._plan.image_answers.items():
            if answer.label == EMPTY and not self._edit.classes.find(EMPTY):
                answer = answer._replace(label=self._background_name())
            if ours := self._in_our_names(answer):
                offers[image] = ours
        return offers.keys() - self._edit.offer(offers).keys()

    def _label_empty_images(self, emptied: Ints) -> int:
        """Label as background the images in which the detector found nothing, and return how many.

        That is done when an image is first listed, and again only if its weak boxes were just `emptied` out.
        """
        contents, searched, subjects = self._contents, self._plan.searched, self._contents.subject_boxes
        is_news = ~contents.finished[searched] | np.isin(searched, emptied)
        images = [
            image
            for image in searched[is_news].tolist()
            if not (self._edit.label(image) or image in subjects or self._edit.objects_in(image))
        ]
        if not images or not (answer := self._in_our_names(Answer(Rank.GUESSED, self._background_name()))):
            return 0
        self._edit.give(dict.fromkeys(images, answer))
        return len(images)

    def _background_name(self) -> str:
        background = self._contents.background
        return EMPTY if background is None else self._edit.classes.name_of(background)

    def _in_our_names(self, answer: Answer) -> Answer | None:
        """A category follows its class when that is renamed or merged, and is dropped if it is deleted."""
        classes, category = self._edit.classes, answer.label
        if not category:
            return answer
        self._categories.add(category)
        if category not in self._classes or classes.find(category):
            return answer
        if self._classes[category] in classes:
            return answer._replace(label=classes.name_of(self._classes[category]))
        self._unused[f"labels of the class “{category}”, which you deleted"] += 1
        return None


def add_listed_objects(contents: Contents, edit: Edit, objects: Sequence[NewObject]) -> None:
    """Give boxes to the objects that a file of labels lists and the session lacks."""
    if not objects:
        return
    items = contents.catalogue.provide_boxes([(each.image, Region(*each.edges)) for each in objects])
    by_image: dict[int, dict[int, Box]] = defaultdict(dict)
    for item, new in zip(items, objects, strict=True):
        # The user may have drawn or removed this box since the plan was made.
        if not (box := edit.box(item)) or box.role is Role.SUBJECT:
            by_image[new.image][item] = Box(Origin.IMPORTED)
            edit.change_fields(item, new.fields)
    fresh = {item for boxes in by_image.values() for item in boxes}
    edit.give({item: new.answer for item, new in zip(items, objects, strict=True) if item in fresh})
    for image, boxes in by_image.items():
        name = contents.catalogue.file_of(image).relative
        refuse_too_many_boxes(name, len(boxes) + len(edit.objects_in(image)))
        edit.add_objects(boxes, may_take_over=False)


def _as_text(answer: Answer) -> str:
    return f"{answer.rank} {answer.label}"
