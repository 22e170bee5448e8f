"""PMAL as published: two encoders do the mining, and the first goes on to learn the embedding."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from fsosr.arrays import Ints
from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.episodes import draw_rows
from fsosr.learning.examples import Examples
from fsosr.learning.layers import class_means
from fsosr.learning.losses import accuracy, cross_entropy
from fsosr.learning.pretraining import pretraining
from fsosr.learning.stage import Losses, Stage, cosine, sgd
from fsosr.methods.learnt import HeadSpec, Memory
from fsosr.methods.pmal.distance import margin_loss
from fsosr.methods.pmal.mining import near_the_best
from fsosr.methods.pmal.model import PmalModel, Switches, stack_sets

# Choice: our copy of the paper ends before its experiments.
_EPOCHS = 100
_RATE = 0.01
_WAYS = 10
_IMAGES_PER_WAY = 10


class PublishedModel(PmalModel):
    sets: Tensor
    usable: Tensor

    def __init__(self, spec: HeadSpec, switches: Switches) -> None:
        super().__init__(switches)
        self.classifier = nn.Linear(spec.dim, spec.classes)
        self.scale = math.sqrt(spec.dim)
        self.candidates = partial(near_the_best, epsilon=switches.epsilon)
        self.register_buffer("sets", torch.zeros(spec.classes, switches.prototypes, spec.dim))
        self.register_buffer("usable", torch.zeros(spec.classes, switches.prototypes, dtype=torch.bool))

    def embed(self, features: FeatureTensors) -> Tensor:
        return features.class_token

    def summarise(self, embedded: Tensor, targets: Tensor, trained_as: Tensor) -> Memory:
        """The second encoder is gone by now, so a new class's prototypes are chosen by diversity alone."""
        sets = [embedded[rows] for rows in self.mine(embedded, embedded, targets, self.candidates)]
        for position, target in enumerate(trained_as.tolist()):
            if target >= 0:
                sets[position] = self.sets[target, self.usable[target]]
        return stack_sets(sets) | {"trained_as": trained_as}

    def evidence(self, memory: Memory, embedded: Tensor) -> tuple[Tensor, Tensor]:
        distances = self.distances(embedded, memory["sets"], memory["usable"], self.scale)
        trained_as = memory["trained_as"]
        logits = self.classifier(embedded)[:, trained_as] if (trained_as >= 0).all() else -distances
        return logits, self.novelty(logits, distances)

    def stages(self, examples: Examples) -> Iterator[Stage]:
        twin, dim = examples.twin(), self.classifier.in_features
        yield pretraining(examples, dim, _EPOCHS, 0.3, "First classifier")
        yield pretraining(twin, dim, _EPOCHS, 0.3, "Second classifier")
        first, second = (each.embedded(self.embed, examples.labelled) for each in (examples, twin))
        targets = examples.tensor(examples.targets[examples.labelled])
        mined = [
            examples.labelled[rows.numpy()] for rows in self.mine(first, second, targets, self.candidates)
        ]
        self._imprint(class_means(first, targets))
        yield self._embedding_stage(examples, mined)
        for target, rows in enumerate(mined):
            self.sets[target, : len(rows)] = examples.embedded(self.embed, rows)
            self.usable[target, : len(rows)] = True

    @torch.no_grad()
    def _imprint(self, means: Tensor) -> None:
        """Start the classifier as the nearest mean, so that its first steps do not undo the encoder's."""
        centred = means - means.mean(dim=0)
        self.classifier.weight.copy_(centred / centred.norm(dim=1).mean().clamp_min(1e-12))
        self.classifier.bias.copy_(-(self.classifier.weight * (means + means.mean(dim=0))).sum(dim=1) / 2)

    def _embedding_stage(self, examples: Examples, mined: list[Ints]) -> Stage:
        def loss(rng: Generator) -> Losses:
            # Every step embeds its prototypes anew, so it takes a bounded number of classes.
            classes = draw_rows(rng, np.arange(len(mined)), _WAYS)
            batches = [draw_rows(rng, examples.members[target], _IMAGES_PER_WAY) for target in classes]
            sets = [mined[target] for target in classes]
            rows = np.concatenate(batches)
            embedded = self.embed(examples.features(np.concatenate([rows, *sets]), rng))
            points, *prototypes = embedded.split([len(rows), *map(len, sets)])
            stacked = stack_sets(prototypes)
            distances = self.distances(points, stacked["sets"], stacked["usable"], self.scale)
            ways = examples.tensor(np.repeat(np.arange(len(classes)), [len(batch) for batch in batches]))
            margins = margin_loss(distances, ways, self.switches.margin)
            logits, targets = self.classifier(points), examples.tensor(examples.targets[rows])
            total = cross_entropy(logits, targets) + self.switches.margin_weight * margins
            return {"loss": total, "margin": margins, "accuracy": accuracy(logits, targets)}

        ways = min(_WAYS, len(mined))
        steps = max(1, _EPOCHS * len(examples.labelled) // (ways * _IMAGES_PER_WAY))
        images = round(ways * (_IMAGES_PER_WAY + sum(map(len, mined)) / len(mined)))
        rates = {examples.encoder: _RATE, self.classifier: _RATE}
        return Stage("Optimising the embedding", steps, loss, rates, sgd(0.9, 5e-4), cosine, images, 0.4)
