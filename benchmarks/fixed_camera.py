"""`auto` and `fixed-camera` on small subjects in front of a few backgrounds.

    python -m benchmarks.fixed_camera CACHE OBJECTS BACKGROUNDS [--cameras 4] [--shake 0]

Both sets have one folder per class. The pictures of OBJECTS are pasted on a few of BACKGROUNDS, and are also
tried as they are. CACHE keeps the features and the pictures that are made.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.feature_sets import FeatureSet, percent, print_table
from benchmarks.made_sets import pasted
from fsosr.methods.registry import create_method
from fsosr.research.evaluation.folder import draw_task, run_task

SEEDS = range(10)


def row(title: str, images: FeatureSet, shots: int) -> list[str]:
    tasks = [draw_task(images.truth, shots, 0.5, seed) for seed in SEEDS]
    auto, fixed = (
        np.transpose([run_task(create_method(name), images.with_patches, task) for task in tasks])
        for name in ("auto", "fixed-camera")
    )
    return [title, str(shots), *(f"{percent(auto[i])} → {percent(fixed[i])}" for i in range(3))]


def main(arguments: argparse.Namespace) -> None:
    cache = arguments.cache
    objects, backgrounds = FeatureSet(arguments.objects, cache), FeatureSet(arguments.backgrounds, cache)
    made = pasted(objects, backgrounds, cache, arguments.cameras, arguments.shake)
    jobs = [(made.name, made, 5), (made.name, made, 20), (objects.name, objects, 5)]
    header = ["pictures", "examples", "accuracy", "AUROC", "open accuracy"]
    print_table("auto → fixed-camera, 50% unknown", header, (row(*job) for job in jobs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for folder in ("cache", "objects", "backgrounds"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--cameras", type=int, default=4)
    parser.add_argument("--shake", type=float, default=0, help="the share of a side by which a view may move")
    main(parser.parse_args())
