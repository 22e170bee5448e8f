"""ICOR's training as the paper describes it: closed-set training, then rounds of open-set adaptation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from fsosr.arrays import Ints
from fsosr.learning.episodes import draw_rows
from fsosr.learning.examples import Examples
from fsosr.learning.losses import accuracy
from fsosr.learning.stage import Losses, Stage, sgd
from fsosr.methods.icor.heads import hard_negatives, head_loss, top_logit
from fsosr.methods.icor.model import IcorModel

_EPOCHS = 200
# Choice: the paper gives no batch size, number of rounds, validation share or "good enough".
_BATCH = 32
_ROUNDS = 4
_VALIDATE_EVERY = 5
_GOOD_RECALL = 0.99


@dataclass(frozen=True)
class PublishedTraining:
    model: IcorModel
    examples: Examples
    rate: float
    train_encoder: bool

    def closed(self) -> Iterator[Stage]:
        yield self._stage("Closed-set training", self.examples.labelled, self.examples.rejected[:0], 1.0, {})

    def adaptive(self) -> Iterator[Stage]:
        """Steps 1 to 5 of section 1.3, with `examples.rejected` as the pool of negatives."""
        held = np.concatenate([rows[1::_VALIDATE_EVERY] for rows in self.examples.members])
        known = np.setdiff1d(self.examples.labelled, held)
        if not len(held):
            held = known
        novel = self.examples.rejected[::_VALIDATE_EVERY]
        pool = np.setdiff1d(self.examples.rejected, novel)
        mined = pool[:0]
        yield self._stage("Closed-set training", known, mined, 0.5, {})
        first = report = self._validate(held, novel)
        for number in range(1, _ROUNDS + 1):
            hard = hard_negatives(self._scores(pool), self._scores(held))
            mined = np.union1d(mined, pool[hard.cpu().numpy()])
            yield self._stage(f"Adaptive round {number}", known, mined, 0.5 / _ROUNDS, report)
            report = self._validate(held, novel)
            if (
                report["unknown_recall"] >= _GOOD_RECALL
                and report["closed_accuracy"] >= first["closed_accuracy"]
            ):
                return

    def _stage(self, name: str, known: Ints, negatives: Ints, share: float, report: Losses) -> Stage:
        examples, model = self.examples, self.model
        mixed = np.concatenate([known, negatives])

        def loss(rng: Generator) -> Losses:
            rows = draw_rows(rng, mixed, _BATCH)
            logits = model.head_logits(model.embed(examples.features(rows, rng)))
            targets = examples.tensor(examples.targets[rows])
            right = accuracy(logits[targets >= 0], targets[targets >= 0])
            return {"loss": head_loss(model.kind, logits, targets), "accuracy": right, **report}

        rates: dict[nn.Module, float] = {model.heads: self.rate}
        if self.train_encoder:
            rates[examples.encoder] = self.rate
        steps = max(1, round(_EPOCHS * share * len(mixed) / _BATCH))
        return Stage(name, steps, loss, rates, sgd(0.5, 5e-5), images=_BATCH, share=share)

    def _logits(self, rows: Ints) -> Tensor:
        return self.examples.embedded(
            lambda features: self.model.head_logits(self.model.embed(features)), rows
        )

    def _scores(self, rows: Ints) -> Tensor:
        if not len(rows):
            return torch.empty(0, device=self.examples.device)
        return top_logit(self.model.kind, self._logits(rows))

    def _validate(self, known: Ints, novel: Ints) -> Mapping[str, Tensor]:
        """Step 4. An image is unknown when every head is under a half."""
        return {
            "closed_accuracy": accuracy(
                self._logits(known), self.examples.tensor(self.examples.targets[known])
            ),
            "unknown_recall": (self._scores(novel) < 0).float().mean(),
        }
