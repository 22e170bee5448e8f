"""The learnt graph network, from an image's similarities to its class logits and its log-odds of being novel.

An image has 32 edges, in four groups: to examples of its likeliest class, to examples of the runner-up, to
rejected images, and to its nearest anchors in the folder. Each edge gets a mask. Three rounds then update the
image's state with what its neighbours, its class and the whole folder hold.

All that other images contribute lies in a few tables in the memory. `run` fills those tables when it is given
the folder, and otherwise only reads them, so that an image is scored on its own. Sessions, the ONNX export
and training all call it, which is why it keeps to the rules of `array_api`.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from fsosr.array_api import Array, as_float32, gather, matmul, namespace, softmax
from fsosr.arrays import Arrays
from fsosr.methods.auto.geometry import SMOOTHED, WHITENED

WEIGHTS_FILE = files("fsgui_assets") / "auto.safetensors"
ROUNDS = 3
GROUPS, GROUP_SIZE = 4, 8
_NEIGHBOURS = slice((GROUPS - 1) * GROUP_SIZE, GROUPS * GROUP_SIZE)
_IN_GROUP = np.eye(GROUPS, dtype=np.float32).repeat(GROUP_SIZE, axis=1)
_MOST_DEVIATIONS = 6.0
_LOGIT_SCALE = 8.0
"""Ridge scores and cosines span about one, and logits about this much."""


class Nodes(NamedTuple):
    """What the network is given of each image.

    inputs: (images, inputs), its similarities. ridge: (images, classes), its ridge scores.
    best, runner_up: (images,), the columns of the two highest of those.
    place: (images, width), its position in the folder, which only ever enters products with other positions.
    ends: (images, 32), the row of `memory["ends"]` to which each edge leads.
    cosines: (images, 32), of each edge; 0 where there is no edge.
    agreement: (images, 32), how far each edge's end stands for the image's likeliest class.
    """

    inputs: Array
    ridge: Array
    best: Array
    runner_up: Array
    place: Array
    ends: Array
    cosines: Array
    agreement: Array


class Folder(NamedTuple):
    """How the first nodes, which are those that the others listen to, are summed up.

    weights: (nodes,), each one's part in the folder's means. unlabelled: (nodes, 1), 1 or 0.
    labels: (nodes, classes), 1 where a node is an example. shares: (nodes, 1), its part of its scene.
    groups: (2, nodes), the weights of the out-of-fold examples and of the rejected images.
    members, examples: (classes, nodes), the weights of the images suggested for a class, and of its examples.
    senders, sender_weights: (ends, 16), the nodes whose edges lead to each end, and their weights.
    regression: (width, width), the inverse Gram matrix of a ridge regression on the nodes' places.
    classes: (classes, facts), the sizes and spreads of each class and of the folder.
    """

    weights: Array
    unlabelled: Array
    labels: Array
    shares: Array
    groups: Array
    members: Array
    examples: Array
    senders: Array
    sender_weights: Array
    regression: Array
    classes: Array


class Output(NamedTuple):
    """logits: (images, classes). novelty: (images,), the log-odds of fitting no class."""

    logits: Array
    novelty: Array


class Result(NamedTuple):
    """`interim` is the output before the last round."""

    final: Output
    interim: Output


@cache
def shipped_weights() -> Arrays:
    """Those that `benchmarks.network.training` made."""
    return safetensors.numpy.load(WEIGHTS_FILE.read_bytes())


def run(memory: Arrays, nodes: Nodes, folder: Folder | None = None) -> Result:
    """`memory` holds the network's weights. With a `folder`, the tables are worked out and put in it."""
    xp, (standard, state) = namespace(nodes.inputs), first_state(memory, nodes, folder)
    _, weights = mask_edges(memory, nodes, state)
    state = state + _hear_edges(memory, nodes, weights)
    for number in range(ROUNDS - 1):
        state = _round(memory, f"round{number}", nodes, folder, state, weights)
    interim = _output(memory, "interim", nodes, state, standard, [nodes.ridge], f"round{ROUNDS - 2}")
    if folder:
        _rebuild_classes(memory, folder, nodes, interim)
    rebuilt = [matmul(nodes.place, memory["rebuilt.heads"])]
    rebuilt += [
        matmul(nodes.place[:, space], memory["rebuilt.centres"][space, :]) for space in (SMOOTHED, WHITENED)
    ]
    picked = [xp.take_along_axis(x, xp.stack([nodes.best, nodes.runner_up], axis=1), axis=1) for x in rebuilt]
    totals = xp.stack([xp.sum(rebuilt[0], axis=1), interim.novelty / _LOGIT_SCALE], axis=1)
    state = state + matmul(xp.concat([*picked, totals], axis=1), memory["rebuilt.inputs"])
    last = f"round{ROUNDS - 1}"
    state = _round(memory, last, nodes, folder, state, weights)
    return Result(_output(memory, "final", nodes, state, standard, [nodes.ridge, *rebuilt], last), interim)


