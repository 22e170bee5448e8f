"""The state of a stage on disk, from which an interrupted run goes on."""

from collections import defaultdict
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from fsosr.renaming import rename_patiently


def save_stage(path: Path, modules: nn.Module, optimiser: torch.optim.Optimizer, done: int) -> None:
    tensors = {"done": torch.tensor(done)}
    tensors |= {f"modules/{name}": value for name, value in modules.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": value for name, value in moments.items()}
    unfinished = path.with_suffix(".part")
    save_file({name: value.contiguous() for name, value in tensors.items()}, unfinished)
    rename_patiently(unfinished, path)


def restore_stage(path: Path, modules: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """Load the saved state into the modules and the optimiser, and return the number of steps done."""
    # The optimiser would keep a mapped file open, and Windows could then neither replace nor delete it.
    tensors = load_file(path, backend="pread")
    weights: dict[str, Tensor] = {}
    moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
    parameters = list(modules.parameters())
    for key, value in tensors.items():
        match key.split("/"):
            case ["modules", name]:
                weights[name] = value
            case ["optimiser", index, name]:
                # A fused optimiser takes it for granted that a moment is laid out in memory like its weight.
                like = torch.empty_like(parameters[int(index)]) if name != "step" else value
                moments[int(index)][name] = like.copy_(value)
    modules.load_state_dict(weights)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": dict(moments)})
    return int(tensors["done"])
