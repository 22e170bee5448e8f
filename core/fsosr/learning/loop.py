"""The training loop, for every method, in a session and as published."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import nn

from fsosr.errors import UserError
from fsosr.learning.resume import restore_stage, save_stage
from fsosr.learning.stage import Stage, Validate
from fsosr.progress import OnProgress, Progress, silent

_SMOOTHING_STEPS = 20
_STOPS_PER_STAGE = 10
_MOST_STEPS_BETWEEN_STOPS = 500


@contextmanager
def seeded(*seeds: int) -> Iterator[np.random.Generator]:
    """A generator for these seeds. Torch's CPU generator follows them inside, and is as it was afterwards.

    Random tensors are drawn on the CPU and then moved, so that every device sees the same draws.
    """
    rng = np.random.default_rng(seeds)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield rng


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Run torch on one thread, which suits a session's small tensors.

    Several threads wait for each other after every operation, which is slow while a scan keeps the cores
    busy.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def has_bfloat16(device: str) -> bool:
    """Whether the hardware has it. Emulated, it is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def train(
    stages: Iterable[Stage],
    seed: int = 0,
    on_progress: OnProgress = silent,
    validate: Validate | None = None,
    state_folder: Path | None = None,
) -> None:
    """Run the stages in turn. A generator of stages may use each one's outcome to set up the next.

    Modules are in training mode only during the steps of a stage that trains them. Every so often the
    loop validates, and saves to `state_folder`. A run that finds state there ends with the weights of an
    unbroken run: each step has its own seed, and finished stages are loaded in place of being run.
    """
    with seeded(seed):
        for number, stage in enumerate(stages):
            state = None if state_folder is None else state_folder / f"stage-{number}.safetensors"
            _run(stage, (seed, number + 1), on_progress, validate, state)


def _run(
    stage: Stage,
    seeds: tuple[int, int],
    on_progress: OnProgress,
    validate: Validate | None,
    state: Path | None,
) -> None:
    modules = nn.ModuleList(stage.rates)
    groups = [{"params": list(module.parameters()), "lr": rate} for module, rate in stage.rates.items()]
    optimiser = stage.optimiser(groups)
    first = restore_stage(state, modules, optimiser) if state is not None and state.exists() else 0
    between_stops = min(math.ceil(stage.steps / _STOPS_PER_STAGE), _MOST_STEPS_BETWEEN_STOPS)
    metrics: dict[str, float] = {}
    for step in range(first, stage.steps):
        for group, rate in zip(optimiser.param_groups, stage.rates.values(), strict=True):
            group["lr"] = rate * stage.schedule(step / stage.steps)
        with seeded(*seeds, step) as rng:
            losses = _step(stage, modules, optimiser, rng)
        weight = 1 / min(step - first + 1, _SMOOTHING_STEPS)
        for name, value in losses.items():
            metrics[name] = (1 - weight) * metrics.get(name, value) + weight * value
        done = step + 1
        if done == stage.steps or done % between_stops == 0:
            if state is not None:
                save_stage(state, modules, optimiser, done)
            if validate is not None:
                metrics |= validate()
        on_progress(Progress(stage.name, done, stage.steps, dict(metrics)))
    modules.eval()


def _step(
    stage: Stage, modules: nn.Module, optimiser: torch.optim.Optimizer, rng: np.random.Generator
) -> dict[str, float]:
    trained = [weight for weight in modules.parameters() if weight.requires_grad]
    means: dict[str, float] = {}
    modules.train()
    optimiser.zero_grad()
    for _ in range(stage.draws):
        losses = stage.loss(rng)
        (losses["loss"] / stage.draws).backward(inputs=trained)
        means = {name: means.get(name, 0) + value.item() / stage.draws for name, value in losses.items()}
    if not math.isfinite(means["loss"]):
        raise UserError(f"The loss stopped being a number in “{stage.name}”; try another seed or method.")
    optimiser.step()
    modules.eval()
    return means
