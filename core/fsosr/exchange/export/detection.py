"""Sets that train a detector: whole images with the boxes of their objects, as COCO or for YOLO."""

from abc import abstractmethod
from collections import Counter
from pathlib import Path
from typing import Any

import yaml
from msgspec.structs import replace

from fsosr.errors import UserError
from fsosr.exchange.export.labelled_set import LabelledSet, validation_set
from fsosr.exchange.export.manifest import (
    ExportRequest,
    Manifest,
    has_no_objects,
    holds_nothing,
    pixel_box,
    require_objects,
)
from fsosr.exchange.export.pipeline import Format
from fsosr.exchange.mapping import RECORD, Item, Record, write_json
from fsosr.exchange.names import by_number, distinct, printable
from fsosr.exchange.summaries import by_image
from fsosr.labels import Rank
from fsosr.results import Origin, Result, Status
from fsosr.wording import counted

_Objects = dict[int, list[Result]]
"""Each image's objects, by the index of its picture."""
_NO_OBJECT = "holding no object"
_INCOMPLETE = "in an image that has a box with no label yet"
_UNFINISHED = "in an image that is not finished"
_UNBOXED = "in an image whose own label has no box"
_FINISH = "Mark an image as finished once all of its objects have boxes."


class _DetectionSet(Format):
    """An image goes in with all its objects or not at all.

    An object without a box would teach a detector that such objects are background.
    """

    def select(self, manifest: Manifest) -> None:
        """An image without objects goes in too, because a detector learns from it."""
        request = manifest.request
        for indices in by_image(manifest.results):
            has_boxes = any(request.results[index].is_object for index in indices)
            is_finished = _is_finished(request, [request.results[index] for index in indices])
            nothing = []
            for index in indices:
                result = request.results[index]
                if result.missing:
                    manifest.leave_out(index, "missing")
                elif has_boxes and not is_finished:
                    manifest.leave_out(index, _UNFINISHED)
                elif _is_no_object(request, result) if has_boxes else has_no_objects(result):
                    nothing.append(index)
                elif not request.counts_as_labelled(result):
                    manifest.leave_out_unlabelled(index)
                elif not (result.is_object or result.is_background):
                    manifest.leave_out(index, "without boxes")
            if nothing and manifest.results.keys() & indices == set(nothing):
                manifest.negatives.add(nothing.pop(0))
            for index in nothing:
                manifest.leave_out(index, _NO_OBJECT)
        _keep_complete_images(manifest)

    def write(self, manifest: Manifest, draft: Path) -> None:
        # Dropping duplicates may have left new gaps.
        _keep_complete_images(manifest)
        if _UNFINISHED in manifest.report().left_out:
            if not manifest.results:
                raise UserError(f"There is nothing to export, because no image is finished. {_FINISH}")
            manifest.notes.append(_FINISH)
        require_objects(manifest)
        labelled, results = LabelledSet(manifest, draft, crops=False), manifest.results
        items = {indices[0]: [results[index] for index in indices] for indices in by_image(results)}
        objects = {
            image: [each for each in members if each.is_object and not holds_nothing(each)]
            for image, members in items.items()
        }
        records = [_record(items[picture.index]) for picture in labelled.pictures]
        self.lay_out(manifest, labelled, objects, records, draft)
        manifest.notes.append(f"The set has {counted(len(objects))}.")
        if _INCOMPLETE in manifest.report().left_out:
            manifest.notes.append("An image goes in once each of its objects has a label or is rejected.")

    @abstractmethod
    def lay_out(
        self, manifest: Manifest, labelled: LabelledSet, objects: _Objects, records: list[Record], draft: Path
    ) -> None: ...


class Coco(_DetectionSet):
    def lay_out(
        self, manifest: Manifest, labelled: LabelledSet, objects: _Objects, records: list[Record], draft: Path
    ) -> None:
        labelled.write(draft, [f"images/{picture.name}" for picture in labelled.pictures], records=records)
        # Many readers keep the id 0 for the background.
        category_ids = {name: number + 1 for name, number in manifest.numbers.items()}
        images, annotations = list[dict[str, Any]](), list[dict[str, Any]]()
        for id_, (picture, record) in enumerate(zip(labelled.pictures, records, strict=True), 1):
            width, height = picture.result.image_size
            images.append(
                {"id": id_, "file_name": picture.name, "width": width, "height": height, RECORD: record}
            )
            for result in objects[picture.index]:
                ids = {"id": len(annotations) + 1, "image_id": id_, "category_id": category_ids[result.label]}
                annotations.append(ids | _coco_object(result))
        used = {annotation["category_id"] for annotation in annotations}
        content = {
            "info": {"description": manifest.destination.name},
            "licenses": [],
            "categories": [
                {"id": id_, "name": name, "supercategory": ""}
                for name, id_ in category_ids.items()
                if id_ in used
            ],
            "images": images,
            "annotations": annotations,
        }
        # CVAT looks only for a file of this name, and takes its paths to start in the folder of images.
        (draft / "annotations").mkdir()
        write_json(draft / "annotations" / "instances_default.json", content, indent=None)
        content["images"] = [image | {"file_name": f"images/{image['file_name']}"} for image in images]
        write_json(draft / "annotations.json", content, indent=None)


