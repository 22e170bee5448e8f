"""Made-up sessions (see `synthetic`) whose items are objects."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import seconds
from benchmarks.synthetic import MadeUp
from fsosr import Session
from fsosr.arrays import Ints
from fsosr.features.cache import Cache
from fsosr.features.extractor import Extractor
from fsosr.images.find import find_images

BOXES_PER_IMAGE = 50
_PER_WRITE = 10_000


def write_coco(
    file: Path, images: list[str], annotations: list[dict], categories: tuple[str, ...] = ()
) -> Path:
    content = {
        "images": [{"id": number, "file_name": name} for number, name in enumerate(images)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(categories, 1)],
        "annotations": annotations,
    }
    file.write_text(json.dumps(content))
    return file


class MadeUpObjects(MadeUp):
    """As many objects as there are made-up images, with their features, in a fiftieth of the files."""

    import_seconds = 0.0
    """How long the boxes of the last copy took to import."""

    @contextmanager
    def session_copy(self) -> Iterator[Path]:
        with TemporaryDirectory(dir=self.folder.parent) as scratch:
            path = Path(scratch, self.session.name)
            with Session.open(path, create=True) as session:
                ids = self._add_objects(session, path.with_name("slides"))
                self._lend_features(Cache(Path(f"{path}-cache")), session.files().digest)
                for name, rows in self.example_rows().items():
                    session.confirm(ids[rows], name)
            with Session.open(path) as session:
                session.settle()
            os.sync()
            yield path

    def _add_objects(self, session: Session, folder: Path) -> Ints:
        folder.mkdir()
        files = find_images(self.images).files[: self.count // BOXES_PER_IMAGE]
        for number, file in enumerate(files):
            shutil.copy(self.images / file.relative, folder / f"{number}.jpg")
        self._lend_files(Cache(Path(f"{session.path}-cache")), len(files))
        session.library.scan(folder)
        boxes = [
            {"image_id": number, "bbox": [place % 10 * 10, place // 10 * 10, 40, 40]}
            for number in range(len(files))
            for place in range(BOXES_PER_IMAGE)
        ]
        source = write_coco(folder / "boxes.json", [f"{number}.jpg" for number in range(len(files))], boxes)
        self.import_seconds = seconds(lambda: session.import_boxes(source))
        return session.files().ids

    def _lend_files(self, cache: Cache, count: int) -> None:
        """So that the scan need not run the backbone."""
        digests = list(map(self.digest, range(count)))
        for file in self.cache.glob("*.sqlite"):
            cache.store(file.stem).put(dict(Cache(self.cache).store(file.stem).get(digests)))

    def _lend_features(self, cache: Cache, keys: list[str]) -> None:
        """Each object gets those of the made-up image with its number."""
        lender, space = Cache(self.cache), Extractor().space
        thumbnail = lender.thumbnail(self.digest(0)) or b""
        for start in range(0, len(keys), _PER_WRITE):
            some = keys[start : start + _PER_WRITE]
            features = lender.features(space, [self.digest(start + row) for row in range(len(some))])
            cache.add_features(space, {key: features[row : row + 1] for row, key in enumerate(some)})
            cache.add_pictures({}, dict.fromkeys(some, thumbnail))
