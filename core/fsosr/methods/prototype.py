"""Cosine to the class means, on the class token: the usual baseline."""

import numpy as np

from fsosr.array_api import Array, namespace
from fsosr.arrays import Arrays, Floats, Ints, unit
from fsosr.features import Features
from fsosr.methods.method import Evidence, Method, classes_in


def class_prototypes(vectors: Floats, labels: Ints) -> Floats:
    """The direction of each class's mean. vectors: (images, dim); returns (classes, dim)."""
    return unit(np.stack([vectors[labels == class_id].mean(axis=0) for class_id in classes_in(labels)]))


class Prototype(Method):
    exportable = True

    def embed(self, weights: Arrays, features: Features) -> Array:
        return unit(features.class_token)

    def fit_head(self, weights: Arrays, embedded: Floats, labels: Ints) -> Arrays:
        return {"prototypes": class_prototypes(embedded, labels)}

    def evidence(self, weights: Arrays, memory: Arrays, embedded: Array) -> Evidence:
        cosines = embedded @ memory["prototypes"].T
        return Evidence(cosines, -namespace(cosines).max(cosines, axis=1))

    def directions(self, embedded: Array) -> Array:
        return embedded
