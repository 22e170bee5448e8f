"""Which answers to hide together, so that each is judged by a recogniser that never saw its scene."""

import numpy as np

from fsosr.arrays import Ints

FOLDS = 5
NEVER_HIDDEN = -1


def scene_folds(labels: Ints, scenes: Ints, count: int = FOLDS) -> Ints:
    """Each answer's fold. A scene is in one fold, whatever its labels, and each label is spread over them.

    A scene is NEVER_HIDDEN if hiding it along with its fold would leave a class without examples.
    """
    if not len(labels):
        return np.empty(0, int)
    _, first, scene_of = np.unique(scenes, return_index=True, return_inverse=True)
    names, label_of = np.unique(labels, return_inverse=True)
    pairs = np.unique(np.column_stack([scene_of, label_of]), axis=0)
    labels_in = np.split(pairs[:, 1], np.flatnonzero(np.diff(pairs[:, 0])) + 1)
    spread = np.bincount(pairs[:, 1])
    room = np.where(names >= 0, spread - 1, spread)
    dealt, fold = np.zeros((count, len(names)), int), np.full(len(first), NEVER_HIDDEN)
    # Scenes with a rare label choose first, while each fold is still open to them.
    for scene in sorted(range(len(first)), key=lambda scene: (spread[labels_in[scene]].min(), first[scene])):
        own = labels_in[scene]
        if len(open_ := np.flatnonzero((dealt[:, own] < room[own]).all(axis=1))):
            crowding = (dealt[open_][:, own] / spread[own]).sum(axis=1)
            fold[scene] = open_[np.lexsort((dealt[open_].sum(axis=1), crowding))[0]]
            dealt[fold[scene], own] += 1
    return fold[scene_of]
