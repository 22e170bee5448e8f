"""The quality report's statistics, sentences and files."""

import json
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fsosr.evaluation.folds import NEVER_HIDDEN, scene_folds
from fsosr.evaluation.quality import measuring
from fsosr.evaluation.quality.composing import ReportedSession, compose, of_test_folder
from fsosr.evaluation.quality.intervals import Count, Rate, exact_interval, percent
from fsosr.evaluation.quality.measuring import NONE
from fsosr.evaluation.quality.report import MOST_IN_MATRIX, Preview
from fsosr.evaluation.quality.spot_check import CheckScope, Sample, errors_left, spot_check_report
from fsosr.exchange.quality_report import as_html, as_json

GOOD, CRACK = 3, 7
NAMES = {GOOD: "good", CRACK: "crack"}


def report_of(counts, names=NAMES, background=GOOD):
    """counts: how many images have each truth and label."""
    truth, labels = np.repeat(list(counts), list(counts.values()), axis=0).T
    ids = np.arange(len(truth))
    examinee = ReportedSession(
        "parts",
        "auto",
        names,
        background,
        lambda id_: f"{id_}.jpg",
        lambda id_: Preview(f"{id_}.jpg", Path("/private", f"{id_}.jpg"), b"jpeg"),
    )
    return compose(examinee, of_test_folder(measuring.Tested(ids, truth, labels, ids), "test", [], {}), [])


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


@pytest.mark.parametrize(("hits", "trials"), [(0, 10), (9, 10), (10, 10), (37, 100)])
def test_the_interval_is_clopper_and_pearsons(hits, trials):
    assert exact_interval(hits, trials) == pytest.approx(tuple(stats.binomtest(hits, trials).proportion_ci()))


def test_a_burst_counts_once():
    hits = np.arange(20) < 15
    single, bursts = Rate.of(hits, np.arange(20)), Rate.of(hits.repeat(6), np.arange(20).repeat(6))
    assert (bursts.low, bursts.high) == pytest.approx((single.low, single.high))
    assert Rate.of(np.ones(500, bool), np.arange(500) % 4).headline == "too few to tell"


@pytest.mark.parametrize(("population", "asked"), [(60, 10), (400, 20), (12, 12)])
def test_a_count_holds_the_truth_at_least_95_times_in_100_whatever_it_is(population, asked):
    counts, truth = (
        [Count.of(found, asked, population) for found in range(asked + 1)],
        np.arange(population + 1),
    )
    chances = [
        stats.hypergeom.pmf(found, population, truth, asked) * (count.low <= truth) * (truth <= count.high)
        for found, count in enumerate(counts)
    ]
    assert np.sum(chances, axis=0).min() >= 0.95
    assert counts[0].high <= population * exact_interval(0, asked)[1]


def test_the_errors_left_allow_for_suggestions_that_were_taken_back():
    in_all = Count.of(10, 40, 1000)
    assert errors_left(10, 40, 1000, 960) == Count(in_all.low - 10, in_all.high - 10)
    assert errors_left(10, 40, 1000, 100) == Count(0, 100)


def test_a_share_is_never_rounded_to_none_or_all():
    assert list(map(percent, [0, 0.0001, 0.57, 0.9999, 1])) == ["0%", "0.1%", "57%", "99.9%", "100%"]


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from([-2, 0, 3, 4]), st.integers(0, 8)), min_size=1, max_size=30))
def test_folds_keep_scenes_whole_and_every_class_in_view(answers):
    labels, scenes = np.transpose(answers)
    fold = scene_folds(labels, scenes)
    assert all(len(set(fold[scenes == scene])) == 1 for scene in scenes)
    for number in set(fold) - {NEVER_HIDDEN}:
        assert set(labels[fold != number]) >= set(labels[labels >= 0])


def test_folds_share_out_each_class_evenly():
    labels = np.repeat([0, 1, 2], [10, 5, 2])
    fold = scene_folds(labels, np.arange(17))
    assert [np.bincount(fold[labels == label]).max() for label in range(3)] == [2, 1, 1]


def test_a_high_overall_figure_does_not_hide_missed_defects():
    report = report_of(
        {(GOOD, GOOD): 279, (CRACK, CRACK): 6, (CRACK, GOOD): 4, (NONE, GOOD): 8, (NONE, NONE): 3}
    )
    counts = {key: (rate.count, rate.total) for key, rate in report.figures.items()}
    assert counts == {
        "right": (288, 300),
        "missed": (12, 21),
        "strangers_caught": (3, 11),
        "known_flagged": (0, 289),
    }
    assert report.warnings[0].startswith("57% (12 of 21;")
    assert "“96% right” hides this, because only 7%" in report.warnings[0]
    assert "of the novel images were given a label" in report.warnings[1]
    good, crack = report.classes
    assert (good.precision.total, crack.recall.share, crack.precision.headline) == (
        291,
        0.6,
        "too few to tell",
    )


def test_a_good_result_has_no_warning_unless_it_says_nothing_of_strangers():
    known = {(GOOD, GOOD): 50, (CRACK, CRACK): 50}
    assert report_of(known | {(NONE, NONE): 20}).warnings == []
    assert "No novel image was tested" in report_of(known).warnings[0]


def test_a_spot_check_tells_what_was_missed_once_it_is_answered():
    drawn, answered = np.repeat([(GOOD, GOOD), (CRACK, CRACK), (GOOD, NONE)], [93, 3, 4], axis=0).T
    labels = np.repeat([GOOD, CRACK], [970, 30])
    sample = Sample(drawn, answered, answered == NONE, np.zeros(100, bool), [], labels, 900, 900, 0)
    check = spot_check_report(sample, CheckScope(), NAMES, GOOD)
    assert "96.0% right" in str(check)
    assert "57% of those that show something were labelled so (4 of 7)" in str(check)
    assert check.missed.in_all == check.strangers.in_all == Count.of(4, 100, 1000)
    assert spot_check_report(sample._replace(pending=[5]), CheckScope(), NAMES, GOOD).missed is None


def test_the_page_stands_alone_keeps_names_as_text_and_opens_each_cell():
    counts = {(GOOD, GOOD): 30, (CRACK, GOOD): 2, (NONE, NONE): 1}
    page = as_html(report_of(counts, {GOOD: '"><u>good', CRACK: "{{ 7 * 7 }}"}))
    tags = Tags(page).found
    assert not {"u", "script", "link"} & {tag for tag, _ in tags}
    assert "{{ 7 * 7 }}" in page
    assert "/private" not in page
    assert [each["src"][:11] for _, each in tags if "src" in each] == ["data:image/"] * (8 + 2 + 1)
    sections = {f"#{each['id']}" for tag, each in tags if tag == "section"}
    assert {each["href"] for _, each in tags if "href" in each} - {"#closed"} == sections
    assert len(sections) == 3


def test_a_large_matrix_keeps_the_confused_classes_and_the_json_keeps_all():
    names = {id_: f"kind {id_}" for id_ in range(100)}
    report = report_of({(id_, id_): 10 for id_ in names} | {(98, 99): 2}, names, None)
    matrix, saved = report.matrix(), json.loads(as_json(report))
    assert (matrix.rows[-3:-1], matrix.left_out) == (["kind 98", "kind 99"], 100 - MOST_IN_MATRIX)
    assert sum(len(cell.previews) for cell in report.cells) <= 600
    assert sum(cell["count"] for cell in saved["confusion"]) == saved["figures"]["right"]["total"] == 1002
    assert saved["figures"]["strangers_caught"]["share"] is None
