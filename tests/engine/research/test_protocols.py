import numpy as np
import pytest

from fsosr.errors import UserError
from fsosr.features import Features
from fsosr.learning.episodes import EpisodeShape
from fsosr.methods.prototype import Prototype
from fsosr.research.evaluation.episodes import draw_episodes, draw_generalised, split_task
from fsosr.research.evaluation.folder import Task
from fsosr.research.evaluation.measures import measure, openness, unknown_f1

TRUTH = np.repeat(range(11), [30] * 10 + [1])


def test_episodes_have_the_papers_shape_and_follow_their_seed():
    tasks, again, other = (draw_episodes(TRUTH, EpisodeShape(5, 1, 15, 5), 20, seed) for seed in (0, 0, 1))
    for task in tasks:
        assert ((~task.in_folder).sum(), task.is_unknown.sum(), len(set(task.rows))) == (5, 75, 155)
        assert (task.truth == TRUTH[task.rows]).all()
    np.testing.assert_array_equal(tasks, again)
    assert not np.array_equal(tasks, other)


def test_too_few_classes_are_refused():
    with pytest.raises(UserError, match="Only 10 classes"):
        draw_episodes(TRUTH, EpisodeShape(11, 1, 15), 1, 0)


def test_the_generalised_setting_has_a_fifth_of_novel_classes():
    task = draw_generalised(TRUTH, shots=2, queries=10, seed=0)
    assert sorted(np.bincount(task.labels[~task.in_folder])) == [2] * 2 + [20] * 8
    assert np.bincount(task.truth[task.in_folder]).tolist() == [10] * 10


def test_a_split_tests_the_known_classes_and_some_others():
    task = split_task(np.array([0, 1, 0, 1, 2, 2, 3, 3]), examples=2, unknown_ways=1, seed=0)
    assert task.labels.tolist() == [0, 1, -1, -1, -1, -1]
    assert task.truth.tolist() in ([0, 1, 0, 1, 2, 2], [0, 1, 0, 1, 3, 3])


def test_openness_and_f1_on_small_cases():
    assert (openness(10, 0), openness(10, 60)) == (0, 0.5)
    # Precision is 2/3 and recall 2/4.
    flagged, is_unknown = np.array([[1, 1, 0, 0, 1, 0], [1, 1, 1, 1, 0, 0]], bool)
    assert unknown_f1(flagged, is_unknown) == pytest.approx(4 / 7)


def test_base_and_novel_classes_are_scored_apart():
    angles = np.radians([0, 4, 90, 2, 2, 88, 3, 200])
    truth = np.array([0, 0, 1, 0, 0, 1, 1, 2])
    vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    task = Task(np.arange(8), np.where(np.arange(8) < 3, truth, -1), truth)
    features = Features(vectors[:, None, None].repeat(2, axis=2))
    full, quick = (measure(Prototype(), None, features, task, 1, threshold) for threshold in (True, False))
    expected = {"accuracy": 0.75, "base_accuracy": 1, "novel_accuracy": 0.5, "auroc": 1}
    assert {name: full[name] for name in expected} == {name: quick[name] for name in expected} == expected
    assert full["unknown_recall"] == 1
    assert {"open_accuracy", "unknown_recall", "known_flagged", "f1"} <= full.keys() - quick.keys()
