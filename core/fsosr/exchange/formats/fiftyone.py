"""`data/` and `labels.json`, which FiftyOne reads as a `FiftyOneImageClassificationDataset`."""

from pathlib import Path

from fsosr.exchange.formats.format import Format
from fsosr.exchange.labelled_set import LabelledSet, write_json
from fsosr.exchange.selection import Selection


class FiftyOne(Format):
    def write(self, selection: Selection, draft: Path) -> None:
        labelled = LabelledSet(selection)
        labelled.write(draft, [f"data/{picture.name}" for picture in labelled.pictures])
        numbers = {name: number for number, name in enumerate(labelled.classes)}
        labels = {picture.stem: numbers[picture.label] for picture in labelled.pictures}
        write_json(draft / "labels.json", {"classes": labelled.classes, "labels": labels})
