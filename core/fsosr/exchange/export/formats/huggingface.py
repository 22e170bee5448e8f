"""Images and `metadata.jsonl`, for `datasets.load_dataset("imagefolder", data_dir=...)`."""

import json
from pathlib import Path

from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.labelled_set import LabelledSet
from fsosr.exchange.export.manifest import Manifest


class HuggingFace(Format):
    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled = LabelledSet(manifest, draft)
        # Numbered, because the loader takes a word such as "test" or "val" in a file's name for a split.
        paths = [f"images/{number:07}{picture.suffix}" for number, picture in enumerate(labelled.pictures)]
        labelled.write(draft, paths)
        with (draft / "metadata.jsonl").open("w", encoding="ascii") as file:
            for picture, path in zip(labelled.pictures, paths, strict=True):
                print(json.dumps({"file_name": path, "label": picture.label}), file=file)
