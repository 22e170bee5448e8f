"""MegaDetector's batch output, as it and AddaxAI write it, and the detections in SpeciesNet's."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from fsosr.exchange.boxes.annotations import (
    DEFAULT_CONFIDENCE,
    EMPTY,
    REJECTED,
    Annotations,
    Box,
    corner_and_size,
    located,
)
from fsosr.exchange.documents import checked
from fsosr.exchange.mapping import RECORD, Record
from fsosr.labels import Answer, Rank

ANIMAL = "animal"
CATEGORIES = {"1": ANIMAL, "2": "person", "3": "vehicle"}
_CATEGORY_OF = {"person": "2", "human": "2", "people": "2", "homo sapiens": "2", "vehicle": "3", "car": "3"}
_NO_ANIMAL = {"false detection", "bait", "blank", "empty", "none", "vide"}
"""What people call a box in AddaxAI to say that there is no animal in it."""


def category_of(label: str) -> str:
    """The number of the kind of detection that a class belongs to."""
    return _CATEGORY_OF.get(label.casefold().replace("_", " "), "1")


class _Detection(Struct):
    category: str | int
    conf: float
    bbox: list[float]
    verified: bool = False
    classifications: list[tuple[str | int, float]] | None = None


class _Image(Struct, rename={"record": RECORD}):
    file: str = ""
    filepath: str = ""
    detections: list[Any] | None = None
    failure: Any = None
    manually_checked: bool = False
    """Older versions of AddaxAI verify an image, not each of its detections."""
    record: Record | None = None


class _Detector(Struct):
    typical_detection_threshold: float = DEFAULT_CONFIDENCE


class _Info(Struct):
    detector_metadata: _Detector | None = None


class _Batch(Struct):
    images: list[_Image] = []
    predictions: list[_Image] = []
    """SpeciesNet's name for the images."""
    info: _Info | None = None
    detection_categories: dict[str, str] | None = None
    classification_categories: dict[str, str] | None = None


def read_megadetector(content: object, file: Path, found: Annotations) -> None:
    """A classifier's species are read only where a person has verified them."""
    batch = checked(content, _Batch, file)
    found.from_megadetector, found.unlabelled = True, found.unlabelled | {ANIMAL}
    found.confidence = ((batch.info or _Info()).detector_metadata or _Detector()).typical_detection_threshold
    kinds, species = CATEGORIES | (batch.detection_categories or {}), batch.classification_categories or {}
    for each in batch.images + batch.predictions:
        if each.failure or each.detections is None:
            found.unused["images that the detector could not read"] += 1
            continue
        if any(isinstance(value, dict) and "frame_number" in value for value in each.detections):
            # They follow one animal through many frames, and would all land on the one that is shown.
            found.unused["detections in clips"] += len(each.detections)
            continue
        image = found.add(located(each.file or each.filepath, {file.parent} - {found.beside}))
        image.record = each.record
        if each.manually_checked and not each.detections:
            image.answer = Answer(Rank.ANSWERED, EMPTY)
        for value in each.detections:
            with found.one_box(image):
                detection = msgspec.convert(value, _Detection, strict=False)
                category, rank = kinds.get(str(detection.category), ""), Rank.GUESSED
                if detection.verified or each.manually_checked:
                    best, _ = max(detection.classifications or [("", 0)], key=lambda pair: pair[1])
                    category, rank = species.get(str(best), category), Rank.ANSWERED
                    if category.casefold() in _NO_ANIMAL and not each.record:
                        category = REJECTED
                image.boxes.append(Box(corner_and_size(detection.bbox), category, rank, detection.conf))
