"""Fits the rule by which a tuned backbone takes over, and measures it on sets that it was not fitted to.

    python -m benchmarks.tuning_rule CACHE SET [SET ...] [--plans 15,15,100 15,2,101 5,5,102 15,15,103]

A SET is a field set, as `benchmarks.network.sets` writes them. A plan is EXAMPLES,SCENES,SEED. It gives each
set one task with a tuning of its own, on so many examples a class from at most so many scenes. A plan with
fewer scenes than examples skips the sets in which each image is a scene. CACHE keeps every run's features,
so that a change of `auto` needs no new tuning.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.feature_sets import print_table
from benchmarks.field_sets import FieldSet
from benchmarks.tuning_tasks import Plan, Run, tuned_run
from fsosr.arrays import Floats, Mask
from fsosr.evaluation.metrics import auroc
from fsosr.features import Features
from fsosr.methods.auto import Auto
from fsosr.methods.method import UNLABELLED
from fsosr.methods.recogniser import Recogniser
from fsosr.research.evaluation.folder import share_of
from fsosr.retraining.backbone.comparison import compare
from fsosr.retraining.decision import LEAST_SCENES, USUAL_SHARE_MENDED, Comparison, advise, scenes_per_class

_LATER_EXAMPLES = 5
_ERROR_FLOOR = 0.02
"""Added to both sides of a ratio, so that going from two mistakes to one does not count as a halving."""
_HARM = 0.02
_COST_OF_HARM = 1
"""A task that loses more accuracy than that outweighs one whose errors are halved."""


class Scores(NamedTuple):
    """Shares of the folder's images. `later_errors` are the novel classes', once they have examples."""

    errors: float
    one_minus_auroc: float
    later_errors: float
    known_flagged: float
    novel_flagged: float


class Result(NamedTuple):
    """`untold` is the `comparison` of a session that does not know which images share a scene."""

    name: str
    plan: Plan
    before: Scores
    after: Scores
    scenes_per_class: float
    comparison: Comparison
    untold: Comparison
    advised: bool

    @property
    def gain(self) -> float:
        """The logarithm of before over after, as a mean of that in class errors and in 1 − AUROC."""
        before, after = (np.array(scores[:2]) + _ERROR_FLOOR for scores in (self.before, self.after))
        return float(np.nanmean(np.log(before / after)))


def score(features: Features, run: Run) -> tuple[Scores, Floats]:
    """Also returns the confidence of each suggestion."""
    method, truth, (labels, scenes, *_) = Auto(), run.truth, run.answers
    weights = method.fit(features, labels)
    embedded = method.embed(weights, features)
    recogniser = Recogniser.learn(method, weights, embedded, labels, scenes)
    verdicts, folder, novel = recogniser.judge(embedded), labels == UNLABELLED, ~np.isin(truth, labels)
    flagged = verdicts.unknown > recogniser.threshold

    extended = labels.copy()
    for class_id in np.unique(truth[novel]):
        rows = np.flatnonzero(truth == class_id)
        extended[rows[np.argsort(scenes[rows], kind="stable")[:_LATER_EXAMPLES]]] = class_id
    later = Recogniser.learn(method, weights, embedded, extended, scenes).judge(embedded).best
    scores = Scores(
        share_of((verdicts.best != truth)[folder & ~novel]),
        1 - auroc(verdicts.unknown[folder], novel[folder]),
        share_of((later != truth)[novel & ~np.isin(scenes, scenes[extended != UNLABELLED])]),
        share_of(flagged[folder & ~novel]),
        share_of(flagged[novel]),
    )
    return scores, verdicts.confidence[folder & ~flagged]


def measure(images: FieldSet, plan: Plan, cache: Path) -> Result:
    run = tuned_run(images, plan, cache)
    (before, confidence), (after, _) = score(run.before, run), score(run.after, run)
    labels, scenes = (column[run.answers.labels != UNLABELLED] for column in run.answers[:2])
    comparison = untold = compare(run.before, run.after, run.answers)
    if len(np.unique(scenes)) < len(scenes):
        untold = compare(run.before, run.after, run.answers._replace(scenes=np.arange(len(run.truth))))
    advice, spread = advise(labels, scenes, confidence), scenes_per_class(labels, scenes)
    return Result(images.name, plan, before, after, spread, comparison, untold, advice.worthwhile)


def fit(results: Sequence[Result]) -> int:
    """The number of scenes a class from which taking over is worth most. Of equals, the largest is safest."""
    worth = [each.gain - _COST_OF_HARM * (each.after.errors - each.before.errors > _HARM) for each in results]
    return max(
        range(15, 0, -1), key=lambda least: np.dot(worth, [each.untold.takes_over(least) for each in results])
    )


def decisions(results: Sequence[Result]) -> Mask:
    """Whether each tuning takes over, by a rule that was fitted to the other sets' tasks."""
    names = {each.name for each in results}
    rules = {name: fit([each for each in results if each.name != name]) for name in names}
    return np.array([each.comparison.takes_over(rules[each.name]) for each in results])


