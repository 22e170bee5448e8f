"""What the blank filter promises, on made-up signals. Each figure is a mean over many draws."""

import numpy as np
import pytest

from fsosr.arrays import unit
from fsosr.review.order import with_close_calls
from fsosr.scoring.blank_filter import BlankFilter
from fsosr.scoring.events import in_whole_events, pooled
from fsosr.scoring.labelling import Rule
from fsosr.scoring.pass_line import Sample

MISSING_5, FLAGGING_10 = Rule(1, 0.05), Rule(1, 0.05, flagged_share=0.1)


class Batch:
    """Examples of both sides, then a folder. Its subjects lie `gap` deviations above the background."""

    def __init__(self, seed, gap, examples=(20, 20), subjects=300, spread=1):
        random, counts = np.random.default_rng(seed), [*examples, 600, subjects]
        self.is_subject = np.repeat([False, True, False, True], counts)
        self.in_folder = np.repeat([False, False, True, True], counts)
        self.is_labelled, count = ~self.in_folder, sum(counts)
        self.scores = random.normal(gap * self.is_subject, np.where(self.is_subject, spread, 1))
        if spread > 1:
            # A subject's picture has a background too, so it scores no lower than that.
            self.scores = np.where(
                self.is_subject, np.maximum(self.scores, random.normal(size=count)), self.scores
            )
        self.looks, self.scenes = random.normal(size=(count, 16)), np.arange(count)
        self.motion = np.full(count, np.nan)
        self.is_steady = False

    def learn(self):
        peaks, directions = np.column_stack([self.motion, np.exp(0.3 * self.scores)]), unit(self.looks)
        sides = self.is_labelled & ~self.is_subject, self.is_labelled & self.is_subject
        sample = Sample(*sides, self.in_folder, self.scenes, np.ones(len(peaks)))
        blank_filter, support = BlankFilter.learn(directions, peaks, sample, self.is_steady)
        return blank_filter.judge(directions, peaks, self.scenes), support

    def passes(self, rule):
        return rule.passes(*self.learn()[0][1:])

    def passed(self, rule):
        """The shares of the folder's subjects and of its background."""
        passes = self.passes(rule)
        return [passes[self.in_folder & side].mean() for side in (self.is_subject, ~self.is_subject)]


def mean_passed(rule, batches):
    return np.mean([batch.passed(rule) for batch in batches], axis=0)


def steady(batch):
    batch.is_steady = True
    return batch


@pytest.mark.parametrize(
    ("examples", "flagged", "is_steady"),
    [(20, 0.1, False), (100, 0.1, False), (4, 0.2, False), (20, 0.1, True), (6, 1 / 7, True)],
)
def test_good_parts_alone_flag_the_promised_share_of_other_good_parts(examples, flagged, is_steady):
    batches = (Batch(seed, 3, (examples, 0)) for seed in range(100))
    _, passed = mean_passed(FLAGGING_10, map(steady, batches) if is_steady else batches)
    assert 1 - passed == pytest.approx(flagged, abs=0.025)


@pytest.mark.parametrize("worst_first", [False, True])
def test_confirming_good_parts_does_not_move_the_line(worst_first):
    batch = Batch(0, 3, (20, 0))
    before, good = batch.passes(FLAGGING_10), np.flatnonzero(batch.in_folder & ~batch.is_subject)
    batch.is_labelled[good[np.argsort(batch.scores[good])[:: -1 if worst_first else 1][:50]]] = True
    assert (batch.passes(FLAGGING_10) == before).all()


def test_no_answer_flags_a_part_that_passed_until_the_missed_share_can_be_told():
    batch = steady(Batch(0, 2, (20, 0), subjects=15))
    batch.looks[batch.is_subject, 0] += 3
    before = batch.passes(FLAGGING_10)
    for row in np.flatnonzero(batch.in_folder)[np.argsort(-batch.scores[batch.in_folder])][:60]:
        batch.is_labelled[row] = True
        after = batch.passes(FLAGGING_10)
        assert after[before].all()
        before = after
    assert batch.learn()[1].subject_scenes > 5


def test_a_confirmed_defect_moves_the_passed_parts_that_resemble_it_up_the_list():
    batch = steady(Batch(0, 2, (20, 0), subjects=100))
    batch.looks[batch.is_subject, 0] += 6

    def places():
        subject, passed = batch.learn()[0][0], batch.passes(FLAGGING_10) & batch.in_folder
        return np.argsort(np.argsort(-subject[passed]))[batch.is_subject[passed]].mean()

    before = places()
    batch.is_labelled[np.argsort(-batch.scores * batch.is_subject)[:8]] = True
    assert places() < 0.7 * before


