"""Sessions of any size, for timing everything but the backbone.

The files are real pictures, so previews and exports work. Their features are made up, and put in the cache
beforehand: clusters, a fifth of the images in clusters that have no examples.

All is kept from run to run. Each part has a hidden file that says what it was made from, and is made again
when that has changed.
"""

import io
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from xxhash import xxh3_64_hexdigest

import fsosr
from fsgui.demo import draw_sample
from fsosr.arrays import Ints
from fsosr.features import Features
from fsosr.features.cache import Cache
from fsosr.features.extractor import Extractor, extract_files
from fsosr.images.decode import open_source
from fsosr.images.identity import file_digest
from fsosr.images.thumbnail import make_thumbnail

CLASSES = 50
EXAMPLES_PER_CLASS = 5
UNKNOWN_SHARE = 0.2
_VERSION = 1
"""Raised whenever this file would make other images or features."""
_PER_FOLDER = 2000
_PER_WRITE = 20_000
_LATENT = 64
_MADE_FROM, _MOVED, _NEWCOMER = ".made-from", "moved", "newcomer.jpg"


class MadeUp:
    """So many image files, and a cache of their features, in a folder of `work`."""

    def __init__(self, work: Path, count: int) -> None:
        self.count, self.folder = count, work.absolute() / str(count)
        self.images, self.session = self.folder / "images", self.folder / "s.fsgui"
        self.cache = Path(f"{self.session}-cache")
        self._classes = min(CLASSES, count // 20)
        self._hidden = max(1, self._classes // 5)
        random = np.random.default_rng(0)
        self._truth = np.where(
            random.random(count) < UNKNOWN_SHARE,
            self._classes + random.integers(self._hidden, size=count),
            random.integers(self._classes, size=count),
        )
        self.drawn = draw_sample(self.folder / "drawn")
        self._pictures = []
        for file in sorted(self.drawn.images.iterdir()):
            with open_source(file) as source:
                picture, facts = source.decode(160)
            self._pictures.append((make_thumbnail(picture), facts))
        self._put_back()
        self._recipe = _VERSION, count, self._pictures
        _keep(self.images, self._recipe, self._write_images)
        self._recipe += self._shape, Extractor().space.key
        if not self._cache_answers():
            (self.cache / _MADE_FROM).unlink(missing_ok=True)
        _keep(self.cache, self._recipe, self._write_cache)

    def example_rows(self) -> dict[str, Ints]:
        return {
            f"class {each}": np.flatnonzero(self._truth == each)[:EXAMPLES_PER_CLASS]
            for each in range(self._classes)
        }

    def examples(self) -> dict[str, list[Path]]:
        return {name: list(map(self._path, rows)) for name, rows in self.example_rows().items()}

    def digest(self, row: int) -> str:
        return file_digest(io.BytesIO(self._content(row)))

    def forget_session(self) -> None:
        """Leave only the files and their features."""
        fitted = (file for file in self.cache.iterdir() if file.suffix != ".sqlite")
        for file in [self.session, self.folder / _MADE_FROM, *fitted]:
            if file != self.cache / _MADE_FROM:
                file.unlink(missing_ok=True)

    @contextmanager
    def session_copy(self) -> Iterator[Path]:
        """A scanned and fitted session that may be changed, alone in a scratch folder."""
        self._make_session()
        with TemporaryDirectory(dir=self.folder.parent) as scratch:
            copy = Path(shutil.copy(self.session, scratch))
            shutil.copytree(self.cache, f"{copy}-cache")
            # So that no figure depends on which files the system still had in memory.
            for file in self.images.glob("*/*"):
                file.read_bytes()
            # Or the first label to be saved would wait for this copy to reach the disk.
            os.sync()
            yield copy

    @contextmanager
    def moved(self) -> Iterator[Path]:
        """The images under another name for a while."""
        try:
            yield self.images.rename(self.folder / _MOVED)
        finally:
            self._put_back()

    @contextmanager
    def newcomer(self) -> Iterator[Path]:
        """One more image for a while."""
        try:
            yield Path(shutil.copy(min(self.drawn.images.iterdir()), self.images / _NEWCOMER))
        finally:
            self._put_back()

    def _put_back(self) -> None:
        """Also mends what a killed run left."""
        with suppress(FileNotFoundError):
            (self.folder / _MOVED).rename(self.images)
        (self.images / _NEWCOMER).unlink(missing_ok=True)

    def _make_session(self) -> None:
        # Any change to the engine could change what is fitted or saved.
        code = [file.read_bytes() for file in sorted(Path(fsosr.__file__).parent.rglob("*.py"))]
        recipe = self._recipe, code, (self.images / _MADE_FROM).stat().st_mtime_ns, self.folder
        if not _is_made_from(self.folder, recipe) or not any(self.cache.glob("embedded-*")):
            self.forget_session()
            with fsosr.Session.open(self.session, create=True) as session:
                session.scan(self.images)
                for name, paths in self.examples().items():
                    session.confirm(paths, name)
                session.settle()
            (self.folder / _MADE_FROM).write_text(_digest(recipe))

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        return extract_files([min(self.drawn.images.iterdir())], Extractor()).tokens.shape[1:]

    def _path(self, row: int) -> Path:
        return self.images / f"{row // _PER_FOLDER:03}/IMG_{row:07}.jpg"

    def _content(self, row: int) -> bytes:
        """Bytes after a JPEG's end make each file one of its own."""
        return self._pictures[row % len(self._pictures)][0] + row.to_bytes(4)

    def _cache_answers(self) -> bool:
        """If today's code cannot read the cache, a scan would run the backbone on every file."""
        digest = self.digest(0)
        with Cache(self.cache).looking_up() as look_up:
            return bool(look_up.facts(digest)) and look_up.has_features(Extractor().space, digest, False)

    def _write_images(self) -> None:
        for row in range(self.count):
            if row % _PER_FOLDER == 0:
                self._path(row).parent.mkdir()
            with self._path(row).open("wb", buffering=0) as file:
                file.write(self._content(row))

    def _write_cache(self) -> None:
        random, cache, space = np.random.default_rng(1), Cache(self.cache), Extractor().space
        centres = random.standard_normal((self._classes + self._hidden, _LATENT), np.float32)
        mixing = random.standard_normal((_LATENT, int(np.prod(self._shape))), np.float32) / 8
        for start in range(0, self.count, _PER_WRITE):
            truth = self._truth[start : start + _PER_WRITE]
            latent = centres[truth] + 1.2 * random.standard_normal((len(truth), _LATENT), np.float32)
            made_up = Features((latent @ mixing).reshape(-1, *self._shape))
            facts, thumbnails, features = {}, {}, {}
            for offset, row in enumerate(range(start, start + len(truth))):
                jpeg, fact = self._pictures[row % len(self._pictures)]
                digest = self.digest(row)
                facts[digest], thumbnails[digest] = fact._replace(pixel_hash=digest), jpeg
                features[digest] = made_up[offset : offset + 1]
            cache.add_pictures(facts, thumbnails)
            cache.add_features(space, features)


def _keep(folder: Path, recipe: object, fill: Callable[[], None]) -> None:
    if not _is_made_from(folder, recipe):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        fill()
        (folder / _MADE_FROM).write_text(_digest(recipe))


def _is_made_from(folder: Path, recipe: object) -> bool:
    note = folder / _MADE_FROM
    return note.exists() and note.read_text() == _digest(recipe)


def _digest(recipe: object) -> str:
    return xxh3_64_hexdigest(repr(recipe).encode())
