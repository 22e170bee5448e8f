"""The sets whose images lie in one folder, with a file that gives their labels."""

import json
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from fsosr.exchange.csv_table import field_cells, field_headings, field_names
from fsosr.exchange.export.labelled_set import LabelledSet
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.pictures import ExportedImage
from fsosr.exchange.export.pipeline import Format
from fsosr.exchange.mapping import RECORD, Item, Record, write_json
from fsosr.exchange.names import by_number, distinct, printable
from fsosr.results import Status


class HuggingFace(Format):
    """Images and `metadata.jsonl`, for `datasets.load_dataset("imagefolder", data_dir=...)`."""

    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled = LabelledSet(manifest, draft)
        # Numbered, because the loader takes a word such as "test" or "val" in a file's name for a split.
        paths = [f"images/{number:07}{picture.suffix}" for number, picture in enumerate(labelled.pictures)]
        labelled.write(draft, paths)
        names = field_names(manifest.results.values())
        with (draft / "metadata.jsonl").open("w", encoding="ascii") as file:
            for picture, path in zip(labelled.pictures, paths, strict=True):
                # The fields are text, because the loader wants one type in each column.
                fields = dict(zip(field_headings(names), field_cells(picture.result, names), strict=True))
                print(json.dumps({"file_name": path, "label": picture.label, **fields}), file=file)


class FiftyOne(Format):
    """`data/` and `labels.json`, which FiftyOne reads as a `FiftyOneImageClassificationDataset`."""

    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled = LabelledSet(manifest, draft)
        labelled.write(draft, [f"data/{picture.name}" for picture in labelled.pictures])
        numbers = manifest.numbers
        labels = {picture.stem: numbers[picture.label] for picture in labelled.pictures}
        write_json(draft / "labels.json", {"classes": by_number(numbers), "labels": labels})


class LabelStudio(Format):
    """`tasks.json`, `config.xml` and `images/`, for a Label Studio that serves the export as local files."""

    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled = LabelledSet(manifest, draft)
        choices = dict(zip(labelled.classes, distinct(labelled.classes, _choice), strict=True))
        paths = [f"images/{picture.name}" for picture in labelled.pictures]
        labelled.write(draft, paths, choices)
        renamed = {choice: name for name, choice in choices.items() if choice != name}
        tasks = [
            _task(picture, path, choices[picture.label], renamed)
            for picture, path in zip(labelled.pictures, paths, strict=True)
        ]
        write_json(draft / "tasks.json", tasks)
        _config(list(choices.values())).write(draft / "config.xml", encoding="utf-8")


def _choice(name: str) -> str:
    """In a config, `$` starts the name of a variable."""
    return printable(name).replace("$", "_")


def _task(picture: ExportedImage, path: str, choice: str, renamed: dict[str, str]) -> dict[str, object]:
    """Label Studio keeps `data` in its own exports, so an import finds the item wherever those are saved."""
    result, item = picture.result, Item.of(picture.result)
    if result.status is Status.SUGGESTED:
        # It has no annotation, so any that comes back is a person's, even if it agrees with the prediction.
        item.label = ""
    data = {
        "image": f"/data/local-files/?d={quote(path, errors='replace')}",
        "path": printable(picture.source),
        RECORD: Record([item], classes=renamed).as_text(),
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
