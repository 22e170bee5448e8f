"""The product's tuning beside the usual kind, which changes the backbone's last blocks for all tokens.

    python -m benchmarks.tuning_rival CACHE SET [SET ...] [--plan 15,15,100]

The sets, the plan and the cache are those of `benchmarks.tuning_rule`. Either way, the tuned class token is
kept beside the frozen tokens, and `auto` learns from all of them.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.feature_sets import percent, print_table
from benchmarks.field_sets import FieldSet
from benchmarks.tuning_rule import Scores, score
from benchmarks.tuning_tasks import Plan, Run, draw, pictures_of, tuned_run
from fsosr.features import Features
from fsosr.features.backbones import DEFAULT_BACKBONE, PRESETS
from fsosr.features.network import load_network
from fsosr.features.tuning import BLOCKS
from fsosr.features.weights import find_weights
from fsosr.learning.loop import has_bfloat16
from fsosr.progress import silent
from fsosr.retraining.backbone.pictures import MOST_VIEWS

_STEPS, _BATCH, _RATE, _SCALE, _PATCHES_KEPT = 150, 16, 4e-5, 10, 0.6


def tune_whole_blocks(views: Tensor, targets: Tensor, plain: Tensor) -> Tensor:
    """Trains on the `views` with a cosine head, and returns the class tokens of the `plain` pictures."""
    backbone = PRESETS[DEFAULT_BACKBONE]
    network = load_network(backbone, find_weights(backbone, silent)).float()
    model, blocks = network.encoder.model, network.encoder.model.blocks[-BLOCKS:].requires_grad_()
    with torch.no_grad():
        states = (network.encoder.states(network.standardised(run)) for run in views.split(_BATCH))
        starts, ends = map(
            torch.cat, zip(*((each[-BLOCKS - 1], each[-1][:, 0]) for each in states), strict=True)
        )
        centre = model.norm(ends).mean(dim=0)
        heads = functional.one_hot(targets).float().T @ (model.norm(ends) - centre)
    optimiser = torch.optim.AdamW([*blocks.parameters(), heads.requires_grad_()], _RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, _STEPS)
    for _ in range(_STEPS):
        rows, count = torch.randperm(len(views))[:_BATCH], starts.shape[1] - 1
        kept = torch.cat(
            [torch.zeros(1, dtype=torch.long), 1 + torch.randperm(count)[: int(_PATCHES_KEPT * count)]]
        )
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16("cpu")):
            tokens = model.norm(blocks(starts[rows][:, kept])[:, 0]).float()
        cosines = functional.normalize(tokens - centre) @ functional.normalize(heads).T
        functional.cross_entropy(_SCALE * cosines, targets[rows]).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    with torch.no_grad():
        return torch.cat([network(run)[0][:, :, :1] for run in plain.split(_BATCH)])


def rival_features(images: FieldSet, plan: Plan, run: Run) -> Features:
    task, size = draw(images, plan), PRESETS[DEFAULT_BACKBONE].size
    pictures, examples = pictures_of(images, task), np.flatnonzero(task.labels >= 0)
    views = np.concatenate([pictures[row].views(size, MOST_VIEWS) for row in examples])
    targets = np.unique(task.labels[examples], return_inverse=True)[1].repeat(MOST_VIEWS)
    plain = np.concatenate([picture.views(size, 1) for picture in pictures])
    tuned = tune_whole_blocks(*map(torch.from_numpy, (views, targets, plain))).half().numpy()
    # A run has the task's rows in another order, by which its frozen tokens find them.
    row_of = {tokens.tobytes(): row for row, tokens in enumerate(images.features[task.rows].tokens)}
    rows = [row_of[tokens.tobytes()] for tokens in run.before.tokens]
    return Features(np.concatenate([run.before.tokens, tuned[rows]], axis=2))


def rows(sets: list[FieldSet], plan: Plan, cache: Path) -> Iterator[list[str]]:
    def row(name: str, scores: np.ndarray, seconds: float) -> list[str]:
        cells = (" / ".join(percent([share], interval=False) for share in measure) for measure in scores.T)
        return [name, *cells, f"{seconds:.0f}"]

    results, times = [], []
    for images in sets:
        torch.manual_seed(0)
        run, start = tuned_run(images, plan, cache), time.process_time()
        rival = rival_features(images, plan, run)
        times.append(time.process_time() - start)
        results.append(np.array([score(features, run)[0] for features in (run.before, run.after, rival)]))
        yield row(images.name, results[-1], times[-1])
    yield row("**mean**", np.nanmean(results, axis=0), float(np.mean(times)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--plan", default="15,15,100")
    arguments = parser.parse_args()
    header = ["set", *(name.replace("_", " ") for name in Scores._fields), "whole blocks, CPU seconds"]
    sets = [FieldSet(folder, arguments.cache) for folder in arguments.sets]
    table = rows(sets, Plan(*map(int, arguments.plan.split(","))), arguments.cache)
    print_table("Untuned / the product's tuning / whole blocks tuned", header, table)