def first_state(memory: Arrays, nodes: Nodes, folder: Folder | None = None) -> tuple[Array, Array]:
    """The inputs as standard scores within the folder, and the state that they and the plain inputs give."""
    xp, inputs = namespace(nodes.inputs), (nodes.inputs - memory["input.centre"]) / memory["input.scale"]
    if folder:
        _measure_inputs(memory, folder, inputs)
    standard = xp.clip((inputs - memory["mean"]) / memory["deviation"], -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    inputs = xp.clip(inputs, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    return standard, _relu(matmul(inputs, memory["input.raw"]) + _dense(memory, "input.standard", standard))


def mask_edges(memory: Arrays, nodes: Nodes, state: Array) -> tuple[Array, Array]:
    """Each edge's mask, and its weight within its group: two of (images, 32)."""
    in_group = namespace(state).asarray(_IN_GROUP)
    slope, trust, offset = (
        matmul(_dense(memory, f"edges.{name}", state), in_group) for name in ("slope", "trust", "offset")
    )
    key = gather(matmul(memory["ends"], memory["edges.key"]), nodes.ends)
    log_odds = _LOGIT_SCALE * slope * nodes.cosines + trust * nodes.agreement + offset + key
    masks = _sigmoid(log_odds) * as_float32(nodes.cosines > 0)
    return masks, masks / matmul(matmul(masks, in_group.T) + 1, in_group)


def _hear_edges(memory: Arrays, nodes: Nodes, weights: Array) -> Array:
    """What each group's weighted edges add to the state."""
    xp, value = namespace(weights), gather(matmul(memory["ends"], memory["edges.value"]), nodes.ends)
    parts = [weights, *(weights * each for each in (nodes.cosines, nodes.agreement, value))]
    sums = [matmul(part, xp.asarray(_IN_GROUP.T)) for part in parts]
    return matmul(xp.concat(sums, axis=1), memory["edges.inputs"])


def _round(
    memory: Arrays, name: str, nodes: Nodes, folder: Folder | None, state: Array, weights: Array
) -> Array:
    """The state after it has heard its neighbours, the trend at its place, and its class's summary."""
    xp = namespace(state)
    if folder:
        _summarise(memory, name, folder, nodes, state)
    at_anchors = gather(memory[f"{name}.ends"], nodes.ends[:, _NEIGHBOURS])
    neighbours = matmul(weights[:, None, _NEIGHBOURS], at_anchors)[:, 0, :]
    heard = xp.concat([state, neighbours, matmul(nodes.place, memory[f"{name}.trend"])], axis=1)
    hidden = matmul(heard, memory[f"{name}.inputs"]) + gather(memory[f"{name}.classes"], nodes.best)
    return state + matmul(_relu(hidden), memory[f"{name}.outputs"])


def _output(
    memory: Arrays, name: str, nodes: Nodes, state: Array, standard: Array, scores: list[Array], last: str
) -> Output:
    """The logits are a weighted sum of the `scores`, with a lead for each of the two likeliest classes.

    The novelty is a weighted sum too. Its weights depend on the class and the folder, because a rare novel
    image is told by its isolation, and a common one by its neighbours.
    """
    xp, out = namespace(state), _dense(memory, name, state)
    columns = xp.arange(memory[f"{last}.classes"].shape[0])
    logits = matmul(memory[f"{last}.classes"], memory[f"{name}.offset"])
    for at, column in enumerate([nodes.best, nodes.runner_up], 1):
        logits = logits + out[:, at : at + 1] * as_float32(column[:, None] == columns)
    for at, score in enumerate(scores, 3):
        logits = logits + _LOGIT_SCALE * out[:, at : at + 1] * score
    readout = gather(_dense(memory, f"{name}.readout", _relu(memory[f"{last}.classes"])), nodes.best)
    return Output(logits, out[:, 0] + xp.sum(readout * xp.concat([state, standard], axis=1), axis=1))


def _measure_inputs(memory: Arrays, folder: Folder, inputs: Array) -> None:
    """The inputs' mean and deviation in the folder. The weights leave some room for the training sets'."""
    xp, rest = namespace(inputs), 1 - namespace(inputs).sum(folder.weights)
    inputs = inputs[: folder.weights.shape[0], :]
    memory["mean"] = folder.weights @ inputs
    memory["deviation"] = xp.sqrt(folder.weights @ (inputs - memory["mean"]) ** 2 + rest + 0.01)


def _summarise(memory: Arrays, name: str, folder: Folder, nodes: Nodes, state: Array) -> None:
    """A round's three tables. They hold the states less the folder's mean."""
    xp, count = namespace(state), folder.weights.shape[0]
    mean = folder.weights @ state[:count, :]
    state = state[:count, :] - mean
    sent = gather(state @ memory[f"{name}.to_ends"], folder.senders)
    own = memory["ends"] @ memory[f"{name}.end_facts"]
    memory[f"{name}.ends"] = (folder.sender_weights[:, None, :] @ sent)[:, 0, :] + own
    memory[f"{name}.trend"] = _regress(folder, nodes, state @ memory[f"{name}.to_trend"])
    spread, groups = xp.sqrt(folder.weights @ state**2 + 0.01), xp.reshape(folder.groups @ state, (-1,))
    overall = xp.concat([mean, spread, groups, memory["mean"], memory["deviation"]])
    by_class = xp.concat([folder.members @ state, folder.examples @ state, folder.classes], axis=1)
    memory[f"{name}.classes"] = (
        _dense(memory, f"{name}.class", by_class) + overall @ memory[f"{name}.overall"]
    )


def _rebuild_classes(memory: Arrays, folder: Folder, nodes: Nodes, interim: Output) -> None:
    """Learn each class again from its examples and the images that are believed to be of it."""
    xp, count = namespace(nodes.place), folder.weights.shape[0]
    believed = softmax(interim.logits[:count, :]) * _sigmoid(-interim.novelty[:count, None])
    believed = folder.unlabelled * believed + folder.labels
    memory["rebuilt.heads"] = _regress(folder, nodes, believed)
    believed = believed * folder.shares
    memory["rebuilt.centres"] = nodes.place[:count, :].T @ believed / (xp.sum(believed, axis=0) + 0.5)


def _regress(folder: Folder, nodes: Nodes, targets: Array) -> Array:
    return folder.regression @ (nodes.place[: folder.weights.shape[0], :].T @ (targets * folder.shares))


def _dense(memory: Arrays, name: str, inputs: Array) -> Array:
    return matmul(inputs, memory[f"{name}.weight"]) + memory[f"{name}.bias"]


def _relu(values: Array) -> Array:
    return namespace(values).clip(values, 0.0, None)


def _sigmoid(log_odds: Array) -> Array:
    return namespace(log_odds).tanh(log_odds * 0.5) * 0.5 + 0.5
