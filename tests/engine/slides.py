"""Made-up slides that each hold four of the demo's pictures, and their boxes in each format."""

import json
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

KINDS = "fir", "fish", "flower"
SIZE, SIDE = (400, 300), 120
CORNERS = (20, 10), (220, 20), (40, 160), (260, 170)


def fractions(place):
    (left, top), (width, height) = CORNERS[place], SIZE
    return left / width, top / height, (left + SIDE) / width, (top + SIDE) / height


def kind_at(slide, place):
    return KINDS[(slide + place) % len(KINDS)]


@dataclass(frozen=True)
class Slides:
    folder: Path
    count: int = 4

    def path(self, slide):
        return self.folder / "images" / f"slide{slide}.jpg"

    @property
    def images(self):
        return self.folder / "images"

    def draw(self, pictures):
        """`pictures` has a list of files for each kind."""
        self.images.mkdir(parents=True)
        unused = {kind: iter(pictures[kind]) for kind in KINDS}
        for slide in range(self.count):
            canvas = Image.new("RGB", SIZE, (60 * slide, 200, 255 - 60 * slide))
            for place, corner in enumerate(CORNERS):
                with Image.open(next(unused[kind_at(slide, place)])) as picture:
                    canvas.paste(picture.resize((SIDE, SIDE)), corner)
            canvas.save(self.path(slide), quality=95)
        return self

    def coco(self, labelled=4, edit=lambda content: None):
        """The boxes of the first `labelled` slides have their kinds, and the others are a "thing"."""
        names = [*KINDS, "thing"]
        content = {
            "categories": [{"id": id_, "name": name} for id_, name in enumerate(names, 1)],
            "images": [
                {"id": slide, "file_name": self.path(slide).name, "width": SIZE[0], "height": SIZE[1]}
                for slide in range(self.count)
            ],
            "annotations": [
                {
                    "image_id": slide,
                    "category_id": 1 + names.index(kind_at(slide, place) if slide < labelled else "thing"),
                    "bbox": [*corner, SIDE, SIDE],
                }
                for slide in range(self.count)
                for place, corner in enumerate(CORNERS)
            ],
        }
        edit(content)
        return self._json("coco.json", content)

    def megadetector(self, detections):
        """`detections` has, for each slide, its (place, category, confidence)."""

        def detection(place, category, confidence):
            left, top, right, bottom = fractions(place)
            return {"category": category, "conf": confidence, "bbox": [left, top, right - left, bottom - top]}

        images = [
            {"file": f"images\\{self.path(slide).name}", "detections": [detection(*each) for each in found]}
            for slide, found in enumerate(detections)
        ]
        return self._json("md.json", {"info": {}, "images": images})

    def yolo(self):
        (self.folder / "labels").mkdir()
        (self.folder / "data.yaml").write_text(f"names: [{', '.join(KINDS)}]")
        for slide in range(self.count):
            rows = [
                (
                    KINDS.index(kind_at(slide, place)),
                    (left + right) / 2,
                    (top + bottom) / 2,
                    right - left,
                    bottom - top,
                )
                for place, (left, top, right, bottom) in enumerate(map(fractions, range(len(CORNERS))))
            ]
            lines = (" ".join(str(round(value, 4)) for value in row) for row in rows)
            (self.folder / "labels" / f"slide{slide}.txt").write_text("\n".join(lines))
        return self.folder / "labels"

    def voc(self):
        (self.folder / "Annotations").mkdir()
        for slide in range(self.count):
            objects = "".join(
                f"<object><name>{kind_at(slide, place)}</name><bndbox><xmin>{left + 1}</xmin><ymin>{top + 1}"
                f"</ymin><xmax>{left + SIDE}</xmax><ymax>{top + SIDE}</ymax></bndbox></object>"
                for place, (left, top) in enumerate(CORNERS)
            )
            (self.folder / "Annotations" / f"slide{slide}.xml").write_text(
                f"<annotation><filename>before renaming.jpg</filename>{objects}</annotation>"
            )
        return self.folder / "Annotations"

    def _json(self, name, content):
        (self.folder / name).write_text(json.dumps(content))
        return self.folder / name