def _coco_object(result: Result) -> dict[str, Any]:
    box = pixel_box(result)
    annotation = {"bbox": box, "area": round(box[2] * box[3], 2), "segmentation": [], "iscrowd": 0}
    if result.status is Status.SUGGESTED:
        # A score marks a prediction, which no import then takes for a label.
        annotation["score"] = round(
            (_is_proposal(result) and result.subject_score) or result.confidence or 0, 4
        )
    # CVAT would turn the box by an attribute called rotation.
    if attributes := {name: value for name, value in result.fields.items() if name != "rotation"}:
        annotation["attributes"] = attributes
    return annotation


class Yolo(_DetectionSet):
    def lay_out(
        self, manifest: Manifest, labelled: LabelledSet, objects: _Objects, records: list[Record], draft: Path
    ) -> None:
        held_out, numbers = _held_out(manifest, objects), manifest.object_numbers
        names = dict(zip(numbers, distinct(list(numbers), printable, fold=str), strict=True))
        splits = ["val" if picture.index in held_out else "train" for picture in labelled.pictures]
        placed = list(zip(labelled.pictures, splits, strict=True))
        labelled.write(draft, [f"images/{split}/{picture.name}" for picture, split in placed], names, records)
        for split in set(splits):
            (draft / "labels" / split).mkdir(parents=True)
        for picture, split in placed:
            lines = (_yolo_line(numbers[result.label], result) for result in objects[picture.index])
            (draft / "labels" / split / f"{picture.stem}.txt").write_text("".join(lines), encoding="ascii")
        if not held_out:
            manifest.notes.append("Too few different pictures to set any aside, so val is the training set.")
        # Without a `path`, Ultralytics starts from the folder of this file, wherever that is moved.
        about = {
            "train": "images/train",
            "val": "images/val" if held_out else "images/train",
            "names": dict(enumerate(by_number({names[name]: number for name, number in numbers.items()}))),
        }
        (draft / "data.yaml").write_text(yaml.safe_dump(about, sort_keys=False), encoding="ascii")


def _is_finished(request: ExportRequest, results: list[Result]) -> bool:
    """Proposals stand in for the missing boxes only if the user asks for suggestions."""
    return results[0].finished or (request.include == "all" and any(map(_is_proposal, results)))


def _is_proposal(result: Result) -> bool:
    return result.is_object and result.origin is Origin.FOUND


def _is_no_object(request: ExportRequest, result: Result) -> bool:
    """Whether a box, or an image that has boxes, is known to add no object.

    A rejected image does not count, since it may show an object that has no box.
    """
    is_rejected_box = result.is_object and result.status is Status.REJECTED
    return is_rejected_box or (result.is_background and request.counts_as_labelled(result))


def _keep_complete_images(manifest: Manifest) -> None:
    request = manifest.request

    def is_gap(index: int) -> bool:
        result = request.results[index]
        is_unwanted = request.counts_as_labelled(result) and not request.wants_class(result.label)
        return not (index in manifest.results or is_unwanted or _is_no_object(request, result))

    for indices in by_image(dict(enumerate(request.results))):
        if gaps := [request.results[index] for index in indices if is_gap(index)]:
            for index in manifest.results.keys() & indices:
                manifest.leave_out(index, _INCOMPLETE if gaps[0].is_object else _UNBOXED)


def _record(results: list[Result]) -> Record:
    """What an import needs to know of one image besides its boxes.

    It lists no confirmed box without fields, which an import assumes anyway, and no false detection, which is
    not exported.
    """
    items = [
        replace(Item.of(each), hidden=not each.is_object)
        for each in results
        if not (each.is_object and (holds_nothing(each) or (each.rank is Rank.ANSWERED and not each.fields)))
    ]
    return Record(items, results[0].finished)


def _held_out(manifest: Manifest, objects: _Objects) -> set[int]:
    """Each image counts for its rarest class, so that every class gets into both splits if it can."""
    request, totals = manifest.request, Counter(result.label for result in manifest.results.values())
    rarest = {
        image: min((result.label for result in members), key=totals.__getitem__, default="")
        for image, members in objects.items()
    }
    image_of = {index: indices[0] for indices in by_image(manifest.results) for index in indices}
    alike = [[image_of[index] for index in group if index in image_of] for group in request.alike]
    return validation_set(rarest, alike, request.validation, request.seed)


def _yolo_line(number: int, result: Result) -> str:
    assert result.box is not None
    left, top, right, bottom = result.box
    values = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    return f"{number} {' '.join(f'{value:.6f}' for value in values)}\n"
