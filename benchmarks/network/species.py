"""What becomes of a species without examples, in a camera-trap session with its default settings.

    python -m benchmarks.network.species FIELD_SET [--seeds 5]

This also runs with version 0.3.0 of the library.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.feature_sets import percent, print_table
from benchmarks.field import scan
from benchmarks.field_sets import FieldSet
from fsosr.results import Status

FIGURES = ("accuracy", "novel flagged", "or under 0.5", "novel at 0.9", "known flagged", "or under 0.5")


def measure(images: FieldSet, seed: int, place: Path) -> list[float]:
    """The FIGURES, of the frames that show an animal."""
    task = images.draw(seed)
    results, truth = scan(images, task, place, "auto", "auto"), task.truth[task.in_folder]
    novel = task.is_unknown[task.in_folder]
    known = ~novel & (truth != images.background)
    right = np.array([result.best_class for result in results]) == np.array(images.classes)[truth]
    flagged = np.array([result.status == Status.UNKNOWN for result in results])
    confidence = np.array([result.confidence or 0 for result in results])
    doubted, sure = flagged | (confidence < 0.5), ~flagged & (confidence >= 0.9)
    shares = right[known], flagged[novel], doubted[novel], sure[novel], flagged[known], doubted[known]
    return [float(hits.mean()) for hits in shares]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    # Beside the set, so that its files can be linked.
    with TemporaryDirectory(dir=arguments.set.parent) as place:
        images = FieldSet(arguments.set, Path(place))
        runs = [measure(images, seed, Path(place)) for seed in range(arguments.seeds)]
    print_table("Species without examples", FIGURES, [list(map(percent, np.transpose(runs)))])
