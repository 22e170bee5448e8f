"""`train/CLASS/image` and `val/CLASS/image`, for Ultralytics' classifiers."""

from pathlib import Path

from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.labelled_set import LabelledSet
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.splits import validation_set


class Ultralytics(Format):
    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled, request = LabelledSet(manifest, draft), manifest.request
        labels = {picture.index: picture.label for picture in labelled.pictures}
        held_out = validation_set(labels, request.alike, request.validation, request.seed)
        folders = labelled.class_folders()
        paths = [
            f"{'val' if picture.index in held_out else 'train'}/{folders[picture.label]}/{picture.name}"
            for picture in labelled.pictures
        ]
        labelled.write(draft, paths, folders)
        # Each split numbers the classes by its own folders, so one that is absent would shift the rest.
        for folder in folders.values():
            (draft / "val" / folder).mkdir(parents=True, exist_ok=True)
        if unvalidated := sorted(set(labelled.classes) - {labels[index] for index in held_out}):
            manifest.notes.append(
                f"Too few different pictures to set any aside for validation: {', '.join(unvalidated)}."
            )