def test_a_flagged_part_that_is_confirmed_good_clears_those_like_it_but_a_plainly_good_one_clears_none():
    batch = steady(Batch(0, 3, (20, 0)))
    marked, plain = np.arange(20, 40), 40 + np.argsort(batch.scores[40:620])[:50]
    batch.looks[marked], batch.scores[marked] = 5 * batch.looks[20] + batch.looks[marked], 3
    before = batch.passes(FLAGGING_10)
    batch.is_labelled[plain] = True
    assert (batch.passes(FLAGGING_10) == before).all()
    batch.is_labelled[marked[0]] = True
    assert not before[marked].any()
    assert batch.passes(FLAGGING_10)[marked].all()


def test_a_glaring_defect_is_probably_a_defect_without_any_example_of_one():
    batch = Batch(0, 8, (20, 0), subjects=10)
    assert batch.learn()[0][0][batch.is_subject].min() > 0.8


@pytest.mark.parametrize(("gap", "least_passed"), [(1, 0.1), (3, 0.65), (8, 0.97)])
def test_at_most_5_percent_are_missed_however_hard_the_job(gap, least_passed):
    missed, passed = mean_passed(MISSING_5, (Batch(seed, gap) for seed in range(20)))
    assert missed <= 0.05
    assert passed >= least_passed


def test_at_most_5_percent_are_missed_when_only_the_most_glaring_subjects_are_confirmed():
    batches = [Batch(seed, 2.5, (20, 0)) for seed in range(20)]
    for batch in batches:
        batch.is_labelled[np.argsort(batch.scores * batch.is_subject)[-20:]] = True
    assert mean_passed(MISSING_5, batches)[0] <= 0.05


def test_five_subjects_that_vary_widely_let_at_most_6_percent_be_missed_and_half_of_the_background_pass():
    missed, passed = mean_passed(MISSING_5, (Batch(seed, 4, (20, 5), spread=3) for seed in range(20)))
    assert missed <= 0.06
    assert passed >= 0.5


def test_examples_that_are_untypically_alike_let_at_most_twice_the_chosen_share_be_missed():
    batches = [Batch(seed, 4, (20, 5), spread=3) for seed in range(20)]
    for batch in batches:
        batch.looks[batch.is_labelled & batch.is_subject, 0] += 30
    assert mean_passed(MISSING_5, batches)[0] <= 2 * MISSING_5.missed_share


@pytest.mark.parametrize(
    ("examples", "answers", "tells"), [(0, 0, False), (4, 10, False), (5, 0, True), (0, 20, True)]
)
def test_the_missed_share_is_told_from_5_examples_or_20_answers(examples, answers, tells):
    batch = Batch(0, 3, (20, examples))
    batch.is_labelled[len(batch.scores) - answers :] = True
    assert batch.learn()[1] == (20, examples + answers, tells)


def test_a_larger_share_passes_more():
    batch = Batch(0, 1.5)
    assert batch.passed(Rule(1, 0.2))[1] > batch.passed(MISSING_5)[1] + 0.15


def test_a_subject_that_keeps_still_does_not_pass_if_it_is_unlike_the_background():
    batch = Batch(0, 8)
    is_still = batch.is_subject & batch.in_folder & (batch.scenes % 10 == 0)
    noise = np.random.default_rng(1).normal(0, 0.3, len(is_still))
    batch.motion = np.where(batch.is_subject & ~is_still, 0.2, 0.02) * np.exp(noise)
    assert batch.passes(MISSING_5)[is_still].mean() <= 0.05


def test_an_event_follows_its_clearest_frame_and_leaves_others_alone():
    scores = np.array([[1.0, 0], [0, 1], [0, 1], [0, 1]])
    assert pooled(scores, np.array([7, 3, 7, 7]), np.array([9.0, 1, 1, 1])).argmax(axis=1).tolist() == [
        0,
        1,
        0,
        0,
    ]


def test_no_block_splits_an_event():
    events = np.random.default_rng(0).integers(0, 30, 200)
    blocks = list(in_whole_events(np.arange(200), events, 16))
    assert sorted(np.concatenate(blocks)) == list(range(200))
    assert sum(len(set(events[block])) for block in blocks) == len(set(events))


def test_every_fourth_question_is_the_closest_call_also_one_at_a_time():
    questions, passed, scores = np.arange(10), np.array([20, 21, 22]), np.array([0.1, 0.3, 0.2])
    assert with_close_calls(questions, passed, scores, 0, 8).tolist() == [0, 1, 2, 21, 3, 4, 5, 22]
    assert [with_close_calls(questions, passed, scores, given, 1)[0] for given in range(4)] == [0, 0, 0, 21]


def test_faint_subjects_in_single_frames_do_not_keep_empty_bursts_from_passing():
    batch, random = Batch(0, 0, (20, 40)), np.random.default_rng(1)
    in_burst = ~batch.is_subject | (np.arange(len(batch.scores)) % 2 == 0)
    motion = np.exp(random.normal(np.where(batch.is_subject, -1, -3.5), 0.4))
    batch.motion = np.where(in_burst, motion, np.nan)
    passes = batch.passes(MISSING_5)
    assert passes[batch.in_folder & ~batch.is_subject].mean() > 0.9
    assert passes[batch.in_folder & batch.is_subject].mean() < 0.1
