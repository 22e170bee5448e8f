"""Copies of users' pictures that look the same to every reader."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from fsosr.exchange.export.manifest import Manifest
from fsosr.images.decode import UnreadableImage, open_image, open_source
from fsosr.images.metadata import orientation_of
from fsosr.results import Result

# The kinds of file that every reader opens, with the endings that they may have; the first is the usual one.
_SUFFIXES = {
    "JPEG": (".jpg", ".jpeg"),
    "PNG": (".png",),
    "BMP": (".bmp",),
    "WEBP": (".webp",),
}
_PHOTOGRAPHS = {"JPEG", "HEIF", "AVIF"}
_JPEG_QUALITY = 95


@dataclass(frozen=True, slots=True)
class Picture:
    """A result whose file is an image, and how to copy it."""

    index: int
    result: Result
    stem: str
    suffix: str
    converted: bool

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

    def copy_to(self, target: Path) -> None:
        if self.converted:
            open_image(self.result.path).save(target, quality=_JPEG_QUALITY)
        else:
            shutil.copyfile(self.result.path, target)


def find_pictures(manifest: Manifest) -> list[Picture]:
    """Look at each selected file and leave out what is no image: a session may name any file at all."""
    pictures = []
    for index, result in manifest.track("Checking images", list(manifest.results.items())):
        path = result.path
        if not _stays_in_root(result):
            manifest.leave_out(index, "outside their folder")
        elif not path.is_file():
            manifest.leave_out(index, "missing")
        else:
            try:
                pictures.append(_inspect(index, result, path))
            except UnreadableImage:
                manifest.leave_out(index, "unreadable")
    return pictures


def _stays_in_root(result: Result) -> bool:
    relative = Path(result.relative)
    return not relative.anchor and ".." not in relative.parts


def _inspect(index: int, result: Result, path: Path) -> Picture:
    stem, suffix = path.stem, path.suffix
    with open_source(path) as source:
        image = source.header
        if image and image.format in _SUFFIXES and _is_plain(image):
            suffixes = _SUFFIXES[image.format]
            suffix = suffix if suffix.lower() in suffixes else suffixes[0]
            return Picture(index, result, stem, suffix, converted=False)
        if image and image.format in _PHOTOGRAPHS:
            return Picture(index, result, stem, ".jpg", converted=True)
    return Picture(index, result, stem, ".png", converted=True)


def _is_plain(image: Image.Image) -> bool:
    """Whether a reader that knows nothing of orientation, depth, transparency or frames sees it right."""
    return (
        image.mode in ("RGB", "L", "P", "1")
        and not image.has_transparency_data
        # Pillow calls 16-bit colour RGB; only the layout of the stored rows tells.
        and not any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))
        and not getattr(image, "is_animated", False)
        and orientation_of(image) == 1
    )
