"""The processor time that one more label costs `auto` in a folder of 100,000 images, on one thread.

    python -m benchmarks.network.speed CACHE SET

The SET needs 50 classes, and its images are repeated. This also runs with version 0.3.0 of the library.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.feature_sets import print_table
from benchmarks.field_sets import FieldSet
from fsosr.methods.auto import Auto
from fsosr.methods.linear import one_thread
from fsosr.methods.method import UNLABELLED
from fsosr.methods.recogniser import Recogniser
from fsosr.session.recognising.model import FOLDER_SAMPLE

_IMAGES, _SHOTS, _REPEATS = 100_000, 5, 5


@one_thread
def milliseconds(images: FieldSet, classes: int) -> list[str]:
    """The least times to learn from a session's sample of the folder, and to judge all of it."""
    weights = Auto().fit(images.features, images.truth)
    embedded = Auto().embed(weights, images.features)[np.arange(_IMAGES) % len(images.truth)]
    labels, times = np.full(FOLDER_SAMPLE, UNLABELLED), []
    for class_id in range(classes):
        labels[np.flatnonzero(images.truth == class_id)[:_SHOTS]] = class_id
    for _ in range(_REPEATS):
        start = time.process_time()
        recogniser = Recogniser.learn(Auto(), weights, embedded[:FOLDER_SAMPLE], labels)
        learnt = time.process_time()
        recogniser.judge(embedded)
        times.append([learnt - start, time.process_time() - learnt])
    return [str(classes), *(f"{1000 * each:.0f}" for each in np.min(times, axis=0))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("set", type=Path)
    arguments = parser.parse_args()
    images = FieldSet(arguments.set, arguments.cache)
    print_table("Milliseconds", ["classes", "learn", "judge"], (milliseconds(images, n) for n in (10, 50)))