def task_rows(results: Sequence[Result], takes_over: Mask) -> Iterator[list[str]]:
    for each, taken in zip(results, takes_over, strict=True):
        test = each.comparison
        yield [
            f"{each.name}, {each.plan.examples} examples",
            f"{each.scenes_per_class:.1f}, {each.untold.scenes_per_class:.1f}",
            *(f"{100 * old:.1f} → {100 * new:.1f}" for old, new in zip(each.before, each.after, strict=True)),
            f"{each.gain:+.2f}",
            f"{100 * test.before.accuracy:.0f} → {100 * test.after.accuracy:.0f}{', harm' * test.shows_harm}",
            *("yes" if answer else "no" for answer in (each.advised, taken)),
        ]


def summary(title: str, results: Sequence[Result], takes_over: Mask) -> list[str]:
    before, tuned = (np.array([getattr(each, side) for each in results]) for side in ("before", "after"))
    after, gains = np.where(takes_over[:, None], tuned, before), np.array([each.gain for each in results])
    old, new = 100 * np.nanmean(before, axis=0), 100 * np.nanmean(after, axis=0)
    cells = [f"{first:.1f} → {second:.1f}" for first, second in zip(old, new, strict=True)]
    return [
        title,
        f"{takes_over.sum()} of {len(results)}",
        f"{gains[takes_over].sum() / gains[gains > 0].sum():.0%}",
        str(np.count_nonzero(after[:, 0] - before[:, 0] > _HARM)),
        *(f"{cell} ({ratio:.2f})" for cell, ratio in zip(cells[:2], new / old, strict=False)),
        *cells[2:],
    ]


def summaries(results: Sequence[Result], takes_over: Mask) -> Iterator[list[str]]:
    def part(title: str, belongs: Callable[[Result], bool]) -> list[str]:
        rows = np.flatnonzero([belongs(each) for each in results])
        return summary(title, [results[row] for row in rows], takes_over[rows])

    yield summary("always take over", results, np.ones_like(takes_over))
    yield summary("**the rule**", results, takes_over)
    untold = decisions([each._replace(comparison=each.untold) for each in results])
    yield summary("… not told the scenes", results, untold)
    for size in dict.fromkeys(each.plan[:2] for each in results):
        yield part("… {} examples, up to {} scenes".format(*size), lambda each: each.plan[:2] == size)  # noqa: B023
    yield part("… where it was advised", lambda each: each.advised)
    yield part("… where it was not", lambda each: not each.advised)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--plans", nargs="+", default=["15,15,100", "15,2,101", "5,5,102", "15,15,103"])
    arguments = parser.parse_args()
    sets = [FieldSet(folder, arguments.cache) for folder in arguments.sets]
    results = [
        measure(images, plan, arguments.cache)
        for plan in (Plan(*map(int, text.split(","))) for text in arguments.plans)
        for images in sets
        if plan.scenes >= plan.examples or len(np.unique(images.scenes)) < len(images.scenes)
    ]
    takes_over, measures = decisions(results), [name.replace("_", " ") for name in Scores._fields]
    header = [
        "task",
        "scenes: true, counted",
        *measures,
        "gain",
        "held-out accuracy",
        "advised",
        "takes over",
    ]
    print_table("Each task, before → after tuning", header, task_rows(results, takes_over))
    header = ["", "took over", "gain kept", "lost over 2 points", *measures]
    print_table("Means, with the model that ends in use", header, summaries(results, takes_over))
    least = fit(results)
    errors = [(each.before.errors, each.after.errors) for each in results if each.untold.takes_over(least)]
    before, after = np.mean(errors, axis=0)
    print(
        f"\nFitted to all the sets: from {least} scenes a class, {1 - after / before:.2f} of the errors go."
    )
    print(f"In the product: {LEAST_SCENES} and {USUAL_SHARE_MENDED}.")
