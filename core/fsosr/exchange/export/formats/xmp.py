"""Sidecars called `NAME.jpg.xmp`: beside the images in a folder that has some, else in a tree like theirs."""

from functools import cache, partial
from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.export.formats.format import Format
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.names import distinct, printable
from fsosr.exchange.export.pictures import find_pictures
from fsosr.exchange.export.seal import is_sealed, seal
from fsosr.exchange.export.staging import move_into, publish_folder
from fsosr.exchange.xmp import DamagedXmp, sidecar_of, xmp_of


class Xmp(Format):
    def check(self, destination: Path) -> None:
        if destination.exists() and not destination.is_dir():
            raise UserError(f"{destination} is a file; export sidecars to a folder.")

    def write(self, manifest: Manifest, draft: Path) -> None:
        find_pictures(manifest)
        manifest.require_some()
        draft.mkdir()
        places = _beside_images(manifest) or _in_new_tree(manifest)
        may_clash = manifest.destination.exists()
        make_folder = cache(partial(Path.mkdir, parents=True, exist_ok=True))
        for index, result in manifest.track("Writing sidecars", list(manifest.results.items())):
            if index not in places:
                manifest.leave_out(index, "not in this folder")
                continue
            place = sidecar_of(places[index])
            if may_clash and _is_taken(manifest.destination, place):
                manifest.leave_out(index, "with a sidecar that may hold edits")
                continue
            try:
                content = bytes(xmp_of(result.path).with_labels([printable(result.label)]))
            except DamagedXmp:
                manifest.leave_out(index, "with a damaged sidecar")
                continue
            target = draft / place
            make_folder(target.parent)
            target.write_bytes(content)
            seal(target)

    def publish(self, manifest: Manifest, draft: Path) -> None:
        destination = manifest.destination
        if not draft.is_relative_to(destination):
            publish_folder(draft, destination)
            return
        sidecars = [path for path in draft.rglob("*") if path.is_file()]
        if any(_is_taken(destination, path.relative_to(draft)) for path in sidecars):
            raise UserError(f"Another program is writing sidecars in {destination}; close it and try again.")
        move_into(destination, draft, sidecars)


def _beside_images(manifest: Manifest) -> dict[int, Path]:
    """The path below the destination of each image that lies there."""

    @cache
    def below(folder: Path) -> Path | None:
        real = folder.resolve()
        return real.relative_to(manifest.destination) if real.is_relative_to(manifest.destination) else None

    paths = {index: result.path for index, result in manifest.results.items()}
    return {index: folder / path.name for index, path in paths.items() if (folder := below(path.parent))}


def _in_new_tree(manifest: Manifest) -> dict[int, Path]:
    """Each image's relative path, below its root's name if there are several roots."""
    roots = list(dict.fromkeys(result.root for result in manifest.results.values()))
    names = distinct([root.name for root in roots]) if len(roots) > 1 else [""]
    folders = dict(zip(roots, names, strict=True))
    return {index: Path(folders[result.root], result.relative) for index, result in manifest.results.items()}


def _is_taken(destination: Path, place: Path) -> bool:
    """By a file with someone's work in it, or by a link, which could lead out of the destination."""
    target = destination / place
    return target.resolve() != target or (target.exists() and not is_sealed(target))
