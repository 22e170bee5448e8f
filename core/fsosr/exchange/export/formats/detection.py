"""Sets that train a detector: whole images with the boxes of their objects, as COCO or for YOLO."""

from abc import abstractmethod
from collections import Counter
from pathlib import Path

import yaml

from fsosr.errors import UserError
from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.labelled_set import LabelledSet, write_json
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.names import printable
from fsosr.exchange.export.splits import validation_set
from fsosr.exchange.summaries import by_image
from fsosr.images.region import Region
from fsosr.results import Result, Status
from fsosr.wording import counted

Objects = dict[int, list[Result]]
"""Each image's objects, by the index of its picture."""
_INCOMPLETE = "in an image with an object that is left out"


def pixel_box(result: Result) -> list[float]:
    """An object's left, top, width and height in the upright image."""
    assert result.box is not None
    left, top, right, bottom = Region(*result.box).box(*result.image_size)
    return [round(value, 2) for value in (left, top, right - left, bottom - top)]


def require_objects(manifest: Manifest) -> None:
    if not any(result.is_object for result in manifest.request.results):
        raise UserError("This format is for objects, and the session has none; import or draw some boxes.")
    manifest.require_some()


class _DetectionSet(Format):
    def select(self, manifest: Manifest) -> None:
        """An image of the background class goes in without boxes, which a detector learns from too."""
        super().select(manifest)
        for index, result in list(manifest.results.items()):
            if not (result.is_object or result.is_background):
                manifest.leave_out(index, "without boxes")
        _keep_complete_images(manifest)

    def write(self, manifest: Manifest, draft: Path) -> None:
        # Dropping duplicates may have left new gaps.
        _keep_complete_images(manifest)
        require_objects(manifest)
        labelled, results = LabelledSet(manifest, draft, crops=False), manifest.results
        objects = {
            indices[0]: [results[index] for index in indices if results[index].is_object]
            for indices in by_image(results)
        }
        self.lay_out(manifest, labelled, objects, draft)
        manifest.notes.append(f"The set has {counted(len(objects))}.")
        if _INCOMPLETE in manifest.report().left_out:
            manifest.notes.append("An image goes in once each of its objects has a label or is rejected.")

    @abstractmethod
    def lay_out(self, manifest: Manifest, labelled: LabelledSet, objects: Objects, draft: Path) -> None: ...


class Coco(_DetectionSet):
    def lay_out(self, manifest: Manifest, labelled: LabelledSet, objects: Objects, draft: Path) -> None:
        paths = [f"images/{picture.name}" for picture in labelled.pictures]
        labelled.write(draft, paths)
        # Many readers keep the id 0 for the background.
        category_ids = {name: number + 1 for name, number in manifest.numbers.items()}
        images, annotations = [], list[dict[str, object]]()
        for image_id, (picture, path) in enumerate(zip(labelled.pictures, paths, strict=True), 1):
            width, height = picture.result.image_size
            images.append({"id": image_id, "file_name": path, "width": width, "height": height})
            for result in objects[picture.index]:
                box = pixel_box(result)
                annotation = {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": category_ids[result.label],
                    "bbox": box,
                    "area": round(box[2] * box[3], 2),
                    "iscrowd": 0,
                }
                # A score marks a prediction, which no import then takes for a label.
                is_guess = result.status is Status.SUGGESTED
                annotations.append(
                    annotation | ({"score": round(result.confidence or 0, 4)} if is_guess else {})
                )
        used = {annotation["category_id"] for annotation in annotations}
        content = {
            "info": {"description": manifest.destination.name},
            "licenses": [],
            "categories": [{"id": id_, "name": name} for name, id_ in category_ids.items() if id_ in used],
            "images": images,
            "annotations": annotations,
        }
        write_json(draft / "annotations.json", content)


class Yolo(_DetectionSet):
    def lay_out(self, manifest: Manifest, labelled: LabelledSet, objects: Objects, draft: Path) -> None:
        held_out, numbers = _held_out(manifest, objects), manifest.numbers
        splits = ["val" if picture.index in held_out else "train" for picture in labelled.pictures]
        placed = list(zip(labelled.pictures, splits, strict=True))
        labelled.write(draft, [f"images/{split}/{picture.name}" for picture, split in placed])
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
            "names": dict(enumerate(map(printable, manifest.numbered_classes))),
        }
        (draft / "data.yaml").write_text(yaml.safe_dump(about, sort_keys=False), encoding="ascii")


def _keep_complete_images(manifest: Manifest) -> None:
    """An object without its box would teach a detector that it is background."""
    request = manifest.request

    def is_gap(index: int) -> bool:
        result = request.results[index]
        is_unwanted = request.counts_as_labelled(result) and not request.wants_class(result.label)
        return not (index in manifest.results or is_unwanted or result.status is Status.REJECTED)

    for indices in by_image(dict(enumerate(request.results))):
        if any(map(is_gap, indices)):
            for index in manifest.results.keys() & indices:
                manifest.leave_out(index, _INCOMPLETE)


def _held_out(manifest: Manifest, objects: Objects) -> set[int]:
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
