"""What the recognition benchmarks share: image sets as features kept on disk, and tables."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import xxhash

from fsosr.arrays import Floats
from fsosr.evaluation.metrics import estimate
from fsosr.features import Features
from fsosr.features.backbones import DEFAULT_BACKBONE
from fsosr.features.extractor import Extractor, extract_files
from fsosr.images.examples import find_classes


class FeatureSet:
    """The images of `folder`, class by class. `truth` holds each one's class."""

    def __init__(self, folder: Path, cache: Path) -> None:
        classes = list(find_classes(folder).values())
        self.name, self._cache = folder.name, cache
        self.paths = [path for paths in classes for path in paths]
        self.truth = np.repeat(np.arange(len(classes)), [len(paths) for paths in classes])

    @cached_property
    def features(self) -> Features:
        """What a scan with the default backbone gives."""
        return self.of(DEFAULT_BACKBONE)

    def of(self, backbone: str) -> Features:
        extractor = Extractor(backbone)
        return Features(self._kept(extractor.space.key, lambda paths: extract_files(paths, extractor).tokens))

    @cached_property
    def recipe(self) -> Features:
        """The usual recipe's class tokens."""
        return Features(self._kept("recipe", _recipe_tokens)[:, None, None])

    def _kept(self, kind: str, extract: Callable[[Sequence[Path]], Floats]) -> Floats:
        key = xxhash.xxh64_hexdigest(repr([kind, *map(str, self.paths)]).encode())
        file = self._cache / f"{self.name}-{key}.npy"
        if not file.exists():
            self._cache.mkdir(parents=True, exist_ok=True)
            np.save(file, extract(self.paths))
        return np.load(file)


def _recipe_tokens(paths: Sequence[Path]) -> Floats:
    # Importing torch takes longer than a run on kept features.
    from benchmarks.recipe import class_tokens

    return class_tokens(paths).numpy()


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, a row at a time, since rows can be slow to come."""
    print(f"\n{title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(row), "|", flush=True)


def percent(runs: Floats, interval: bool = True) -> str:
    """The mean of shares over independent runs, in per cent, with its 95% interval."""
    mean, margin = estimate(100 * np.asarray(runs))
    if np.isnan(mean):
        return "–"
    return f"{mean:.1f} ± {margin:.1f}" if interval else f"{mean:.1f}"
