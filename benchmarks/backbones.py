"""The speed and quality of backbones on the CPU, on folders with one subfolder per class.

Quality is that of `auto` under the folder protocol (5 examples, 50% unknown), as accuracy / AUROC.
"""

import time
from pathlib import Path

import click
import numpy as np

from fsosr.features import Features
from fsosr.features.backbones import PRESETS
from fsosr.features.extractor import Extractor, extract_files
from fsosr.images.examples import find_classes
from fsosr.methods.registry import create_method
from fsosr.research.evaluation.folder import draw_task, run_task

PER_CLASS = 40
TASKS = 20


def quality(features: Features, class_sizes: list[int]) -> str:
    truth = np.repeat(range(len(class_sizes)), class_sizes)
    method = create_method("auto")
    scores = [run_task(method, features, draw_task(truth, 5, 0.5, seed)) for seed in range(TASKS)]
    accuracy, auroc = 100 * np.mean([(score.accuracy, score.auroc) for score in scores], axis=0)
    return f"{accuracy:.1f} / {auroc:.1f}"


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--backbone", "backbones", multiple=True, default=list(PRESETS))
def main(folders: tuple[Path, ...], backbones: tuple[str, ...]) -> None:
    print("backbone", *(folder.name for folder in folders), "images a second", sep=" | ")
    for name in backbones:
        extractor = Extractor(name, "cpu")
        extractor.prepare()
        cells, count, seconds = [], 0, 0.0
        for folder in folders:
            classes = [paths[:PER_CLASS] for paths in find_classes(folder).values()]
            start = time.perf_counter()
            features = extract_files([path for paths in classes for path in paths], extractor)
            count, seconds = count + len(features), seconds + time.perf_counter() - start
            cells.append(quality(features, [*map(len, classes)]))
        print(name, *cells, f"{count / seconds:.0f}", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
