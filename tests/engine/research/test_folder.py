"""The folder protocol, its metrics, and effort."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.effort import effort, reviewing
from fsosr.errors import UserError
from fsosr.evaluation.metrics import auroc, best_open_accuracy, calibration_error, estimate, open_accuracy
from fsosr.methods.auto import Auto
from fsosr.methods.method import UNLABELLED
from fsosr.methods.recogniser import Verdicts
from fsosr.research.evaluation.folder import Task, draw_task, embed_task, honesty, run_task, score_verdicts
from tests.engine.blobs import blobs

TRUTH = np.repeat(np.arange(8), 45)
images = st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.booleans()), min_size=1, max_size=12)


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.8])
def test_a_task_has_its_examples_and_its_unknown_share(share):
    task = draw_task(TRUTH, 5, share, seed=0)
    assert len(set(task.rows)) == len(task.rows)
    assert list(np.unique(task.labels[task.labels >= 0], return_counts=True)[1]) == [5] * 4
    assert (task.labels == TRUTH[task.rows])[~task.in_folder].all()
    assert task.is_unknown[task.in_folder].mean() == pytest.approx(share, abs=0.01)


def test_class_sizes_fall_to_a_quarter():
    task = draw_task(TRUTH, 5, 0, seed=0)
    assert sorted(np.unique(task.truth[task.in_folder], return_counts=True)[1]) == [10, 16, 26, 40]


def test_a_set_that_is_too_small_is_refused():
    with pytest.raises(UserError, match="two classes of more than 5"):
        draw_task(np.repeat([0, 1], [9, 5]), 5, 0.5, seed=0)


def test_clear_classes_score_well_and_cost_one_round_of_answers():
    task = draw_task(TRUTH, 5, 0.5, seed=0)
    assert min(run_task(Auto(), blobs(TRUTH, noise=1), task)[:4]) > 0.97
    assistant = reviewing(Auto(), *embed_task(Auto(), blobs(TRUTH, noise=1), task))
    assert effort(task, assistant) == 10 / task.in_folder.sum()


def test_flags_and_sure_suggestions_are_counted_over_the_unlabelled_images():
    truth, labels = np.array([0, 0, 0, 0, 0, 1, 1]), np.array([0, *[UNLABELLED] * 6])
    confidence, unknown = np.array([[1, 0.98, 0.95, 0.6, 0.91, 0.93, 0.2], [0, 0, 0, 0, 0.09, 0.01, 0.8]])
    verdicts = Verdicts(np.zeros(7, int), confidence, confidence, unknown)
    scores = score_verdicts(verdicts, 0.05, Task(np.arange(7), labels, truth))
    assert (scores.unknown_recall, scores.known_flagged, scores.sure_known) == (0.5, 0.25, 0.5)
    assert (scores.sure_errors, scores.claimed_errors) == pytest.approx((1 / 6, 0.14 / 6))


def test_honesty_pools_the_tasks_before_it_divides():
    assert honesty(np.array([0.03, 0.01]), np.array([0.001, 0.019])).mean == pytest.approx(2)


def test_an_assistant_that_never_learns_costs_almost_the_whole_folder():
    task = Task(np.arange(200), np.full(200, UNLABELLED), np.ones(200, int))
    assert effort(task, lambda labels: (np.zeros(200), np.flatnonzero(labels == UNLABELLED))) == 0.95


@settings(max_examples=60)
@given(images)
def test_the_metrics_equal_their_definitions(rows):
    scores, is_unknown, right = map(np.array, zip(*rows, strict=True))
    every = [open_accuracy(scores, is_unknown, right, threshold) for threshold in range(-1, 6)]
    assert best_open_accuracy(scores, is_unknown, right) == pytest.approx(max(every))
    wins = [(a > b) + (a == b) / 2 for a in scores[is_unknown] for b in scores[~is_unknown]]
    assert auroc(scores, is_unknown) == pytest.approx(np.mean(wins) if wins else np.nan, nan_ok=True)


def test_calibration_error_does_not_let_bins_cancel():
    assert calibration_error(np.array([0.25, 0.25, 1, 1]), np.array([1, 1, 0, 1], bool)) == 0.625


def test_an_estimate_has_students_margin():
    assert estimate([1.0, 2.0, 3.0]) == pytest.approx((2, 4.3027 / 3**0.5), abs=1e-3)
