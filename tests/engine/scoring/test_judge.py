"""How the blank filter's answer and the classes' are put together."""

import numpy as np
import pytest

from fsosr.scoring.judge import Judge
from fsosr.scoring.labelling import Rule, decide


class Answering:
    """A filter that gives every image one probability of a subject, and passes none."""

    def __init__(self, subject):
        self.subject = subject

    def judge(self, directions, peaks, events):
        return np.array([self.subject]), np.ones(1), np.zeros(1)


@pytest.mark.parametrize(
    ("subject", "novel", "is_flagged"),
    [(0.3, 0.05, False), (0.3, 0.9, True), (0.1, 0, True), (0.95, 0.9, True)],
)
def test_an_image_that_does_not_pass_is_named_only_if_a_class_is_fairly_likely(subject, novel, is_flagged):
    def calibrate(calibration, evidence, sizes):
        return np.array([[0, 1 - novel]]), np.array([novel])

    judge = Judge({}, Answering(subject), np.array([True, False]), False, calibrate)
    scores = judge(np.zeros((1, 2)), np.zeros(1), None, None, np.zeros(1, bool), None, np.full(1, np.nan))
    columns = (scores[name] for name in ("best", "named", "unknown", "missed", "false_alarms"))
    assert decide(Rule(0.5, 0.05), 0, *columns)[1].tolist() == [is_flagged]


def test_a_frame_that_is_likelier_empty_is_not_named_as_one_of_many_unlikely_classes():
    def calibrate(calibration, evidence, sizes):
        return np.array([[0, 0.25, 0.25, 0.25, 0.25]]), np.zeros(1)

    judge = Judge({}, Answering(0.4), np.arange(5) == 0, False, calibrate)
    scores = judge(np.zeros((1, 5)), np.zeros(1), None, None, np.zeros(1, bool), None, np.full(1, np.nan))
    columns = (scores[name] for name in ("best", "named", "unknown", "missed", "false_alarms"))
    assert decide(Rule(0.5, 0.05), 0, *columns)[1].all()
