"""Classes as normal clouds at chosen centres, and a way to train on them as published without pictures."""

import numpy as np
import torch
from torch import nn

from fsosr.features import Features
from fsosr.features.encoders.tensors import FeatureTensors
from fsosr.learning.examples import Examples
from fsosr.learning.loop import seeded, train
from fsosr.methods.learnt import HeadSpec
from fsosr.methods.method import REJECTED, UNLABELLED

DIM = 40


def clouds(truth, spread=0.5, centres=None):
    random = np.random.default_rng(0)
    centres = random.normal(size=(truth.max() + 1, DIM)) if centres is None else centres
    vectors = centres[truth] + spread * random.normal(size=(len(truth), DIM))
    return Features(np.tile(vectors[:, None, None], (1, 1, 2, 1)).astype(np.float16))


def first_labelled(truth, classes, shots):
    labels = np.full(len(truth), UNLABELLED)
    for class_id in classes:
        labels[np.flatnonzero(truth == class_id)[:shots]] = class_id
    return labels


def evidence_after_fit(method, features, labels):
    weights = method.fit(features, labels)
    embedded = method.embed(weights, features)
    return method.evidence(weights, method.fit_head(weights, embedded, labels), embedded)


class LinearExamples(Examples):
    """Feature vectors in place of pictures, behind a one-layer encoder."""

    def __init__(self, features, targets):
        encoder = nn.Sequential(nn.Linear(DIM, DIM), nn.ReLU())
        super().__init__(targets, np.flatnonzero(targets == REJECTED), encoder, torch.device("cpu"))
        self._features = features

    def features(self, rows, rng=None):
        return FeatureTensors(self.encoder(FeatureTensors.of(self._features[rows]).tokens))

    def twin(self):
        return LinearExamples(self._features, self.targets)


def train_published(method, features, targets, images):
    """The head, every row embedded, and the stages' names."""
    with seeded(1):
        examples = LinearExamples(features, targets)
        head = method.build(HeadSpec(1, DIM, len(examples.members), published=True)).eval()
    reports = []
    train((stage.within(images) for stage in method.published_stages(head, examples)), 0, reports.append)
    embedded = examples.embedded(head.embed, np.arange(len(targets)))
    return head.requires_grad_(False), embedded, list(dict.fromkeys(report.stage for report in reports))


def published_evidence(head, embedded, targets):
    trained_as = torch.arange(targets.max() + 1)
    memory = head.summarise(embedded[targets >= 0], torch.tensor(targets[targets >= 0]), trained_as)
    return (part.numpy() for part in head.evidence(memory, embedded))
