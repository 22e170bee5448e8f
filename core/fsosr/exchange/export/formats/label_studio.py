"""`tasks.json`, `config.xml` and `images/`, for a Label Studio that serves the export as local files."""

from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.labelled_set import LabelledSet, write_json
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.names import distinct, printable
from fsosr.exchange.export.pictures import ExportedImage
from fsosr.results import Status


class LabelStudio(Format):
    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled = LabelledSet(manifest, draft)
        choices = dict(zip(labelled.classes, distinct(labelled.classes, _choice), strict=True))
        paths = [f"images/{picture.name}" for picture in labelled.pictures]
        labelled.write(draft, paths, choices)
        tasks = [
            _task(picture, path, choices[picture.label])
            for picture, path in zip(labelled.pictures, paths, strict=True)
        ]
        write_json(draft / "tasks.json", tasks)
        _config(list(choices.values())).write(draft / "config.xml", encoding="utf-8")


def _choice(name: str) -> str:
    """In a config, `$` starts the name of a variable."""
    return printable(name).replace("$", "_")


def _task(picture: ExportedImage, path: str, choice: str) -> dict[str, object]:
    """Label Studio keeps `path` in its own exports, by which an import finds the original."""
    result = picture.result
    data = {
        "image": f"/data/local-files/?d={quote(path, errors='replace')}",
        "path": printable(picture.source),
    }
    answer = [{"from_name": "label", "to_name": "image", "type": "choices", "value": {"choices": [choice]}}]
    if result.status is Status.SUGGESTED:
        prediction = {"result": answer, "score": result.confidence, "model_version": "fsgui"}
        return {"data": data, "predictions": [prediction]}
    return {"data": data, "annotations": [{"result": answer}]}


def _config(choices: list[str]) -> ElementTree.ElementTree:
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Image", name="image", value="$image")
    control = ElementTree.SubElement(view, "Choices", name="label", toName="image", choice="single")
    for choice in choices:
        ElementTree.SubElement(control, "Choice", value=choice)
    ElementTree.indent(view)
    return ElementTree.ElementTree(view)
