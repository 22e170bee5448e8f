"""Makes the weights of `auto`'s network again.

    python -m benchmarks.network.training CACHE SETS [--out FILE]

SETS is the folder that `benchmarks.network.sets` wrote, and CACHE keeps features and episodes. The weights
are fitted to the training sets, and three scales to the choosing sets. All random draws are seeded.
"""

import argparse
import pickle
from itertools import cycle
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from benchmarks.network.episodes import NOVEL, Episode, episodes, load_pool
from benchmarks.network.sets import CHOOSING, NAMED, TRAINING
from fsosr.arrays import Arrays
from fsosr.methods.auto import network
from fsosr.methods.auto.network import GROUPS, ROUNDS, Output, Result
from fsosr.methods.calibration import KNOWN_FLAGGED, unknown_scores

FOLDERS, STEPS = 2600, 42_000
_STATE, _HIDDEN, _MESSAGE, _TREND = 32, 32, 8, 8
_RATE, _DECAY, _EPISODES_A_STEP = 3e-3, 0.05, 3
_INPUT_SHIFT = 0.1
"""Each input of an episode is shifted at random by about so many deviations, as in another set."""
_RANKING_WEIGHT, _RANKING_SLOPE, _INTERIM_WEIGHT = 1.0, 4.0, 0.3
_RANKED_PAIRS = 64

Weights = dict[str, Tensor]


def kept_episodes(names: list[str], folders: int, sets: Path, cache: Path) -> list[Episode]:
    """Those of so many folders. The sets take turns, and after two rounds the `NAMED` come with names."""
    file = cache / f"episodes-{folders}-{'-'.join(names)}.pickle"
    if not file.exists():
        plain = [(name, load_pool(sets / name, cache)) for name in names]
        named = [(name, load_pool(sets / name, cache, named=True)) for name in names if name in NAMED]
        drawn = []
        for seed, (name, pool) in zip(tqdm(range(folders)), cycle(2 * plain + named), strict=False):
            random, others = np.random.default_rng(seed), [each for other, each in plain if other != name]
            drawn += episodes(pool, others[random.integers(len(others))], random)
        file.write_bytes(pickle.dumps([each for each in drawn if each.weights.any()]))
    return pickle.loads(file.read_bytes())


def first_weights(training: list[Episode]) -> Weights:
    """Small random weights, with which the logits start as the ridge scores."""
    inputs = np.vstack([episode.graph.nodes.inputs[:50] for episode in training])
    graph = training[0].graph
    end_facts, class_facts = graph.memory["ends"].shape[1], graph.folder.classes.shape[1]
    shapes = {"input.raw": (inputs.shape[1], _STATE), "input.standard.weight": (inputs.shape[1], _STATE)}
    shapes |= {"edges.key": (end_facts,), "edges.value": (end_facts,), "edges.inputs": (4 * GROUPS, _STATE)}
    shapes |= {f"edges.{name}.weight": (_STATE, GROUPS) for name in ("slope", "trust", "offset")}
    shapes |= {"rebuilt.inputs": (8, _STATE), "interim.weight": (_STATE, 4), "final.weight": (_STATE, 7)}
    shapes |= {"interim.offset": (_HIDDEN,), "final.offset": (_HIDDEN,)}
    shapes |= {f"{name}.readout.weight": (_HIDDEN, _STATE + inputs.shape[1]) for name in ("interim", "final")}
    a_round = {
        "to_ends": (_STATE, _MESSAGE),
        "end_facts": (end_facts, _MESSAGE),
        "to_trend": (_STATE, _TREND),
        "class.weight": (2 * _STATE + class_facts, _HIDDEN),
        "overall": (4 * _STATE + 2 * inputs.shape[1], _HIDDEN),
        "inputs": (_STATE + _MESSAGE + _TREND, _HIDDEN),
        "outputs": (_HIDDEN, _STATE),
    }
    shapes |= {f"round{n}.{name}": shape for n in range(ROUNDS) for name, shape in a_round.items()}
    weights = {name: torch.randn(shape) * 0.7 / shape[0] ** 0.5 for name, shape in shapes.items()}
    for name in [name for name in shapes if name.endswith(".weight")]:
        weights[name.replace("weight", "bias")] = torch.zeros(shapes[name][1])
    for name in weights:
        if name.startswith(("interim", "final", "edges.slope")):
            weights[name] *= 0.02
    weights["interim.bias"][3] = weights["final.bias"][3] = weights["edges.slope.bias"][:] = 1
    weights["edges.offset.bias"][:] = -3
    fixed = {
        "input.centre": torch.tensor(inputs.mean(axis=0)),
        "input.scale": torch.tensor(inputs.std(axis=0)),
    }
    return {name: value.requires_grad_() for name, value in weights.items()} | fixed


