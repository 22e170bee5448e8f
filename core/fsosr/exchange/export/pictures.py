"""Copies of users' pictures that look the same to every reader."""

import io
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

from PIL import Image

from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.summaries import by_image
from fsosr.images.boxes import cut_out
from fsosr.images.decode import Source, UnreadableImage, open_source
from fsosr.images.identity import file_digest
from fsosr.images.region import Region
from fsosr.results import Result

T = TypeVar("T")
Redraw = Callable[[int, Result, Image.Image], Image.Image]
"""From a result, its index and its upright picture to the picture that is exported in its place."""

# The kinds of file that can go out as they are, with the endings that they may have; the first is usual.
_SUFFIXES = {
    "JPEG": (".jpg", ".jpeg"),
    "PNG": (".png",),
    "BMP": (".bmp",),
    "WEBP": (".webp",),
}
COPIED_FORMATS = frozenset(_SUFFIXES)
_PHOTOGRAPHS = {"JPEG", "HEIF", "AVIF", "CLIP"}
_JPEG_QUALITY = 95


@dataclass(frozen=True, slots=True)
class ExportedImage:
    """A result whose file is an image, and the copy that waits for its place in the export."""

    index: int
    result: Result
    stem: str
    suffix: str
    copy: Path

    @property
    def label(self) -> str:
        return self.result.label

    @property
    def name(self) -> str:
        return self.stem + self.suffix

    @property
    def source(self) -> str:
        """Enough of the original's path to find it, without the folders above, which may be private."""
        return f"{self.result.root.name}/{self.result.relative}"


class _Copy(NamedTuple):
    content: bytes
    suffixes: tuple[str, ...]
    digest: str
    """The hash of the original file at the time when it was copied."""


def copy_pictures(
    manifest: Manifest, folder: Path, formats: Collection[str], redraw: Redraw | None, crops: bool
) -> list[ExportedImage]:
    """Copy the files of those formats into a new folder, and convert the others.

    This comes before the pictures are named and split, so that one that turns out wrong can still stay out.
    """
    folder.mkdir()
    pictures, results = [], manifest.results
    drawn = {index: result for index, result in results.items() if redraw or (crops and result.is_object)}
    plain = {index: result for index, result in results.items() if index not in drawn}
    repeats = {index for indices in by_image(plain) for index in indices[1:]}
    copies = chain(
        read_each(manifest, "Copying images", partial(_copy, formats), plain) if plain else (),
        _redrawn(manifest, redraw or subject_of, drawn) if drawn else (),
    )
    for index, result, copy in copies:
        if result.digest and copy.digest != result.digest:
            manifest.leave_out(index, "changed during the export")
            continue
        if index in repeats:
            continue
        path = result.path
        stem = f"{path.stem}_{result.object_id}" if crops and result.is_object else path.stem
        suffix = path.suffix if path.suffix.lower() in copy.suffixes else copy.suffixes[0]
        pictures.append(ExportedImage(index, result, stem, suffix, folder / str(index)))
        pictures[-1].copy.write_bytes(copy.content)
    return pictures


def subject_of(index: int, result: Result, picture: Image.Image) -> Image.Image:
    """A `Redraw`. An image without a box is its own subject."""
    return cut_out(picture, Region(*result.box)) if result.box else picture


def read_each(
    manifest: Manifest, stage: str, read: Callable[[Source], T], among: Mapping[int, Result] | None = None
) -> Iterator[tuple[int, Result, T]]:
    """Open each file once, and yield what `read` makes of it for each of the file's results.

    A file that is missing, unreadable or outside its folder is left out of the manifest. That is checked here
    because a session from someone else may name any file.
    """
    results = dict(manifest.results if among is None else among)
    for indices in manifest.track(stage, by_image(results)):
        image = results[indices[0]]
        if not stays_in_root(image):
            reason = "outside their folder"
        elif not image.path.is_file():
            reason = "missing"
        else:
            try:
                with open_source(image.path, image.ranges) as source:
                    found = read(source)
            except UnreadableImage:
                reason = "unreadable"
            else:
                yield from ((index, results[index], found) for index in indices)
                continue
        for index in indices:
            manifest.leave_out(index, reason)


def stays_in_root(result: Result) -> bool:
    relative = Path(result.relative)
    return not relative.anchor and ".." not in relative.parts


def _copy(formats: Collection[str], source: Source) -> _Copy:
    format = source.header.format
    if format and format in formats and source.is_plain():
        content = source.content()
        return _Copy(content, _SUFFIXES[format], file_digest(io.BytesIO(content)))
    return _encoded(*_decoded(source))


def _redrawn(
    manifest: Manifest, redraw: Redraw, among: Mapping[int, Result]
) -> Iterator[tuple[int, Result, _Copy]]:
    for index, result, (picture, format, digest) in read_each(manifest, "Drawing images", _decoded, among):
        yield index, result, _encoded(redraw(index, result, picture), format, digest)


def _decoded(source: Source) -> tuple[Image.Image, str, str]:
    """The picture, the format to save it in, and the file's digest."""
    return source.picture(), "JPEG" if source.header.format in _PHOTOGRAPHS else "PNG", source.digest()


def _encoded(picture: Image.Image, format: str, digest: str) -> _Copy:
    buffer = io.BytesIO()
    picture.save(buffer, format, quality=_JPEG_QUALITY)
    return _Copy(buffer.getvalue(), _SUFFIXES[format][:1], digest)
