import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsosr.evaluation.metrics import calibration_error
from fsosr.methods.boundary import Samples, chance_unknown, find_boundary
from fsosr.methods.calibration import calibrate, calibrated
from fsosr.methods.method import UNLABELLED, Evidence, Expectation, Trial
from fsosr.methods.threshold import automatic_threshold

NONE = np.empty(0)
samples = st.lists(st.floats(-100, 100), max_size=6).map(np.array)


def mixture(share, scale=1, shift=0, gap=4):
    """Samples of two normal distributions, and which of the folder's are unknown."""
    random = np.random.default_rng(0)
    strange = random.random(1000) < share
    folder, held_out, forgotten = (
        random.normal(gap * strange),
        random.normal(size=50),
        random.normal(gap, size=50),
    )
    folder, held_out, forgotten = (scale * values + shift for values in [folder, held_out, forgotten])
    return Samples(folder, held_out - scale, held_out, np.ones(50), forgotten, NONE), strange


def boundary(*arguments, **options):
    return find_boundary(mixture(*arguments, **options)[0])


def flagged(samples, expected=None):
    curve = find_boundary(samples, expected)
    return chance_unknown(samples.folder, *curve) > automatic_threshold(samples, curve)


@pytest.mark.parametrize("share", [0.03, 0.1, 0.5, 0.8])
def test_the_unknown_scores_add_up_to_the_unknown_share(share):
    samples, _ = mixture(share)
    assert chance_unknown(samples.folder, *find_boundary(samples)).mean() == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize("share", [0.03, 0.1, 0.5])
def test_strangers_that_overlap_are_flagged_even_where_they_are_rare(share):
    samples, strange = mixture(share, gap=2.2)
    assert flagged(samples)[strange].mean() > 0.65
    assert flagged(samples)[~strange].mean() < 0.15


@pytest.mark.parametrize("share", [0, 0.25])
def test_known_images_are_spared_where_other_classes_lie_far_away(share):
    samples, strange = mixture(share, gap=12)
    assert (flagged(samples) == strange).mean() > 0.99


def test_the_gap_before_far_strangers_is_not_left_to_the_known():
    samples, _ = mixture(0.3, gap=40)
    assert chance_unknown(np.array([12.0]), *find_boundary(samples)) > 0.9


def test_odd_images_that_prove_known_end_the_flagging():
    before, _ = mixture(0, gap=2.2)
    rest, answers = np.split(np.sort(before.folder), [-30])
    after = before._replace(
        folder=rest, held_out=np.append(before.held_out, answers), held_weights=np.ones(80)
    )
    rare = Expectation(share_odds=-6, slope=2)
    assert flagged(after, rare).mean() < 0.03 < flagged(before, rare).mean() < 0.1


def test_the_boundary_follows_a_change_of_units():
    plain, moved = boundary(0.3), boundary(0.3, scale=0.01, shift=-7)
    assert moved.centre == pytest.approx(0.01 * plain.centre - 7, abs=1e-4)
    assert moved.slope == pytest.approx(100 * plain.slope, rel=0.01)


@settings(max_examples=60)
@given(samples, samples.filter(len), samples, samples, samples)
def test_any_samples_give_a_rising_boundary(folder, examples, held_out, forgotten, rejected):
    centre, slope = find_boundary(
        Samples(folder, examples, held_out, np.ones(len(held_out)), forgotten, rejected)
    )
    assert np.isfinite(centre)
    assert 0 < slope < np.inf


@pytest.mark.parametrize("scale", [0.01, 30])
def test_confidence_is_near_the_chance_of_being_right_on_any_scale(scale):
    random = np.random.default_rng(0)
    truth = random.integers(4, size=4000)
    known = truth < 3
    logits = scale * (random.normal(size=(4000, 3)) + 1.5 * np.eye(4, 3)[truth])
    seen = Evidence(logits, random.normal(size=4000) + 3 * ~known)
    rows = np.flatnonzero(known)[:300]
    labels = np.where(np.isin(np.arange(4000), rows), truth, UNLABELLED)
    trial = Trial(seen, rows, Evidence(logits[rows], seen.strangeness[rows]), NONE, NONE)
    chances, unknown = calibrated(calibrate(trial, labels, np.arange(4000)), seen)
    np.testing.assert_allclose(chances.sum(axis=1) + unknown, 1)
    assert calibration_error(chances.max(axis=1), chances.argmax(axis=1) == truth) < 0.1


def test_extreme_strangeness_keeps_its_order():
    strangeness = np.array([-1000, -999, 0, 999, 1000], np.float32)
    scales = {"boundary": np.array([0.0, 1.0]), "temperature": np.ones(1)}
    chances, unknown = calibrated(scales, Evidence(np.tile([0.0, 1.0], (5, 1)), strangeness))
    assert (np.diff(unknown) > 0).all()
    assert (chances.argmax(axis=1) == 1).all()
