"""How long a search by phrase takes in a large session, and what the second network costs for an image.

    python -m benchmarks.search WORK IMAGES [--count 100000]

WORK keeps the made-up session. IMAGES is a folder of real ones, of which 100 are embedded on one thread.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.recipe import Pictures, images_under, load_model
from benchmarks.synthetic import MadeUp
from fsosr import Session
from fsosr.features import Features
from fsosr.features.cache import Cache
from fsosr.features.extractor import Extractor
from fsosr.features.second import SECOND
from fsosr.images.decode import open_image
from fsosr.session.operations.words import Words

PHRASES = ("night", "a person with a dog", "snow", "a red car", "two birds on a wire")
_EMBEDDED, _WIDTH, _AT_ONCE = 100, 768, 20_000


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def time_images(paths: list[Path]) -> None:
    torch.set_num_threads(1)
    model, extractors = load_model(), [Extractor(device="cpu"), Extractor(SECOND, "cpu")]

    def usual() -> None:
        with torch.inference_mode():
            for batch in torch.utils.data.DataLoader(Pictures(paths), batch_size=32):
                model(batch)

    def embed(extractor: Extractor) -> None:
        for path in paths:
            extractor.embed([extractor.pixels(open_image(path, 224))])

    for extractor in extractors:
        extractor.prepare()
    works = [usual, *(partial(embed, extractor) for extractor in extractors)]
    for name, work in zip(["The recipe", "The first network", "The second network"], works, strict=True):
        print(f"{name}: {1000 * cpu_seconds(work) / len(paths):.0f} ms of CPU an image")


def time_search(made_up: MadeUp) -> None:
    with made_up.session_copy() as path, Session.open(path) as session:
        cache, digests, space = Cache(Path(f"{path}-cache")), session.files().digest, Extractor(SECOND).space
        for start in range(0, len(digests), _AT_ONCE):
            tokens = np.random.default_rng(start).standard_normal((_AT_ONCE, 1, 1, 1, _WIDTH), np.float32)
            cache.add_features(space, dict(zip(digests[start:], map(Features, tokens), strict=False)))
        session.run(Words.add_second())
        first = cpu_seconds(partial(session.run, Words.fits("anything")))
        later = [cpu_seconds(partial(session.run, Words.fits(phrase))) for phrase in PHRASES]
    print(f"Search: {first:.1f} s of CPU at first, then at most {1000 * max(later):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("images", type=Path)
    parser.add_argument("--count", type=int, default=100_000)
    arguments = parser.parse_args()
    time_images(images_under(arguments.images)[:_EMBEDDED])
    time_search(MadeUp(arguments.work, arguments.count))
