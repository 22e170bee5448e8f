"""MegaDetector's batch output. A classifier's guesses in it are not read."""

from pathlib import Path
from typing import Any

from fsosr.exchange.boxes.annotations import DAMAGE, MALFORMED, Annotated, Annotations, Box, corner_and_size

ANIMAL = "animal"
CATEGORIES = {"1": ANIMAL, "2": "person", "3": "vehicle"}


def read_megadetector(content: dict[str, Any], file: Path) -> Annotations:
    found = Annotations(file.parent, from_megadetector=True, unlabelled=frozenset([ANIMAL]))
    about = (content.get("info") or {}).get("detector_metadata") or {}
    found.confidence = float(about.get("typical_detection_threshold", found.confidence))
    names = CATEGORIES | (content.get("detection_categories") or {})
    for image in content["images"]:
        if image.get("failure") or image.get("detections") is None:
            found.unused["images that the detector could not read"] += 1
            continue
        boxes = []
        for detection in image["detections"]:
            try:
                category = names.get(str(detection["category"]), "")
                boxes.append(Box(corner_and_size(detection["bbox"]), category, float(detection["conf"])))
            except DAMAGE:
                found.unused[MALFORMED] += 1
        # An image whose detections are all damaged must not pass for an empty one.
        if boxes or not image["detections"]:
            found.images.append(Annotated((image["file"],), None, boxes))
    return found
