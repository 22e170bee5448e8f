"""What PMAL's two settings share: the switches, and scoring against sets of prototypes."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fsosr.errors import UserError
from fsosr.learning.examples import Examples
from fsosr.learning.stage import Stage
from fsosr.methods.learnt import Head, Memory, top_log_odds
from fsosr.methods.pmal.distance import nearest_prototype_distance, point_to_set_distance
from fsosr.methods.pmal.mining import Candidates, mine_prototypes

Rejection = Literal["distance", "probability"]


@dataclass
class Switches:
    """Choice: our copy of the paper lacks the values of T, ε, δ and λ.

    prototypes: T, per class. epsilon: ε, as published only. margin: δ. margin_weight: λ.
    robust, diverse: the two steps of mining. point_to_set: attend to a whole set, not to its nearest member.
    """

    rejection: Rejection = "distance"
    prototypes: int = 10
    epsilon: float = 0.7
    margin: float = 0.5
    margin_weight: float = 1.0
    robust: bool = True
    diverse: bool = True
    point_to_set: bool = True

    def __post_init__(self) -> None:
        if self.rejection not in get_args(Rejection):
            raise UserError(f"PMAL cannot reject by {self.rejection!r}; choose distance or probability.")
        if self.prototypes < 1 or not 0 < self.epsilon <= 1:
            raise UserError("PMAL needs at least one prototype, and an epsilon above 0 and at most 1.")


class PmalModel(Head):
    def __init__(self, switches: Switches) -> None:
        super().__init__()
        self.switches = switches

    @abstractmethod
    def stages(self, examples: Examples) -> Iterator[Stage]:
        """Train two classifiers, mine the prototypes, and optimise the embedding."""

    def mine(self, first: Tensor, second: Tensor, targets: Tensor, candidates: Candidates) -> list[Tensor]:
        # An embedding agrees with itself everywhere, which makes all images equally robust.
        second = second if self.switches.robust else first
        return mine_prototypes(
            first, second, targets, self.switches.prototypes, candidates, self.switches.diverse
        )

    def distances(self, points: Tensor, sets: Tensor, usable: Tensor, temperature: Tensor | float) -> Tensor:
        if self.switches.point_to_set:
            return point_to_set_distance(points, sets, usable, temperature)
        return nearest_prototype_distance(points, sets, usable)

    def novelty(self, logits: Tensor, distances: Tensor) -> Tensor:
        """Section 5.2's two rules."""
        return distances.amin(dim=1) if self.switches.rejection == "distance" else -top_log_odds(logits)


def stack_sets(sets: list[Tensor]) -> Memory:
    """Sets of unequal sizes as one padded array, "sets", and the mask of its real entries, "usable"."""
    real = [torch.ones(len(members), dtype=torch.bool, device=members.device) for members in sets]
    return {"sets": pad_sequence(sets, batch_first=True), "usable": pad_sequence(real, batch_first=True)}
