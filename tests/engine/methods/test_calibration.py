import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsosr.evaluation.metrics import calibration_error
from fsosr.methods.calibration import (
    KNOWN_FLAGGED,
    automatic_threshold,
    calibrate,
    calibrated,
    unknown_scores,
)
from fsosr.methods.method import UNLABELLED, Evidence, OutOfFold

NONE = np.empty(0)
samples = st.lists(st.floats(-100, 100), max_size=6).map(np.array)


def calibration_of(folder, examples, out_of_fold, left_out, rejected=NONE):
    """For one class, from novelty scores alone."""

    def evidence(novelty):
        return Evidence(np.zeros((len(novelty), 1)), novelty)

    labels = np.repeat([0, UNLABELLED], [len(examples), len(folder)])
    tested = np.arange(min(len(examples), len(out_of_fold)))
    scores = OutOfFold(
        evidence(np.append(examples, folder)), tested, evidence(out_of_fold[tested]), left_out, rejected
    )
    return calibrate(scores, labels, np.arange(len(labels)))


def mixture(share, gap=4, scale=1, shift=0):
    """The calibration for two normal distributions, the folder's unknown scores, and which are novel."""
    random = np.random.default_rng(0)
    novel = random.random(1000) < share
    folder, known, left_out = (
        scale * values + shift
        for values in [random.normal(gap * novel), random.normal(size=50), random.normal(gap, size=50)]
    )
    calibration = calibration_of(folder, known - scale, known, left_out)
    return calibration, unknown_scores(calibration, folder), novel


@pytest.mark.parametrize("share", [0.03, 0.1, 0.5, 0.8])
def test_the_unknown_scores_add_up_to_the_novel_share(share):
    assert mixture(share)[1].mean() == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize("share", [0.03, 0.1, 0.5])
def test_novel_images_that_overlap_are_flagged_even_where_they_are_rare(share):
    calibration, unknown, novel = mixture(share, gap=2.2)
    flagged = unknown > calibration["threshold"]
    assert flagged[novel].mean() > 0.65
    assert flagged[~novel].mean() < 0.15


@pytest.mark.parametrize("share", [0, 0.25])
def test_known_images_are_spared_where_other_classes_lie_far_away(share):
    calibration, unknown, novel = mixture(share, gap=12)
    assert ((unknown > calibration["threshold"]) == novel).mean() > 0.99


@pytest.mark.parametrize("shape", [(0.5, 5), (1, 3), (0.5, 0.5)])
def test_true_probabilities_flag_the_promised_share_of_known_images(shape):
    random = np.random.default_rng(0)
    unknown = random.beta(*shape, 20_000)
    known = random.random(len(unknown)) > unknown
    assert (unknown > automatic_threshold(unknown))[known].mean() == pytest.approx(KNOWN_FLAGGED, abs=0.01)


def test_the_scores_do_not_depend_on_a_methods_units():
    np.testing.assert_allclose(mixture(0.3, scale=0.01, shift=-7)[1], mixture(0.3)[1], atol=1e-3)


@settings(max_examples=60, deadline=None)
@given(samples, samples.filter(len), samples, samples, samples)
def test_any_samples_give_a_rising_curve(folder, examples, out_of_fold, left_out, rejected):
    centre, slope = calibration_of(folder, examples, out_of_fold, left_out, rejected)["boundary"]
    assert np.isfinite(centre)
    assert 0 < slope < np.inf


@pytest.mark.parametrize("scale", [0.01, 30])
def test_confidence_is_near_the_probability_of_being_right_on_any_scale(scale):
    random = np.random.default_rng(0)
    truth = random.integers(4, size=4000)
    known = truth < 3
    logits = scale * (random.normal(size=(4000, 3)) + 1.5 * np.eye(4, 3)[truth])
    seen = Evidence(logits, random.normal(size=4000) + 3 * ~known)
    rows = np.flatnonzero(known)[:300]
    labels = np.where(np.isin(np.arange(4000), rows), truth, UNLABELLED)
    scores = OutOfFold(seen, rows, Evidence(logits[rows], seen.novelty[rows]), NONE, NONE)
    probabilities, unknown = calibrated(calibrate(scores, labels, np.arange(4000)), seen)
    np.testing.assert_allclose(probabilities.sum(axis=1) + unknown, 1)
    assert calibration_error(probabilities.max(axis=1), probabilities.argmax(axis=1) == truth) < 0.1


def test_extreme_novelty_keeps_its_order():
    novelty = np.array([-1000, -999, 0, 999, 1000], np.float32)
    scales = {"boundary": np.array([0.0, 1.0]), "temperature": np.ones(1)}
    probabilities, unknown = calibrated(scales, Evidence(np.tile([0.0, 1.0], (5, 1)), novelty))
    assert (np.diff(unknown) > 0).all()
    assert (probabilities.argmax(axis=1) == 1).all()
