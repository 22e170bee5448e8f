"""The `pmal` method, and its mining on its own."""

from collections.abc import Iterator

import numpy as np

from fsosr.arrays import Ints
from fsosr.features import Features
from fsosr.learning.examples import Examples, FrozenExamples
from fsosr.learning.loop import one_torch_thread, seeded, train
from fsosr.learning.stage import Stage
from fsosr.methods.cross_fitting import CrossFitted
from fsosr.methods.learnt import Encoding, HeadSpec, targets_of
from fsosr.methods.method import classes_in
from fsosr.methods.pmal.model import PmalModel, Switches
from fsosr.methods.pmal.published import PublishedModel
from fsosr.methods.pmal.session import SessionModel


class Pmal(Switches, CrossFitted[PmalModel]):
    """Its keywords are those of `Switches`."""

    # Choice: the size of the usual open-set benchmarks, as our copy of the paper names no network.
    encoding = Encoding("resnet12", 32)

    def build(self, spec: HeadSpec) -> PmalModel:
        return PublishedModel(spec, self) if spec.published else SessionModel(spec, self)

    def session_stages(self, head: PmalModel, examples: Examples) -> Iterator[Stage]:
        return head.stages(examples)

    def published_stages(self, head: PmalModel, examples: Examples) -> Iterator[Stage]:
        return head.stages(examples)


@one_torch_thread()
def typical_examples(features: Features, labels: Ints) -> dict[int, Ints]:
    """The rows of each class's prototypes, by class id, the most robust first. Needs no fitted method."""
    labelled, classes = np.flatnonzero(labels >= 0), classes_in(labels)
    if not len(classes):
        return {}
    examples = FrozenExamples(Features(features.tokens[labelled]), targets_of(labels[labelled]), labelled[:0])
    _, depths, _, dim = features.tokens.shape
    with seeded(0):
        model = SessionModel(HeadSpec(depths, dim, len(classes), published=False), Switches())
        train([model.projection_stage(examples)])
    mined = model.prototype_rows(
        examples.embedded(model.embed, examples.labelled), examples.tensor(examples.targets)
    )
    return {class_id: labelled[rows.numpy()] for class_id, rows in zip(classes.tolist(), mined, strict=True)}
