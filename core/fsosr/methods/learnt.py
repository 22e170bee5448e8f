"""The base of the methods that learn: it puts a torch module behind the `Method` interface."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from fsosr.arrays import Arrays, Floats, Ints
from fsosr.errors import UserError
from fsosr.features import Features
from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.episodes import draw_rows
from fsosr.learning.examples import Examples, FrozenExamples
from fsosr.learning.loop import one_torch_thread, seeded, train
from fsosr.learning.stage import Stage
from fsosr.methods.method import REJECTED, UNLABELLED, Evidence, Method, classes_in
from fsosr.progress import OnProgress, silent

_FIT_ROWS = 2000
_BLOCK = 256

Memory = dict[str, Tensor]


class HeadSpec(NamedTuple):
    """All that a head's layers may depend on, besides its method's switches.

    classes: how many it is trained on. published: trained with its encoder, not on a frozen backbone.
    """

    depths: int
    dim: int
    classes: int
    published: bool


class Encoding(NamedTuple):
    """A paper's encoder (one of `fsosr.features.encoders`, or a timm name) and its pictures' side."""

    encoder: str
    size: int


class Head(nn.Module, ABC):
    """The learnt part of a method, on top of the features. All of its state is in its `state_dict`."""

    @abstractmethod
    def embed(self, features: FeatureTensors) -> Tensor:
        """(images, width). Outside training, a row depends on its own image alone."""

    @abstractmethod
    def summarise(self, embedded: Tensor, targets: Tensor, trained_as: Tensor) -> Memory:
        """Sum up the examples.

        targets: (examples,), covering 0 to classes − 1.
        trained_as: (classes,), each class's target during training, or −1 if it had no part in it.
        """

    @abstractmethod
    def evidence(self, memory: Memory, embedded: Tensor) -> tuple[Tensor, Tensor]:
        """Logits, (images, classes), and novelty, (images,)."""


HeadT = TypeVar("HeadT", bound=Head)


class LearntMethod(Method, Generic[HeadT]):
    """A head, and how it is trained in each of the two settings. Switches are constructor keywords."""

    fits_labels = True
    encoding: Encoding
    trains_on_negatives: ClassVar[bool] = False
    """Whether `published_stages` uses `examples.rejected`."""

    @abstractmethod
    def build(self, spec: HeadSpec) -> HeadT:
        """An untrained head. For a session it should already behave like plain prototypes."""

    @abstractmethod
    def session_stages(self, head: HeadT, examples: Examples) -> Iterator[Stage]:
        """How the head is fitted to a user's examples, of at least one class, on frozen features."""

    @abstractmethod
    def published_stages(self, head: HeadT, examples: Examples) -> Iterator[Stage]:
        """How the paper trains the head and `examples.encoder`. The stages' shares add up to one."""

    @one_torch_thread()
    def fit(self, features: Features, labels: Ints, on_progress: OnProgress = silent) -> Arrays:
        classes = classes_in(labels)
        spec = HeadSpec(features.tokens.shape[1], features.tokens.shape[3], len(classes), published=False)
        with seeded(0) as rng:
            head = self.build(spec).eval()
            rows = self._rows_to_fit(labels, rng)
        if len(classes):
            used = Features(features.tokens, features.patches if self.needs_patches else None)[rows]
            rejected = np.flatnonzero(labels[rows] == REJECTED)
            examples = FrozenExamples(used, targets_of(labels[rows]), rejected)
            train(self.session_stages(head, examples), on_progress=on_progress)
        return weights_of(head, spec, classes)

    def head(self, weights: Arrays) -> HeadT:
        """The trained head that the weights describe, on the CPU and without gradients."""
        depths, dim, classes, published = weights["spec"].tolist()
        with torch.device("meta"):
            head = self.build(HeadSpec(depths, dim, classes, bool(published)))
        state = {
            name.removeprefix("head."): value for name, value in weights.items() if name.startswith("head.")
        }
        try:
            head.load_state_dict(as_tensors(state), assign=True)
        except RuntimeError as error:
            raise UserError(
                f"The saved weights do not fit {type(self).__name__} with these switches; train it again."
            ) from error
        return head.eval().requires_grad_(False)

    def embed(self, weights: Arrays, features: Features) -> Floats:
        head = self.head(weights)
        blocks = (features[start : start + _BLOCK] for start in range(0, max(len(features), 1), _BLOCK))
        return torch.cat([head.embed(FeatureTensors.of(block)) for block in blocks]).numpy()

    @one_torch_thread()
    def fit_head(self, weights: Arrays, embedded: Floats, labels: Ints) -> Arrays:
        trained = {class_id: target for target, class_id in enumerate(weights["classes"].tolist())}
        trained_as = torch.tensor([trained.get(class_id, -1) for class_id in classes_in(labels).tolist()])
        examples, targets = torch.tensor(embedded[labels >= 0]), torch.tensor(targets_of(labels[labels >= 0]))
        return as_arrays(self.head(weights).summarise(examples, targets, trained_as))

    def evidence(self, weights: Arrays, memory: Arrays, embedded: Floats) -> Evidence:
        head, remembered = self.head(weights), as_tensors(memory)
        blocks = [head.evidence(remembered, block) for block in torch.tensor(embedded).split(_BLOCK)]
        return Evidence(*(torch.cat(parts).numpy() for parts in zip(*blocks, strict=True)))

    def _rows_to_fit(self, labels: Ints, rng: np.random.Generator) -> Ints:
        """A sample that bounds the cost of a fit, and keeps every class."""
        classes = classes_in(labels).tolist()
        limits = dict.fromkeys(classes, max(5, _FIT_ROWS // max(len(classes), 1)))
        limits |= {REJECTED: _FIT_ROWS, UNLABELLED: self.fit_sample}
        drawn = [draw_rows(rng, np.flatnonzero(labels == label), limit) for label, limit in limits.items()]
        return np.sort(np.concatenate(drawn))


def targets_of(labels: Ints) -> Ints:
    """Each class id's position among the classes; the negative labels stay as they are."""
    return np.where(labels >= 0, np.searchsorted(classes_in(labels), labels), labels).astype(np.int64)


def weights_of(head: Head, spec: HeadSpec, classes: Ints) -> Arrays:
    """A head as arrays, from which `LearntMethod.head` rebuilds it. classes: the id behind each target."""
    state = as_arrays({f"head.{name}": value for name, value in head.state_dict().items()})
    return state | {"spec": np.array(spec, np.int64), "classes": classes.astype(np.int64)}


def as_arrays(tensors: Memory) -> Arrays:
    return {name: value.numpy(force=True).copy() for name, value in tensors.items()}


def as_tensors(arrays: Arrays) -> Memory:
    return {name: torch.tensor(value) for name, value in arrays.items()}


def top_log_odds(logits: Tensor) -> Tensor:
    """The log-odds of the likeliest class: ordered like its probability, without rounding to one.

    ICOR and PMAL both measure themselves against rejection by this.
    logits: (images, classes); returns (images,). A lone class has no rival, and keeps its logit.
    """
    ranked = logits.sort(dim=1, descending=True).values
    return ranked[:, 0] - ranked[:, 1:].logsumexp(dim=1) if logits.shape[1] > 1 else ranked[:, 0]
