"""The `gcr` method."""

from collections.abc import Iterator

from fsosr.learning.examples import Examples
from fsosr.learning.stage import Stage
from fsosr.methods.cross_fitting import CrossFitted
from fsosr.methods.gcr.model import GcrModel, Switches
from fsosr.methods.gcr.published import PublishedModel
from fsosr.methods.gcr.session import SessionModel
from fsosr.methods.learnt import Encoding, HeadSpec


class Gcr(Switches, CrossFitted[GcrModel]):
    """Its keywords are those of `Switches`."""

    encoding = Encoding("conv4", 84)

    def build(self, spec: HeadSpec) -> GcrModel:
        return PublishedModel(spec, self) if spec.published else SessionModel(spec, self)

    def session_stages(self, head: GcrModel, examples: Examples) -> Iterator[Stage]:
        return head.stages(examples)

    def published_stages(self, head: GcrModel, examples: Examples) -> Iterator[Stage]:
        return head.stages(examples)
