"""A zip archive of `CLASS/image`, which CVAT imports as "ImageNet 1.0".

Its reader refuses an archive with anything but images, so a mapping file, if one is needed, goes beside it.
"""

from contextlib import suppress
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from fsosr.errors import UserError
from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.labelled_set import LabelledSet
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.staging import move, publish_file
from fsosr.images.find import MAPPING_FILE


class Cvat(Format):
    def check(self, destination: Path) -> None:
        for path in (destination, _mapping_of(destination)):
            if path.exists():
                raise UserError(f"{path} exists already; choose a new name for the zip file.")

    def write(self, manifest: Manifest, draft: Path) -> None:
        labelled = LabelledSet(manifest, draft)
        # CVAT reads the images in a folder called no_label as having none.
        folders = labelled.class_folders("no_label")
        paths = [f"{folders[picture.label]}/{picture.name}" for picture in labelled.pictures]
        loose = draft.with_name("loose")
        labelled.write(loose, paths, folders)
        with ZipFile(draft, "w") as archive:
            for path in manifest.track("Packing", paths):
                archive.write(loose / path, path)
                # So that the drive need not hold the set twice.
                with suppress(PermissionError):
                    (loose / path).unlink()
        as_typed = [f"{each.label}/{PurePosixPath(each.result.relative).name}" for each in labelled.pictures]
        if paths != as_typed:
            move(loose / MAPPING_FILE, _mapping_of(draft))

    def publish(self, manifest: Manifest, draft: Path) -> None:
        publish_file(draft, manifest.destination)
        if _mapping_of(draft).exists():
            mapping = _mapping_of(manifest.destination)
            move(_mapping_of(draft), mapping)
            manifest.notes.append(f"Some names had to change; {mapping.name} lists them.")


def _mapping_of(archive: Path) -> Path:
    return archive.with_name(f"{archive.name}.{MAPPING_FILE}")
