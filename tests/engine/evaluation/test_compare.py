import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsosr.errors import UserError
from fsosr.evaluation.compare import beyond_chance, compare_methods
from fsosr.evaluation.holdout import draw_splits
from fsosr.methods.method import REJECTED, UNLABELLED
from tests.engine.clouds import clouds, first_labelled


@settings(max_examples=200)
@given(st.lists(st.sampled_from([UNLABELLED, REJECTED, 0, 3, 4, 8]), max_size=14))
def test_a_split_hides_all_that_it_tests(labels):
    labels = np.array(labels, int)
    try:
        splits = draw_splits(labels)
    except UserError:
        sizes = np.unique(labels[labels >= 0], return_counts=True)[1]
        assert sizes[sizes > 1].sum() < 4 or (len(sizes) == 1 and REJECTED not in labels)
        return
    assert splits
    for split in splits:
        strangers = np.concatenate(split.novel)
        assert set(np.flatnonzero(split.labels != labels)) == {*split.known, *strangers}
        assert (split.labels[[*split.known, *strangers]] == UNLABELLED).all()
        assert (split.truth == labels[split.known]).all()
        assert np.isin(split.truth, split.labels).all()
        assert not np.isin(labels[strangers], split.labels[split.labels >= 0]).any()


def test_no_scene_is_on_both_sides_of_a_split():
    labels, scenes = np.tile([0, 1, 0, 2, 0, 3], 12), np.arange(72) // 2
    for split in draw_splits(labels, scenes):
        assert not np.isin(scenes[split.hidden], scenes[split.labels != UNLABELLED]).any()


def test_a_lead_must_be_beyond_chance():
    images = np.arange(250)
    assert not beyond_chance(np.repeat([1, -1, 0], [11, 10, 229]), images)
    clear = np.repeat([1, -1, 0], [30, 10, 210])
    assert beyond_chance(clear, images, rivals=7)
    assert not beyond_chance(-clear, images)
    assert not beyond_chance(clear, images // 10), "three bursts against one"


def test_methods_are_ranked_on_held_out_labels():
    truth = np.repeat([1, 3, 4, 8], 15)
    reports = []
    scores = compare_methods(
        clouds(truth),
        first_labelled(truth, [1, 3, 4, 8], 9),
        ["prototype", "icor"],
        reports.append,
        current="icor",
    )
    assert {score.name for score in scores} == {"prototype", "icor"}
    assert scores[0].open_accuracy >= scores[1].open_accuracy > 0.8
    assert all(score.accuracy == 1 and score.auroc > 0.99 for score in scores)
    assert not any(score.recommended for score in scores)
    assert (reports[-1].done, reports[-1].total) == (5, 6)


def test_labels_that_mean_nothing_score_no_better_than_chance():
    labels = np.repeat([0, 1, 2], 20)
    [score] = compare_methods(clouds(np.zeros(60, int), spread=3), labels, ["icor"])
    assert score.accuracy < 0.7
    assert score.open_accuracy < 0.6


@pytest.mark.parametrize(
    ("labels", "advice"), [([0, 0, 1, 2], "confirm at least"), ([0] * 5, "second class")]
)
def test_too_few_labels_are_refused_with_advice(labels, advice):
    with pytest.raises(UserError, match=advice):
        compare_methods(clouds(np.array(labels)), np.array(labels), ["prototype"])
