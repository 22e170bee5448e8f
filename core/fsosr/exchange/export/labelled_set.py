"""The part that the formats with images share: safe names, the copies, and the way back to the originals."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.names import distinct
from fsosr.exchange.export.pictures import COPIED_FORMATS, Redraw, copy_pictures
from fsosr.exchange.export.staging import move
from fsosr.images.find import MAPPING_FILE
from fsosr.wording import counted


class LabelledSet:
    """Copies of the manifest's pictures, each with a stem that no other has."""

    def __init__(
        self,
        manifest: Manifest,
        draft: Path,
        formats: Collection[str] = COPIED_FORMATS,
        redraw: Redraw | None = None,
        crops: bool = True,
    ) -> None:
        """`formats` are the kinds of file that the set's readers open.

        Each object is cut out, or without `crops` its image is copied once, for the first of its objects.
        """
        found = copy_pictures(manifest, draft.with_name("copies"), formats, redraw, crops)
        manifest.require_some()
        stems = distinct([picture.stem for picture in found])
        self.pictures = [replace(picture, stem=stem) for picture, stem in zip(found, stems, strict=True)]
        self.classes = manifest.classes
        self._manifest = manifest
        contents = [(each.result.digest, each.result.box) for each in found if each.result.digest]
        if repeats := len(contents) - len(set(contents)):
            manifest.notes.append(
                f"The set repeats {counted(repeats)} byte for byte; leave out duplicates to have each once."
            )

    def class_folders(self, *reserved: str) -> dict[str, str]:
        """A folder name for each class."""
        folders = distinct(self.classes, reserved=[MAPPING_FILE, *reserved])
        return dict(zip(self.classes, folders, strict=True))

    def write(self, folder: Path, paths: Sequence[str], class_names: Mapping[str, str] | None = None) -> None:
        """Move each copy to its path in `folder`, and write the mapping file.

        `class_names` gives each class's name in the export, for a format that cannot hold them as typed.
        """
        copies = list(zip(self.pictures, paths, strict=True))
        for parent in {path.rpartition("/")[0] for path in paths}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for picture, path in self._manifest.track("Sorting images", copies, every=100):
            move(picture.copy, folder / path)
        classes = {class_names[name] if class_names else name: name for name in self.classes}
        write_mapping(folder, classes, {path: picture.source for picture, path in copies})


def write_mapping(folder: Path, classes: Mapping[str, str], images: Mapping[str, str]) -> None:
    """Both lead from the names in an export to those in the session."""
    write_json(folder / MAPPING_FILE, {"classes": classes, "images": images})


def write_json(path: Path, value: object) -> None:
    """In ASCII with escapes, because some readers open JSON in the system's code page."""
    path.write_text(json.dumps(value, indent=1), encoding="ascii")
