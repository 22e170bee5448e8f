from dataclasses import replace
from datetime import datetime

import pytest
from PIL import Image

from fsosr.exchange.export import ExportRequest, export
from fsosr.exchange.registry import FORMATS
from fsosr.images.identity import digest_at
from fsosr.results import Result, Status
from fsosr.scenes.stations import Deployment
from fsosr.survey.effort import Effort

NOON = datetime(2024, 5, 1, 12)
ABOUT = {"project": {"title": "Cats", "samplingDesign": "targeted"}, "contributors": [{"title": "Ana"}]}


class Album:
    """Results whose pictures each have a grey of their own, by which a copy is told from the others."""

    def __init__(self, root):
        self.root = root
        self.results = []

    def add(self, relative, label="cat", status=Status.CONFIRMED, root=None, **fields):
        result = Result(root or self.root, relative, status, label, **fields)
        result.path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (16, 12), (8 * len(self.results),) * 3).save(result.path)
        self.results.append(result)
        return result

    def original(self, copy):
        with Image.open(copy) as image:
            return self.results[round(image.convert("L").getpixel((0, 0)) / 8)]

    def request(self, destination, format, **options):
        classes = ["never used", *dict.fromkeys(result.label for result in self.results if result.label)]
        results = self.results
        if format in FORMATS and FORMATS[format].of_objects:
            whole = {"box": (0, 0, 1, 1), "image_size": (16, 12), "finished": True}
            results = [replace(result, object_id=id_, **whole) for id_, result in enumerate(results)]
        if format in FORMATS and FORMATS[format].of_good_parts:
            options = {"background": "good"} | options
        if format in FORMATS and FORMATS[format].is_public:
            results = [
                replace(
                    each,
                    station="wood",
                    deployment=0,
                    taken=NOON,
                    digest=digest_at(each.path) or each.relative,
                )
                for each in results
            ]
            about = ABOUT | {"species": dict.fromkeys(classes, "Felis catus")}
            options = {
                "efforts": [Effort(Deployment("wood", "", 0, 0, NOON, NOON, "+00:00"))],
                "about": about,
            } | options
        return ExportRequest(results, classes, destination, format, **options)

    def export(self, destination, format, **options):
        return export(self.request(destination, format, **options))


@pytest.fixture
def album(tmp_path):
    return Album(tmp_path / "photos")


@pytest.fixture
def files_in():
    return lambda folder: {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
