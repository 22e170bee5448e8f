"""The `icor` method and its switches."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from fsosr.errors import UserError
from fsosr.learning.examples import Examples
from fsosr.learning.stage import Stage
from fsosr.methods.cross_fitting import CrossFitted
from fsosr.methods.icor.heads import HeadKind
from fsosr.methods.icor.model import IcorModel
from fsosr.methods.icor.published import PublishedTraining
from fsosr.methods.icor.session import session_stages
from fsosr.methods.learnt import Encoding, HeadSpec


@dataclass
class Icor(CrossFitted[IcorModel]):
    """heads: the paper's, or one of its two ablations.

    As published only. adaptive: mine the negatives, if there are any. train_encoder: train all layers, as
    the paper does, and not the heads alone. rate: SGD's learning rate.
    """

    heads: HeadKind = "independent"
    adaptive: bool = True
    train_encoder: bool = False
    rate: float = 1e-3

    retrainable = True
    encoding = Encoding("resnet50.a1_in1k", 224)
    trains_on_negatives = True

    def __post_init__(self) -> None:
        if self.heads not in get_args(HeadKind):
            raise UserError(
                f"ICOR has no {self.heads!r} heads; choose one of {', '.join(get_args(HeadKind))}."
            )

    def build(self, spec: HeadSpec) -> IcorModel:
        return IcorModel(spec, self.heads)

    def session_stages(self, head: IcorModel, examples: Examples) -> Iterator[Stage]:
        return session_stages(head, examples)

    def published_stages(self, head: IcorModel, examples: Examples) -> Iterator[Stage]:
        training = PublishedTraining(head, examples, self.rate, self.train_encoder)
        can_adapt = self.heads != "softmax" and len(examples.rejected) > 0
        return training.adaptive() if self.adaptive and can_adapt else training.closed()
