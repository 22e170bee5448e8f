"""Made-up dishes with red discs and blue squares to count, and grey rings that are only litter."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from fsosr.detectors.boxes import overlaps

SIZE, SIDE, STEP = (320, 256), 32, 64
OBJECTS, RINGS = 9, 2


def layout(dish, size=SIZE, objects=OBJECTS):
    """Each thing's kind and its box in pixels. The first five are discs."""
    random = np.random.default_rng(dish)
    places = [(x, y) for x in range(0, size[0] - 50, STEP) for y in range(0, size[1] - 50, STEP)]
    corners = random.permutation(places)[: objects + RINGS] + random.integers(6, 26, (objects + RINGS, 2))
    kinds = ["disc" if at < 5 or at % 2 else "square" for at in range(objects)] + ["ring"] * RINGS
    return [(kind, [*corner, *(corner + SIDE)]) for kind, corner in zip(kinds, corners, strict=True)]


def draw_dish(path, dish, size=SIZE, objects=OBJECTS):
    noise = np.random.default_rng(dish).normal(0, 4, (size[1], size[0], 3))
    picture = Image.fromarray(np.add(noise, [215, 205, 170]).clip(0, 255).astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    for kind, box in layout(dish, size, objects):
        if kind == "square":
            pen.rectangle([box[0] + 2, box[1] + 2, box[2] - 2, box[3] - 2], "#3050c0")
            pen.line(box, "white", 3)
        else:
            pen.ellipse(box, *(["#c03030"] if kind == "disc" else [None, "#a0a0a0", 2]))
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path)


def things(dish, size=SIZE, objects=OBJECTS):
    """The kinds and the boxes, as fractions, of the objects and then of the rings."""
    return [(kind, (np.array(box) / (size * 2)).tolist()) for kind, box in layout(dish, size, objects)]


def matches(boxes, true):
    """For each true box, how many of the boxes lie on it."""
    return (overlaps(np.array(true), np.array(boxes).reshape(-1, 4)) > 0.4).sum(axis=1).tolist()


@dataclass(frozen=True)
class Dishes:
    folder: Path
    count: int = 4

    images = property(lambda self: self.folder / "images")
    file = property(lambda self: self.folder / "job.fsgui")

    def path(self, dish):
        return self.images / f"dish{dish}.png"

    def draw(self):
        for dish in range(self.count):
            draw_dish(self.path(dish), dish)
        return self

    def coco(self, *dishes):
        ids = {"disc": 1, "square": 2}
        content = {
            "categories": [{"id": id_, "name": name} for name, id_ in ids.items()],
            "images": [{"id": dish, "file_name": self.path(dish).name} for dish in dishes],
            "annotations": [
                {"image_id": dish, "category_id": ids[kind], "bbox": [int(box[0]), int(box[1]), SIDE, SIDE]}
                for dish in dishes
                for kind, box in layout(dish)[:OBJECTS]
            ],
        }
        (self.folder / "boxes.json").write_text(json.dumps(content))
        return self.folder / "boxes.json"
