"""A graph's rounds as matrices to colour, and the true matrix beside them."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Floats
from fsosr.results import Status
from fsosr.session.explaining.values import Graph
from fsosr.session.snapshot import Snapshot

_FLOOR = 1e-12
_DECADES = 4
"""The most that the colours span, or one far-off class would leave all the others red."""


class GraphMatrix(NamedTuple):
    """`values` are the real ones, NaN where not known. `shades` run from 0 to 1, between the two `ends`."""

    title: str
    meaning: str
    values: Floats
    shades: Floats
    ends: tuple[str, str]


def matrices_of(graph: Graph, snapshot: Snapshot) -> list[GraphMatrix]:
    """Each round's mask and edges, and last the truth."""
    # Attention spans many powers of ten, and a node's edge to itself would outshine all the others.
    logs = np.log10(np.maximum(graph.edges, _FLOOR))
    low, high = np.quantile(logs[:, ~np.eye(len(graph.ids), dtype=bool)], [0.05, 0.99])
    low = max(low, high - _DECADES)
    shades = ((logs - low) / max(high - low, _FLOOR)).clip(0, 1)
    ends = f"weak ({10**low:.1g})", f"strong ({10**high:.1g})"
    matrices = []
    for index, (mask, edges) in enumerate(zip(graph.masks, graph.edges, strict=True)):
        attention = "How much each row's image attends to each column's, on a log scale."
        matrices += [
            GraphMatrix(
                f"Mask {index + 1}",
                "How far each link is left open in this round.",
                mask,
                mask,
                ("closed (0)", "open (1)"),
            ),
            GraphMatrix(f"Edges {index + 1}", attention, edges, shades[index], ends),
        ]
    truth = _truth(graph, snapshot)
    meaning = "Whether you gave both images the same class. Hatched where you have not said."
    return [*matrices, GraphMatrix("True", meaning, truth, truth, ("different", "same"))]


def _truth(graph: Graph, snapshot: Snapshot) -> Floats:
    rows = np.searchsorted(snapshot.ids, graph.ids)
    confirmed = snapshot.has(Status.CONFIRMED)[rows]
    answered = confirmed | snapshot.has(Status.REJECTED)[rows]
    # Two rejected images may or may not be of one kind.
    known = np.outer(confirmed, answered) | np.outer(answered, confirmed)
    return np.where(known, snapshot.label[rows, None] == snapshot.label[rows], np.nan)
