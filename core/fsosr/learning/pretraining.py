"""Training an encoder as a plain classifier of the base classes, which several papers do first."""

from numpy.random import Generator
from torch import nn

from fsosr.learning.episodes import draw_rows
from fsosr.learning.examples import Examples
from fsosr.learning.losses import accuracy, cross_entropy
from fsosr.learning.stage import Losses, Stage, cosine, sgd

_BATCH = 64


def pretraining(examples: Examples, dim: int, epochs: int, share: float, name: str = "Pretraining") -> Stage:
    """A stage that trains `examples.encoder` under a softmax layer, which is then dropped.

    Choice: the papers leave the details open, so these are the usual ones for ResNet-12 on miniImageNet.
    """
    classifier = nn.Linear(dim, len(examples.members)).to(examples.device)

    def loss(rng: Generator) -> Losses:
        rows = draw_rows(rng, examples.labelled, _BATCH)
        logits = classifier(examples.features(rows, rng).class_token)
        targets = examples.tensor(examples.targets[rows])
        return {"loss": cross_entropy(logits, targets), "accuracy": accuracy(logits, targets)}

    steps = max(1, epochs * len(examples.labelled) // _BATCH)
    rates = {examples.encoder: 0.05, classifier: 0.05}
    return Stage(name, steps, loss, rates, sgd(0.9, 5e-4, nesterov=True), cosine, _BATCH, share)
