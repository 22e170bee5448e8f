"""`data/` and `labels.json`, which FiftyOne reads as a `FiftyOneImageClassificationDataset`."""

from pathlib import Path

from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.labelled_set import LabelledSet, write_json
from fsosr.exchange.export.manifest import Manifest


class FiftyOne(Format):
    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled = LabelledSet(manifest, draft)
        labelled.write(draft, [f"data/{picture.name}" for picture in labelled.pictures])
        numbers = manifest.numbers
        labels = {picture.stem: numbers[picture.label] for picture in labelled.pictures}
        write_json(draft / "labels.json", {"classes": manifest.numbered_classes, "labels": labels})
