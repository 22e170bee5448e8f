"""XMP sidecars, called `NAME.jpg.xmp`.

They go beside the images if those lie in the destination, and else into a copy of their folder tree.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.pictures import read_each, stays_in_root
from fsosr.exchange.export.pipeline import Format
from fsosr.exchange.export.staging import is_sealed, move_into, publish_folder, seal
from fsosr.exchange.mapping import Record
from fsosr.exchange.names import distinct, printable
from fsosr.exchange.summaries import by_image
from fsosr.exchange.xmp import DamagedXmp, Labels, Xmp, sidecar_of, xmp_of
from fsosr.images.decode import UnreadableImage
from fsosr.results import Result, Status
from fsosr.wording import counted


class Sidecars(Format):
    def __init__(self) -> None:
        self._written: dict[Path, Path] = {}
        """Each new sidecar's place below the destination, and its image."""
        self._emptied: dict[Path, Path] = {}
        """The same for the sidecars to delete, which hold nothing but a label that was taken back."""
        self._make_folder = cache(partial(Path.mkdir, parents=True, exist_ok=True))

    def check(self, destination: Path) -> None:
        if destination.exists() and not destination.is_dir():
            raise UserError(f"{destination} is a file; export sidecars to a folder.")

    def write(self, manifest: Manifest, draft: Path) -> None:
        draft.mkdir()
        places = _beside_images(manifest) or _in_new_tree(manifest)
        may_clash, any_image = manifest.destination.exists(), False
        keywords = _keywords(manifest.results)
        for index, result, _ in read_each(manifest, "Writing sidecars", lambda source: None):
            any_image = True
            if index not in places:
                manifest.leave_out(index, "not in this folder")
            elif may_clash and _is_taken(manifest.destination / places[index], result.path):
                manifest.leave_out(index, "with a sidecar that may hold edits")
            elif places[index] not in self._written:
                try:
                    content = _labelled(bytes(_start(result.path)), keywords[index])
                    self._draft(content, draft, places[index], result.path)
                except (DamagedXmp, UnreadableImage):
                    manifest.leave_out(index, "with a damaged sidecar")
        if not (may_clash and self._take_back(manifest, draft, places)) and not any_image:
            manifest.require_some()

    def publish(self, manifest: Manifest, draft: Path) -> None:
        destination = manifest.destination
        if not draft.is_relative_to(destination):
            publish_folder(draft, destination)
            return
        if any(
            _is_taken(destination / place, image) for place, image in (self._written | self._emptied).items()
        ):
            raise UserError(f"Another program is writing sidecars in {destination}; close it and try again.")
        move_into(destination, draft, [draft / place for place in self._written])
        for place in self._emptied:
            (destination / place).unlink(missing_ok=True)

    def _draft(self, content: bytes, draft: Path, place: Path, image: Path) -> None:
        self._make_folder((draft / place).parent)
        (draft / place).write_bytes(content)
        seal(draft / place)
        self._written[place] = image

    def _take_back(self, manifest: Manifest, draft: Path, places: dict[int, Path]) -> bool:
        """Clear earlier sidecars of labels that their images no longer have. Tell if there were any."""
        request, cleared, edited = manifest.request, 0, set()
        labelled = {
            at: result for at, result in enumerate(request.results) if request.counts_as_labelled(result)
        }
        present = {
            places[index]: each.names for index, each in _keywords(labelled).items() if index in places
        }
        images = {place: index for index, place in places.items() if not request.results[index].missing}
        for place, index in manifest.track("Checking earlier sidecars", list(images.items()), every=100):
            result, sidecar = request.results[index], manifest.destination / place
            if place in self._written or not sidecar.is_file():
                continue
            with suppress(DamagedXmp):
                xmp = Xmp.read(sidecar)
                if set(xmp.labels) <= set(present.get(place, ())):
                    continue
                if _is_taken(sidecar, result.path):
                    edited.add(place)
                    continue
                cleared += 1
                if _holds_only_labels(xmp, result.path):
                    self._emptied[place] = result.path
                else:
                    self._draft(bytes(xmp.with_labels([])), draft, place, result.path)
        if cleared:
            manifest.notes.append(f"Took a label that no longer holds out of {counted(cleared, 'sidecar')}.")
        if edited:
            manifest.notes.append(
                f"An old label is still in {counted(len(edited), 'sidecar')} that another program has "
                f"changed, such as {min(edited)}; remove it there."
            )
        return bool(cleared or edited)


