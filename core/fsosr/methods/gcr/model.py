"""What GCR's two settings share: the switches, an episode's loss, and the choice of representations."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from fsosr.errors import UserError
from fsosr.learning.examples import Examples
from fsosr.learning.layers import Temperature, class_means
from fsosr.learning.losses import accuracy, cross_entropy
from fsosr.learning.stage import Losses, Stage
from fsosr.methods.gcr.registration import Registration, select_representations
from fsosr.methods.gcr.synthesis import FilledEpisode, convex_mix
from fsosr.methods.learnt import Head, Memory


@dataclass
class Switches:
    """hallucination, mixing: the two steps of synthesis. registration: without it, a class is its mean.

    ways, shots, queries: the training episodes. A class with fewer than shots + queries images is novel.
    """

    hallucination: bool = True
    mixing: bool = True
    registration: bool = True
    ways: int = 20
    shots: int = 5
    queries: int = 5

    def __post_init__(self) -> None:
        if min(self.ways - 1, self.shots, self.queries) < 1:
            raise UserError("GCR's episodes need at least two ways, one shot and one query.")


class GcrModel(Head):
    def __init__(self, switches: Switches, registration: Registration, temperature: float) -> None:
        super().__init__()
        self.switches = switches
        self.registration = registration
        self.temperature = Temperature(temperature)

    @abstractmethod
    def stages(self, examples: Examples) -> Iterator[Stage]:
        """Start the global representations from the class means, and train them in episodes."""

    @abstractmethod
    def global_representations(self, means: Tensor, trained_as: Tensor) -> Tensor:
        """G, given the means of the classes at hand."""

    def project(self, vectors: Tensor) -> Tensor:
        """Put means and mixes back where features lie."""
        return vectors

    def summarise(self, embedded: Tensor, targets: Tensor, trained_as: Tensor) -> Memory:
        means = self.project(class_means(embedded, targets))
        if not self.switches.registration:
            return {"representations": means}
        known = self.global_representations(means, trained_as)
        selected = self.project(select_representations(self.registration(means, known), known))
        return {"representations": torch.where(trained_as[:, None] >= 0, selected, means)}

    def evidence(self, memory: Memory, embedded: Tensor) -> tuple[Tensor, Tensor]:
        """Choice: the paper is closed-set, so novelty is the distance to the nearest representation."""
        distances = torch.cdist(embedded, memory["representations"])
        return self.temperature(-distances), distances.amin(dim=1)

    def episode_losses(
        self, episode: FilledEpisode, samples: Tensor, known: Tensor, hallucinate: Callable[[Tensor], Tensor]
    ) -> Losses:
        """L_reg + L_fsl. samples: (ways, shots + queries, dim), of `episode.rows`; known: G."""
        switches, device = self.switches, samples.device
        repeated = torch.as_tensor(episode.repeated, device=device)
        if switches.hallucination:
            samples = samples.index_put((repeated,), hallucinate(samples[repeated]))
        support, queries = samples[:, : switches.shots], samples[:, switches.shots :].flatten(0, 1)
        episodic = support.mean(dim=1)
        if switches.mixing:
            episodic = torch.where(repeated.any(dim=1, keepdim=True), convex_mix(support), episodic)
        episodic = self.project(episodic)
        ways = torch.arange(len(episodic), device=device).repeat_interleave(switches.queries)

        selected, registration = episodic, samples.new_zeros(())
        if switches.registration:
            classes = torch.as_tensor(episode.classes, device=device)
            scores = self.registration(torch.cat([episodic, queries]), known)
            of_episodic, of_queries = scores.split([len(episodic), len(queries)])
            registration = cross_entropy(of_episodic, classes) + cross_entropy(of_queries, classes[ways])
            selected = self.project(select_representations(of_episodic, known))
        logits = self.temperature(-torch.cdist(queries, selected))
        total = registration + cross_entropy(logits, ways)
        return {"loss": total, "registration": registration, "accuracy": accuracy(logits, ways)}
