"""What `Explanations` answers with: plain values, cheap to import and to send to another process."""

from enum import Enum
from typing import NamedTuple

from fsosr.arrays import Floats, Ints

SPACES = {
    "recogniser": "The features that the session's method labels by.",
    "raw": "The backbone's output, before anything is learnt.",
    "fused": "The mask graph's learnt blend of the backbone's depths.",
    "graph": "The fused features after the mask graph's three rounds.",
}
"""The features that a map can be drawn from."""
GRAPH_SPACES = ("fused", "graph")
MAX_QUERIES = 15
"""The most images that join the examples in one drawn graph."""
FITTING = "Fitting the mask graph"
"""The stage of progress while a picture waits for the mask graph to be fitted."""


class Explanation(NamedTuple):
    """An image's likeliest classes with their probabilities, and its nearest examples with their cosines.

    `chances` holds the probabilities, and `no_class` is the probability that it belongs to no class.
    """

    image: int
    classes: Ints
    chances: Floats
    no_class: float
    examples: Ints
    cosines: Floats


class Candidate(NamedTuple):
    """A class that an image may belong to, with its examples that are most like the image, nearest first."""

    class_id: int
    probability: float
    examples: Ints


class Ends(Enum):
    """What lies at the other ends of a group of edges."""

    EXAMPLES = "example"
    REJECTED = "rejected image"
    NEIGHBOURS = "neighbour"


class EdgeGroup(NamedTuple):
    """An image's edges to the images `ids`, strongest first. Only examples have a `class_id`.

    Each mask runs from 0, where the network cut the edge off, to 1, where it let all of it through.
    """

    ends: Ends
    class_id: int
    ids: Ints
    cosines: Floats
    masks: Floats


class Reasons(NamedTuple):
    """The edges that the graph network weighed for an image. No group is empty."""

    image: int
    groups: list[EdgeGroup]


class Heat(NamedTuple):
    """Maps from 0 to 1, each (height, width), by name: "match", and with FDOL "class" and "openness".

    They cover `box`: left, top, right and bottom, as fractions of the upright picture. "match" sets the class
    against `rival`, the likeliest other class with examples, or against the folder if there is none.
    """

    image: int
    class_id: int
    maps: dict[str, Floats]
    box: tuple[float, float, float, float]
    rival: int | None


class Portrait(NamedTuple):
    """A class's typical examples, and those that count least, with the weight of each from 0 to 1.

    `usual` is the median weight in the class. It falls as there are more classes to share with.
    """

    typical: Ints
    least: Ints
    contributions: Floats
    usual: float


class MapLayout(NamedTuple):
    """Images by ascending id and their places, (images, 2). `absent` more have yet to join."""

    space: str
    ids: Ints
    points: Floats
    absent: int


class Graph(NamedTuple):
    """One mask graph. Its first `examples` nodes are the support, and the rest are queries.

    classes: each example's class, and each query's likeliest. edges and masks: (rounds, nodes, nodes).
    """

    ids: Ints
    classes: Ints
    examples: int
    edges: Floats
    masks: Floats