def _beside_images(manifest: Manifest) -> dict[int, Path]:
    """The sidecar's path below the destination, for each of the session's images that lies there."""

    @cache
    def below(folder: Path) -> Path | None:
        real = folder.resolve()
        return real.relative_to(manifest.destination) if real.is_relative_to(manifest.destination) else None

    paths = enumerate(sidecar_of(result.path) for result in manifest.request.results)
    return {index: folder / path.name for index, path in paths if (folder := below(path.parent))}


def _in_new_tree(manifest: Manifest) -> dict[int, Path]:
    """Each sidecar's path in a new tree, which has a subfolder for each scanned folder if there are several.

    Folders without a labelled image count too, so that every export gives the same tree.
    """
    results = manifest.request.results
    roots = list(dict.fromkeys(result.root for result in results))
    names = distinct([root.name for root in roots]) if len(roots) > 1 else [""] * len(roots)
    folders = dict(zip(roots, names, strict=True))
    return {
        index: sidecar_of(Path(folders[result.root], result.relative))
        for index, result in enumerate(results)
        if stays_in_root(result)
    }


def _keywords(results: Mapping[int, Result]) -> dict[int, Labels]:
    """For each result, the labels of its whole file."""
    keywords: dict[int, Labels] = {}
    for indices in by_image(results):
        items = [results[index] for index in indices]
        # A false detection does not make an image empty.
        items = [item for item in items if not item.is_background] or items
        names = {printable(item.label) for item in items}
        stored = {printable(item.label) for item in items if item.status is not Status.SUGGESTED}
        record = Record.of(items)
        text = record.as_text() if record.is_needed or names != {item.label for item in items} else ""
        keywords |= dict.fromkeys(indices, Labels(tuple(sorted(names)), tuple(sorted(names - stored)), text))
    return keywords


@lru_cache(256)
def _labelled(start: bytes, labels: Labels) -> bytes:
    """The XMP with the labels added. It is cached, since most images start from the same empty XMP."""
    return bytes(Xmp(start).with_labels(*labels))


def _start(image: Path) -> Xmp:
    """The XMP that a new sidecar starts from.

    A photo manager will read the sidecar in place of the image's present keywords, so it must keep those.
    """
    xmp = xmp_of(image)
    is_ours = xmp.labels and _holds_only_labels(xmp, image)
    return xmp_of(image, ignoring=sidecar_of(image)) if is_ours else xmp


def _holds_only_labels(xmp: Xmp, image: Path) -> bool:
    """Whether the XMP holds only what an export would write, so that replacing it loses nobody's work."""
    if xmp == Xmp().with_labels(*xmp.exported):
        return True
    with suppress(DamagedXmp, UnreadableImage):
        return xmp == xmp_of(image, ignoring=sidecar_of(image)).with_labels(*xmp.exported)
    return False


def _is_taken(sidecar: Path, image: Path) -> bool:
    """Whether the sidecar must be left alone.

    That is so if it holds someone's work, or is a link, which could lead out of the destination.
    """
    if sidecar.resolve() != sidecar:
        return True
    if not sidecar.exists() or is_sealed(sidecar):
        return False
    # A camera's card, and any copy, loses the seal.
    with suppress(DamagedXmp):
        return not _holds_only_labels(Xmp.read(sidecar), image)
    return True
