"""MegaDetector's batch output with classifications, which Timelapse and other camera-trap tools read."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from fsosr.exchange.export.formats.format import OneFile
from fsosr.exchange.export.labelled_set import write_json
from fsosr.exchange.export.manifest import Manifest
from fsosr.images.region import WHOLE
from fsosr.results import Result, Status

_ANIMAL = "1"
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
        results, numbers = list(manifest.results.values()), manifest.numbers
        starts = _starts({result.root for result in results})
        images = [
            {"file": starts[result.root] + result.relative, **_findings(result, numbers)}
            for result in manifest.track("Listing images", results, every=1000)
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
            "detection_categories": {_ANIMAL: "animal", "2": "person", "3": "vehicle"},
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


def _findings(result: Result, numbers: dict[str, int]) -> dict[str, Any]:
    if result.status is Status.UNREADABLE:
        return {"failure": "Failure image access", "detections": None}
    if result.is_background:
        return {"detections": []}
    decided = result.status in (Status.CONFIRMED, Status.REJECTED)
    chance = 1.0 if decided or result.subject_score is None else result.subject_score
    left, top, right, bottom = result.box or WHOLE
    detection: dict[str, Any] = {
        "category": _ANIMAL,
        "conf": max(round(chance, 3), _LEAST_CONFIDENCE),
        "bbox": [round(float(value), 4) for value in (left, top, right - left, bottom - top)],
    }
    if result.label:
        confidence = 1.0 if decided or result.confidence is None else round(result.confidence, 3)
        detection["classifications"] = [[str(numbers[result.label]), confidence]]
    return {"detections": [detection]}
