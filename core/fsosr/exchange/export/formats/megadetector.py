"""MegaDetector's batch output with classifications, which Timelapse and other camera-trap tools read."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from fsosr.exchange.boxes.megadetector import CATEGORIES
from fsosr.exchange.export.formats.format import OneFile
from fsosr.exchange.export.labelled_set import write_json
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.summaries import by_image
from fsosr.images.region import WHOLE
from fsosr.results import ANSWERS, Result, Status

_ANIMAL = "1"
_CATEGORY_OF = {name: id_ for id_, name in CATEGORIES.items()}
_LEAST_CONFIDENCE = 0.01
"""Frames that count as background have no detection, so a reader should hide none that is there."""


class MegaDetector(OneFile):
    def select(self, manifest: Manifest) -> None:
        any_scanned = any(result.scanned for result in manifest.results.values())
        for index, result in list(manifest.results.items()):
            if any_scanned and not result.scanned:
                manifest.leave_out(index, "examples")

    def write(self, manifest: Manifest, draft: Path) -> None:
        manifest.require_some()
        results, numbers = manifest.results, manifest.numbers
        starts = _starts({result.root for result in results.values()})
        files = [[results[index] for index in indices] for indices in by_image(results)]
        images = [
            {"file": starts[items[0].root] + items[0].relative, **_findings(items, numbers)}
            for items in manifest.track("Listing images", files, every=1000)
        ]
        thresholds = dict.fromkeys(
            ["typical_detection_threshold", "conservative_detection_threshold"], _LEAST_CONFIDENCE
        )
        output = {
            "info": {
                "format_version": "1.4",
                "detector": "fsgui",
                "detection_completion_time": f"{datetime.now():%Y-%m-%d %H:%M:%S}",
                "detector_metadata": {"megadetector_version": "unknown", **thresholds},
            },
            "detection_categories": CATEGORIES,
            "classification_categories": {str(number): name for name, number in numbers.items()},
            "images": images,
        }
        write_json(draft, output)


def _starts(roots: set[Path]) -> dict[Path, str]:
    """What each root's paths start with: its place below the folder that holds them all, if one does."""
    places = {root: root for root in roots}
    with suppress(ValueError):
        common = os.path.commonpath(list(roots))
        places = {root: root.relative_to(common) for root in roots}
    return {root: f"{place.as_posix()}/" if place.parts else "" for root, place in places.items()}


def _findings(items: list[Result], numbers: dict[str, int]) -> dict[str, Any]:
    """Of a whole image, or of its objects."""
    if items[0].status is Status.UNREADABLE:
        return {"failure": "Failure image access", "detections": None}
    return {"detections": [_detection(result, numbers) for result in items if not result.is_background]}


def _detection(result: Result, numbers: dict[str, int]) -> dict[str, Any]:
    decided = result.status in ANSWERS
    chance = (
        1.0 if result.subject_score is None or (decided and not result.is_object) else result.subject_score
    )
    left, top, right, bottom = result.box or WHOLE
    detection: dict[str, Any] = {
        "category": _CATEGORY_OF.get(result.label, _ANIMAL),
        "conf": max(round(chance, 3), _LEAST_CONFIDENCE),
        "bbox": [round(float(value), 4) for value in (left, top, right - left, bottom - top)],
    }
    if result.label:
        confidence = 1.0 if decided or result.confidence is None else round(result.confidence, 3)
        detection["classifications"] = [[str(numbers[result.label]), confidence]]
    return detection
