"""The `auto` method."""

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, unit
from fsosr.features import Features
from fsosr.methods.auto.geometry import fit_geometry, place
from fsosr.methods.method import UNLABELLED, Evidence, Method, classes_in
from fsosr.methods.prototype import class_prototypes
from fsosr.progress import OnProgress, silent


class Auto(Method):
    fit_sample = 12_000

    def fit(self, features: Features, labels: Ints, on_progress: OnProgress = silent) -> Arrays:
        return fit_geometry(features)

    def embed(self, weights: Arrays, features: Features) -> Floats:
        return unit(place(weights, features))

    def memorise(self, weights: Arrays, embedded: Floats, labels: Ints) -> Arrays:
        taught = embedded[labels != UNLABELLED]
        targets = (labels[labels != UNLABELLED, None] == classes_in(labels)).astype(np.float32)
        gram = taught.T @ taught + 0.5 * np.eye(taught.shape[1], dtype=np.float32)
        return {"heads": np.linalg.solve(gram, taught.T @ targets) + class_prototypes(embedded, labels).T}

    def evidence(self, weights: Arrays, memory: Arrays, embedded: Floats) -> Evidence:
        logits = embedded @ memory["heads"]
        return Evidence(logits, -logits.max(axis=1))

    def directions(self, embedded: Floats) -> Floats:
        return unit(embedded[:, embedded.shape[1] // 2 :])
