"""MegaDetector's batch output, which other camera-trap tools read."""

import os
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from fsosr.exchange.boxes.megadetector import CATEGORIES, category_of
from fsosr.exchange.export.manifest import Manifest, holds_nothing
from fsosr.exchange.export.pipeline import OneFile
from fsosr.exchange.mapping import RECORD, Item, Record, write_json
from fsosr.exchange.summaries import by_image
from fsosr.images.region import WHOLE
from fsosr.labels import Rank
from fsosr.results import Origin, Result, Status

_LEAST_CONFIDENCE = 0.03
"""No detection gets a lower confidence, because Timelapse would drop it.

The file also gives this as its threshold: empty frames have no detection here, so none needs hiding.
"""
_UNDECIDED = 0.5
"""The confidence of a detection that nothing has scored."""


class MegaDetector(OneFile):
    """Batch output with classifications, which Timelapse and other camera-trap tools read."""

    def select(self, manifest: Manifest) -> None:
        any_scanned = any(result.scanned for result in manifest.results.values())
        for index, result in list(manifest.results.items()):
            if any_scanned and not result.scanned:
                manifest.leave_out(index, "examples")

    def write(self, manifest: Manifest, draft: Path) -> None:
        manifest.require_some()
        results, numbers = manifest.results, manifest.object_numbers
        # Timelapse warns of a classification that has the name of a kind of detection.
        numbers = {name: number for name, number in numbers.items() if name not in CATEGORIES.values()}
        searched = {
            each.root
            for each in results.values()
            if each.origin is Origin.IMPORTED and each.subject_score is not None
        }
        starts = _starts({result.root for result in results.values()})
        files = [[results[index] for index in indices] for indices in by_image(results)]
        images = [
            {
                "file": starts[items[0].root] + items[0].relative,
                **_findings(items, numbers, manifest.request.people, items[0].root in searched),
            }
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
        write_json(draft, output, indent=None)


def _starts(roots: set[Path]) -> dict[Path, str]:
    """For each scanned folder, its path from the folder that holds them all.

    If no folder does, as with several drives, it is the whole path.
    """
    places = {root: root for root in roots}
    with suppress(ValueError):
        common = os.path.commonpath(list(roots))
        places = {root: root.relative_to(common) for root in roots}
    return {root: f"{place.as_posix()}/" if place.parts else "" for root, place in places.items()}


def _findings(
    results: list[Result], numbers: dict[str, int], people: Collection[str], has_detector: bool
) -> dict[str, Any]:
    """What one file shows. `has_detector` says that a detector's boxes were imported for its folder."""
    first = results[0]
    if first.status is Status.UNREADABLE:
        return {"failure": "Failure image access", "detections": None}
    if not any(each.is_object or each.answer or each.fields for each in results):
        if first.finished:
            return {"detections": [], RECORD: Record(finished=True)}
        if has_detector:
            return {"failure": "Not searched by the detector", "detections": None}
    items = [
        replace(
            Item.of(each),
            hidden=holds_nothing(each),
            shown_at=None if each.is_object or holds_nothing(each) else each.box or WHOLE,
        )
        for each in results
    ]
    detections = [_detection(each, numbers, people) for each in results if not holds_nothing(each)]
    return {"detections": detections, RECORD: Record(items, first.finished)}


def _detection(result: Result, numbers: dict[str, int], people: Collection[str]) -> dict[str, Any]:
    """Only what a person has seen is certain. An object keeps its detector's confidence."""
    is_seen = result.rank is Rank.ANSWERED
    if result.subject_score is not None and (result.is_object or not is_seen):
        chance = result.subject_score
    else:
        chance = 1.0 if is_seen or result.is_object else _UNDECIDED
    left, top, right, bottom = result.box or WHOLE
    detection: dict[str, Any] = {
        "category": category_of("person" if result.label in people else result.label),
        "conf": max(round(float(chance), 3), _LEAST_CONFIDENCE),
        "bbox": [round(float(value), 4) for value in (left, top, right - left, bottom - top)],
    }
    if result.label in numbers:
        confidence = _UNDECIDED if result.confidence is None else min(round(result.confidence, 3), 0.999)
        detection["classifications"] = [[str(numbers[result.label]), 1.0 if is_seen else confidence]]
    return detection | ({"verified": True} if is_seen else {})