def run(weights: Weights, episode: Episode, shift: float = 0) -> Result:
    graph = episode.graph
    nodes, folder = (type(part)(*map(torch.from_numpy, part)) for part in (graph.nodes, graph.folder))
    offsets = shift * weights["input.scale"] * torch.randn_like(weights["input.scale"])
    memory = weights | {"ends": torch.from_numpy(graph.memory["ends"])}
    return network.run(
        memory, nodes._replace(inputs=nodes.inputs + offsets, place=nodes.place.float()), folder
    )


def loss(output: Output, episode: Episode) -> Tensor:
    """The log loss of the whole verdict, and a loss on the order of novel and known images."""
    targets, weights = torch.from_numpy(episode.targets), torch.from_numpy(episode.weights)
    novel = targets == NOVEL
    each = functional.binary_cross_entropy_with_logits(output.novelty, novel.float(), reduction="none")
    each = each + functional.cross_entropy(output.logits, targets, ignore_index=NOVEL, reduction="none")
    total = each @ weights / (weights.sum() + 20)
    high, low = (
        output.novelty[novel & (weights == 1)][:_RANKED_PAIRS],
        output.novelty[~novel & (weights == 1)],
    )
    if len(high) and len(low):
        # In the known images' own spread, so that this term leaves the scale to the log loss.
        gaps = (low - high[:, None]) / (low.var(correction=0) + 0.1).sqrt()
        outranking = torch.sigmoid(_RANKING_SLOPE * gaps).mean(dim=1)
        total = total + _RANKING_WEIGHT * torch.log1p(outranking / KNOWN_FLAGGED).mean()
    return total


def train(training: list[Episode], steps: int) -> Weights:
    torch.manual_seed(0)
    weights, random = first_weights(training), np.random.default_rng(0)
    learnt = [value for value in weights.values() if value.requires_grad]
    optimiser = torch.optim.AdamW(learnt, _RATE, weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _RATE, steps // _EPISODES_A_STEP, pct_start=0.05
    )
    for step, number in enumerate(tqdm(random.integers(len(training), size=steps), mininterval=30), 1):
        result = run(weights, training[number], _INPUT_SHIFT)
        (
            loss(result.final, training[number]) + _INTERIM_WEIGHT * loss(result.interim, training[number])
        ).backward()
        if step % _EPISODES_A_STEP == 0:
            torch.nn.utils.clip_grad_norm_(learnt, 1, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    return {name: value.detach() for name, value in weights.items()}


def fit_scales(weights: Weights, choosing: list[Episode]) -> Arrays:
    """The centre and slope of the unknown score and the temperature, by log loss on unseen sets."""
    outputs = [run(weights, episode).final for episode in choosing]
    novelty = torch.cat([output.novelty for output in outputs]).double()
    novel = torch.tensor(np.concatenate([episode.targets == NOVEL for episode in choosing])).double()
    shares = [torch.from_numpy(episode.weights / (episode.weights.sum() + 20)) for episode in choosing]
    boundary, temperature = torch.tensor([0.0, 1.0], requires_grad=True), torch.ones(1, requires_grad=True)
    optimiser = torch.optim.LBFGS([boundary, temperature], line_search_fn="strong_wolfe")

    def log_loss() -> Tensor:
        optimiser.zero_grad()
        unknown = unknown_scores({"boundary": boundary}, novelty)
        total = functional.binary_cross_entropy(unknown, novel, torch.cat(shares).double(), reduction="sum")
        for output, episode, share in zip(outputs, choosing, shares, strict=True):
            logits, targets = output.logits / temperature, torch.from_numpy(episode.targets)
            total = total + share @ functional.cross_entropy(
                logits, targets, ignore_index=NOVEL, reduction="none"
            )
        total.backward()
        return total

    optimiser.step(log_loss)
    return {"boundary": boundary.detach().double().numpy(), "temperature": temperature.detach().numpy()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--out", type=Path, default=network.WEIGHTS_FILE)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    trained = train(kept_episodes(list(TRAINING), FOLDERS, arguments.sets, arguments.cache), STEPS)
    scales = fit_scales(trained, kept_episodes(list(CHOOSING), FOLDERS // 8, arguments.sets, arguments.cache))
    arrays = {name: value.numpy() for name, value in trained.items()} | scales
    safetensors.numpy.save_file(arrays, arguments.out)
