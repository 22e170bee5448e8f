"""The mask graph's switches, how it is trained, and what it shows of its work."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import torch
from numpy.random import Generator
from torch import nn

from fsosr.arrays import Arrays, Floats, Ints
from fsosr.errors import UserError
from fsosr.learning.episodes import EpisodeShape
from fsosr.learning.examples import Examples
from fsosr.learning.stage import Losses, Stage, adam, cosine, stepped
from fsosr.methods.learnt import Encoding, HeadSpec, LearntMethod, as_tensors, targets_of
from fsosr.methods.mask_graph.head import MaskGraphHead, Parts
from fsosr.methods.mask_graph.prototypes import contributions

_SESSION_STEPS = 60
_SESSION_EPISODES = EpisodeShape(ways=10, shots=3, queries=2)
_BLOCK = 256


class GraphTrace(NamedTuple):
    """Each round of one graph, whose nodes are the examples and then the queries.

    masks, edges: (rounds, nodes, nodes); each row of edges sums to one. nodes: (rounds, nodes, dim).
    """

    masks: Floats
    edges: Floats
    nodes: Floats


class MaskGraph(LearntMethod[MaskGraphHead]):
    """The mask graph. The first five switches turn off one part each, for the paper's ablations.

    joint: queries send messages too, as in the paper. A result then depends on the images scored with it,
    which suits episodes and not a session. Choice: off, so that each image has a graph with the examples.
    shots, episodes: of a step in training as published; the paper has 40 episodes for one shot.
    """

    has_graph = True

    def __init__(
        self,
        multi_scale: bool = True,
        graph: bool = True,
        mask: bool = True,
        contribution: bool = True,
        exclusion: bool = True,
        joint: bool = False,
        shots: int = 5,
        episodes: int = 20,
    ) -> None:
        if episodes < 1:
            raise UserError("A step of the mask graph needs at least one episode; raise `episodes`.")
        self.parts = Parts(multi_scale, graph, mask, contribution, exclusion, joint)
        self.encoding = Encoding("multiscale" if multi_scale else "conv4", 84)
        self.shape = EpisodeShape(5, shots, queries=15)
        self.episodes = episodes

    def build(self, spec: HeadSpec) -> MaskGraphHead:
        return MaskGraphHead(spec, self.parts)

    def session_stages(self, head: MaskGraphHead, examples: Examples) -> Iterator[Stage]:
        classes = len(examples.members)
        if classes < 2 or len(examples.labelled) == classes:
            return
        # The square maps could learn a few examples by heart, so they move slowly.
        rates: dict[nn.Module, float] = {
            head.fusion: 1e-2,
            head.temperature: 1e-2,
            head.f1: 3e-5,
            head.f2: 3e-5,
        }
        if head.graph is not None:
            rates |= {
                head.graph.meta_learners: 1e-3,
                head.graph.mix: 3e-2,
                head.graph.g1: 3e-5,
                head.graph.g2: 3e-5,
            }
        loss = partial(_episode_loss, head, examples, _SESSION_EPISODES)
        yield Stage("Fitting the mask graph", _SESSION_STEPS, loss, rates, adam(), cosine)

    def published_stages(self, head: MaskGraphHead, examples: Examples) -> Iterator[Stage]:
        loss, rates = partial(_episode_loss, head, examples, self.shape), {examples.encoder: 1e-3, head: 1e-3}
        images = self.episodes * self.shape.images
        yield Stage("Episodes", 100_000, loss, rates, adam(1e-6), stepped(0.15), images, draws=self.episodes)

    def trace(self, weights: Arrays, support: Floats, labels: Ints, queries: Floats) -> GraphTrace:
        """The rounds of the graph of a few dozen embedded images. labels: the class id of each example."""
        graph = self.head(weights).graph
        if graph is None:
            raise UserError("This model has its graph switched off, so there are no rounds to show.")
        nodes = torch.cat([torch.tensor(support), torch.tensor(queries)])
        rounds = graph(nodes, torch.tensor(targets_of(labels)), all_pairs=True)
        return GraphTrace(*(torch.stack(field).numpy() for field in zip(*rounds, strict=True)))

    def graph_features(self, weights: Arrays, memory: Arrays, embedded: Floats) -> Floats:
        """Any number of embedded images, each as the graph leaves it when it is a query."""
        head, remembered = self.head(weights), as_tensors(memory)
        support, targets = remembered["nodes"], remembered["targets"]
        blocks = (torch.cat([support, block]) for block in torch.tensor(embedded).split(_BLOCK))
        return torch.cat([head.enhanced(nodes, targets)[len(support) :] for nodes in blocks]).numpy()

    def contributions(self, embedded: Floats, labels: Ints) -> Floats:
        """How much each embedded example counts in its class's prototype, from 0 to 1."""
        return contributions(torch.tensor(embedded), torch.tensor(targets_of(labels))).numpy()


def _episode_loss(head: MaskGraphHead, examples: Examples, shape: EpisodeShape, rng: Generator) -> Losses:
    episode = shape.draw(rng, examples.members)
    nodes = head.embed(examples.features(episode.rows, rng))
    return head.losses(
        nodes, examples.tensor(episode.support_targets), examples.tensor(episode.query_targets)
    )
