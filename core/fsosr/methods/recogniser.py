"""A method with everything that it has learnt: what answers for a session, and what a session saves."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fsosr.array_api import Array
from fsosr.arrays import Arrays, Floats, Ints
from fsosr.methods.calibration import calibrate, calibrated
from fsosr.methods.method import Evidence, Method
from fsosr.methods.sizes import learn_sizes, weighed_by_size

_BLOCK = 2048


class Verdicts(NamedTuple):
    """What a recogniser says of each image; every field is (images,).

    best: the nearest class's id. confidence: the probability that the image is of that class.
    margin: that probability less the second class's. unknown: from 0 to 1, higher is more unknown.
    """

    best: Ints
    confidence: Floats
    margin: Floats
    unknown: Floats

    @classmethod
    def of(cls, classes: Ints, probabilities: Floats, best: Ints, unknown: Floats) -> "Verdicts":
        """`best` are columns of the `probabilities`, which are used up."""
        own = np.arange(len(best)), best
        confidence, probabilities[own] = probabilities[own], 0
        return cls(classes[best], confidence, np.abs(confidence - probabilities.max(axis=1)), unknown)


def class_probabilities(calibration: Arrays, evidence: Evidence, sizes: Array | None) -> tuple[Array, Array]:
    """Each class's probability, (images, classes), and the unknown score, (images,)."""
    probabilities, unknown = calibrated(calibration, evidence)
    if sizes is not None and "size_means" in calibration:
        probabilities = weighed_by_size(probabilities, calibration, sizes)
    return probabilities, unknown


@dataclass(frozen=True)
class Recogniser:
    method: Method
    weights: Arrays
    classes: Ints
    memory: Arrays
    calibration: Arrays

    @classmethod
    def learn(
        cls, method: Method, weights: Arrays, embedded: Floats, labels: Ints, scenes: Ints | None = None
    ) -> "Recogniser":
        """Learn at least one class, from labelled rows or names. The others are a sample of the folder."""
        scenes = np.arange(len(labels)) if scenes is None else scenes
        memory, scores = method.cross_validate(weights, embedded, labels, scenes)
        return cls(method, weights, scores.classes_for(labels), memory, calibrate(scores, labels, scenes))

    def with_sizes(self, sizes: Floats, labels: Ints) -> "Recogniser":
        """Having also learnt the objects' logarithmic sizes, if those tell the classes apart."""
        return replace(self, calibration=self.calibration | learn_sizes(sizes, labels, self.classes))

    @property
    def uses_sizes(self) -> bool:
        return "size_means" in self.calibration

    @property
    def threshold(self) -> float:
        """The automatic threshold: an image with a higher unknown score is flagged as fitting no class."""
        return float(self.calibration["threshold"][0])

    @property
    def usually_flagged(self) -> float:
        """The share of the images that it learnt from that are over the automatic threshold."""
        return float(self.calibration["flagged"][0])

    def probabilities(self, embedded: Floats, sizes: Floats | None = None) -> tuple[Floats, Floats]:
        """Each class's probability, (images, classes), and the unknown score, (images,)."""
        evidence = self.method.evidence(self.weights, self.memory, embedded)
        return class_probabilities(self.calibration, evidence, sizes)

    def judge(self, embedded: Floats, sizes: Floats | None = None) -> Verdicts:
        """The verdicts on any number of embedded images, worked out in blocks to bound memory."""
        count = len(embedded)
        verdicts = Verdicts(np.empty(count, np.int64), *np.empty((3, count)))
        for start in range(0, count, _BLOCK):
            block = slice(start, start + _BLOCK)
            probabilities, unknown = self.probabilities(
                embedded[block], None if sizes is None else sizes[block]
            )
            found = Verdicts.of(self.classes, probabilities, probabilities.argmax(axis=1), unknown)
            for column, part in zip(verdicts, found, strict=True):
                column[block] = part
        return verdicts
