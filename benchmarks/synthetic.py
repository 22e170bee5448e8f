"""Sessions of any size, for timing everything but the backbone.

The files are real pictures, so previews and exports work. Their features are made up, and put in the cache
beforehand: clusters, a fifth of the images in clusters that have no examples.
"""

import io
import sys
from pathlib import Path

import numpy as np

from fsgui.demo import draw_sample
from fsosr import Session
from fsosr.features import Features
from fsosr.features.cache import Cache
from fsosr.features.extractor import Extractor, extract_files
from fsosr.images.decode import open_source
from fsosr.images.identity import file_digest
from fsosr.images.thumbnail import make_thumbnail

EXAMPLES_PER_CLASS = 5
UNKNOWN_SHARE = 0.2
_PER_FOLDER = 2000
_LATENT = 64


def make_images(path: Path, images: int, classes: int) -> dict[str, list[Path]]:
    """Write images beside a session's path, and features in its cache; return each class's examples."""
    random, extractor, cache = np.random.default_rng(0), Extractor(), Cache(Path(f"{path}-cache"))
    pictures = []
    for file in sorted(draw_sample(path.parent / "drawn").images.iterdir()):
        with open_source(file) as source:
            picture, facts = source.decode(160)
        pictures.append((make_thumbnail(picture), facts))
    shape = extract_files([file], extractor).tokens.shape[1:]
    hidden = max(1, classes // 5)
    centres = random.standard_normal((classes + hidden, _LATENT), np.float32)
    mixing = random.standard_normal((_LATENT, int(np.prod(shape))), np.float32) / 8
    is_hidden = random.random(images) < UNKNOWN_SHARE
    truth = np.where(
        is_hidden, classes + random.integers(hidden, size=images), random.integers(classes, size=images)
    )
    folder = path.parent / "images"
    paths = [folder / f"{row // _PER_FOLDER:03}" / f"IMG_{row:07}.jpg" for row in range(images)]
    for start in range(0, images, _PER_FOLDER):
        rows = range(start, min(start + _PER_FOLDER, images))
        latent = centres[truth[rows]] + 1.2 * random.standard_normal((len(rows), _LATENT), np.float32)
        made_up = Features((latent @ mixing).reshape(-1, *shape))
        paths[start].parent.mkdir(parents=True)
        facts, thumbnails, features = {}, {}, {}
        for row in rows:
            jpeg, fact = pictures[row % len(pictures)]
            # Bytes after a JPEG's end make each file one of its own.
            data = jpeg + row.to_bytes(4)
            paths[row].write_bytes(data)
            digest = file_digest(io.BytesIO(data))
            facts[digest], thumbnails[digest] = fact._replace(picture=digest), jpeg
            features[digest] = made_up[row - start : row - start + 1]
        cache.add_pictures(facts, thumbnails)
        cache.add_features(extractor.kind, features)
    chosen = {each: np.flatnonzero(truth == each)[:EXAMPLES_PER_CLASS] for each in range(classes)}
    return {f"class {each}": [paths[row] for row in rows] for each, rows in chosen.items()}


def make_session(path: Path, images: int, classes: int) -> Path:
    """Write a scanned and fitted session at `path`, and return the folder of its images."""
    examples, folder = make_images(path, images, classes), path.parent / "images"
    with Session.open(path, create=True) as session:
        session.scan(folder)
        for name, paths in examples.items():
            session.confirm(paths, name)
    return folder


if __name__ == "__main__":
    make_session(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
