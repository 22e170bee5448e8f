"""A quick check during training: few-shot episodes on images that it does not see."""

import numpy as np
import torch

from fsosr.arrays import Ints
from fsosr.evaluation.metrics import auroc
from fsosr.learning.episodes import EpisodeShape, draw_rows
from fsosr.learning.examples import Examples
from fsosr.methods.learnt import Head
from fsosr.research.evaluation.labelled_set import members_of

_MOST_CLASSES = 20
_IMAGES_PER_CLASS = 20
_HELD_OUT_SHARE = 0.1
_EPISODES = 20


def validation_rows(truth: Ints, held_out: bool) -> Ints:
    """A bounded sample, of two images or more per class. held_out: take a tenth of a class at most."""
    rng = np.random.default_rng(0)
    share = _HELD_OUT_SHARE if held_out else 1
    drawn = [
        draw_rows(rng, rows, min(_IMAGES_PER_CLASS, int(share * len(rows)))) for rows in members_of(truth)
    ]
    usable = [drawn[index] for index in rng.permutation(len(drawn)) if len(drawn[index]) > 1][:_MOST_CLASSES]
    return np.concatenate(usable) if len(usable) > 1 else np.arange(0)


@torch.no_grad()
def validate(head: Head, examples: Examples, rows: Ints, truth: Ints) -> dict[str, float]:
    """Accuracy and AUROC over the same few episodes each time. truth: the class of each of the rows."""
    embedded, members = examples.embedded(head.embed, rows), members_of(truth)
    shape = EpisodeShape(ways=min(5, max(2, len(members) // 2)), shots=5, queries=15, unknown_ways=5)
    rng = np.random.default_rng(0)
    scores = []
    for _ in range(_EPISODES):
        episode = shape.draw(rng, members)
        targets, all_new = examples.tensor(episode.support_targets), examples.tensor([-1] * shape.ways)
        memory = head.summarise(embedded[episode.support], targets, all_new)
        tested, known = episode.rows[len(targets) :], len(episode.queries)
        logits, novelty = (part.numpy(force=True) for part in head.evidence(memory, embedded[tested]))
        right = logits[:known].argmax(axis=1) == episode.query_targets
        scores.append([right.mean(), auroc(novelty, np.arange(len(tested)) >= known)])
    return dict(
        zip(["validation_accuracy", "validation_auroc"], np.mean(scores, axis=0).tolist(), strict=True)
    )
