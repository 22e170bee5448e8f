"""The time of 600 episodes in easyfsl and in fsgui, on the same features, in one run.

    python benchmarks/episodes.py DIR

It needs easyfsl and pandas. DIR has one folder per class, with five or more classes of 20 images or more.
"""

import sys
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from easyfsl.datasets import FeaturesDataset
from easyfsl.methods import SimpleShot
from easyfsl.samplers import TaskSampler
from easyfsl.utils import evaluate
from torch.utils.data import DataLoader, Sampler

from fsosr.arrays import Ints
from fsosr.features import Features
from fsosr.features.extractor import Extractor, extract_files
from fsosr.learning.episodes import EpisodeShape
from fsosr.methods.prototype import Prototype
from fsosr.research.evaluation.episodes import draw_episodes
from fsosr.research.evaluation.labelled_set import ClassFolders
from fsosr.research.evaluation.measures import measure

_EPISODES = 600
_SHAPE = EpisodeShape(ways=5, shots=5, queries=15)


def with_easyfsl(features: Features, truth: Ints) -> float:
    names = [str(class_id) for class_id in np.unique(truth)]
    dataset = FeaturesDataset(truth.tolist(), torch.tensor(features.class_token).float(), names)
    # easyfsl 1.5 passes torch's sampler an argument that it no longer takes.
    with patch.object(Sampler, "__init__", return_value=None):
        sampler = TaskSampler(dataset, _SHAPE.ways, _SHAPE.shots, _SHAPE.queries, _EPISODES)
    loader = DataLoader(dataset, batch_sampler=sampler, collate_fn=sampler.episodic_collate_fn)
    return evaluate(SimpleShot(feature_normalization=2), loader, device="cpu", use_tqdm=False)


def with_fsgui(features: Features, truth: Ints) -> float:
    tasks = draw_episodes(truth, _SHAPE, _EPISODES, seed=0)
    runs = [
        measure(Prototype(), None, features[task.rows], task, _SHAPE.shots, threshold=False) for task in tasks
    ]
    return float(np.mean([run["accuracy"] for run in runs]))


def main(folder: Path) -> None:
    images = ClassFolders.find(folder).sampled(30)
    features = extract_files(images.paths, Extractor())
    seconds = []
    for name, run in [("easyfsl", with_easyfsl), ("fsgui", with_fsgui)]:
        started = time.perf_counter()
        accuracy = run(features, images.truth)
        seconds.append(time.perf_counter() - started)
        print(f"{name}: accuracy {accuracy:.1%} in {seconds[-1]:.2f} s")
    print(f"fsgui takes {seconds[1] / seconds[0]:.2f} times as long")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
