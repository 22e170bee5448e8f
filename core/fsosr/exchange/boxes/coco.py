"""COCO's detection JSON, and its variant for camera traps."""

from pathlib import Path
from typing import Any

from fsosr.exchange.boxes.annotations import DAMAGE, MALFORMED, Annotated, Annotations, Box, corner_and_size


def read_coco(content: dict[str, Any], file: Path) -> Annotations:
    found = Annotations(file.parent)
    # Ids are numbers in COCO and strings in COCO Camera Traps, and some tools mix them.
    names = {
        str(category["id"]): str(category["name"]).strip() for category in content.get("categories") or []
    }
    images = {
        str(image["id"]): Annotated(
            (image["file_name"],), (float(image.get("width") or 0), float(image.get("height") or 0)), []
        )
        for image in content["images"]
    }
    for record in content["annotations"]:
        image = images.get(str(record.get("image_id")))
        if image is None:
            found.unused["boxes of no image in the file"] += 1
        elif not record.get("bbox"):
            found.unused["annotations without a box"] += 1
        elif record.get("iscrowd") in (1, "1"):
            found.unused["boxes around a crowd"] += 1
        else:
            try:
                score = None if record.get("score") is None else float(record["score"])
                category = names.get(str(record.get("category_id")), "")
                image.boxes.append(Box(corner_and_size(record["bbox"]), category, score))
            except DAMAGE:
                found.unused[MALFORMED] += 1
    found.images = list(images.values())
    return found
