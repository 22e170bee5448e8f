import numpy as np

from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.session.storage.training_set import TrainingSet


def test_a_training_set_for_patches_thins_only_the_common_labels():
    labels = np.random.default_rng(0).permutation(
        np.repeat([UNLABELLED, REJECTED, 4, 9], [5000, 30, 90_000, 2])
    )
    ids = np.arange(len(labels))
    thinned = TrainingSet(ids, ids + 1, labels, ids).for_patches()
    assert dict(zip(*np.unique(thinned.labels, return_counts=True), strict=True)) == {
        UNLABELLED: 5000,
        REJECTED: 30,
        4: 1333,
        9: 2,
    }
    assert (labels[thinned.ids] == thinned.labels).all()
    assert (thinned.content_ids == thinned.ids + 1).all()
