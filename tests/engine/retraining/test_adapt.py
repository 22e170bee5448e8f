from functools import cache

import numpy as np
import pytest

from fsosr.errors import Cancelled, UserError
from fsosr.evaluation.metrics import auroc
from fsosr.methods.icor import Icor
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.progress import silent
from fsosr.retraining.adapt import HeadTrainer, adapt
from tests.engine.clouds import DIM, clouds, evidence_after_fit, first_labelled

TRUTH = np.repeat(np.arange(4), 40)
LABELS = first_labelled(TRUTH, [0, 1], 6)
DECLARED = np.arange(len(TRUTH)) >= 80
NONE = np.zeros(len(TRUTH), bool)


def look_alikes(gap):
    """Classes 2 and 3 resemble classes 0 and 1."""
    centres = np.random.default_rng(1).normal(size=(4, DIM))
    centres[2:] = centres[:2] + gap * centres[2:]
    return clouds(TRUTH, spread=0.7, centres=centres)


@cache
def with_declared_negatives():
    reports = []
    return adapt(look_alikes(0.4), LABELS, DECLARED, "prototype", reports.append), reports


def test_declared_negatives_beat_a_method_that_has_not_seen_them():
    adaptation, _ = with_declared_negatives()
    assert DECLARED[adaptation.mined].mean() > 0.9
    assert adaptation.after > adaptation.before + 0.1


def test_a_refit_on_the_mined_rows_gives_the_same_model():
    adaptation, _ = with_declared_negatives()
    labels = LABELS.copy()
    labels[adaptation.mined] = REJECTED
    np.testing.assert_equal(Icor().fit(look_alikes(0.4), labels), adaptation.weights)


def test_progress_shows_the_loss_and_each_round_s_validation():
    _, reports = with_declared_negatives()
    recalls = [report.metrics["unknown_recall"] for report in reports if "unknown_recall" in report.metrics]
    assert recalls[-1] > recalls[0]
    assert {name for report in reports for name in report.metrics} == {"loss", "accuracy", "unknown_recall"}


def test_the_graph_supplies_the_folder_s_strangers_as_negatives():
    features = look_alikes(0.6)
    _, mined = HeadTrainer(features, NONE, silent).run(LABELS, NONE, silent)
    assert (TRUTH[mined] >= 2).mean() > 0.9
    rest = (LABELS == UNLABELLED) & ~mined
    before, after = (
        auroc(evidence_after_fit(Icor(), features, labels).novelty[rest], TRUTH[rest] >= 2)
        for labels in (LABELS, np.where(mined, REJECTED, LABELS))
    )
    assert after > before


def test_a_folder_of_known_classes_is_not_mined():
    features, labels = look_alikes(0.4)[:80], LABELS[:80]
    _, mined = HeadTrainer(features, NONE[:80], silent).run(labels, NONE[:80], silent)
    assert mined.sum() <= 2


def test_a_retraining_that_found_no_negative_claims_no_gain():
    adaptation = adapt(look_alikes(0.6), first_labelled(TRUTH, range(4), 12), NONE, "icor")
    assert not len(adaptation.mined)
    assert adaptation.after == adaptation.before


def test_a_second_retraining_is_compared_with_the_first():
    first, _ = with_declared_negatives()
    kept = np.isin(np.arange(len(TRUTH)), first.mined)
    second = adapt(look_alikes(0.4), LABELS, DECLARED, "icor", kept=kept)
    assert second.before == pytest.approx(second.after, abs=0.08)


def test_a_checkpoint_is_tested_with_its_own_weights():
    features, labels = look_alikes(2), first_labelled(TRUTH, range(4), 6)
    weights = Icor("sigmoid").fit(features, labels)
    # Every image goes to the first class in view.
    weights["head.heads.bias"][:] = [300, 200, 100, 0]
    adaptation = adapt(features, labels, NONE, "icor", settings={"heads": "sigmoid"}, weights=weights)
    assert adaptation.before < adaptation.after - 0.2


def test_too_few_labels_are_refused():
    with pytest.raises(UserError, match="too few labels"):
        adapt(look_alikes(1), first_labelled(TRUTH, [0, 1], 1), NONE, "auto")


def test_it_can_be_cancelled():
    def cancel(progress):
        if progress.stage == "Testing on held-out labels":
            raise Cancelled

    with pytest.raises(Cancelled):
        adapt(look_alikes(2), LABELS, NONE, "auto", cancel)
