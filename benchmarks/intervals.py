"""How often the 95% intervals of the quality report and of the bulk check hold the truth.

    python -m benchmarks.intervals CACHE [SET ...]

The first table is simulated outright. The others run `auto` on each SET, which has one folder per class or is
a field set. CACHE keeps the features.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.feature_sets import FeatureSet, print_table
from benchmarks.field_sets import SHOTS, FieldSet
from fsosr.arrays import Floats, Ints, Mask
from fsosr.evaluation.folds import FOLDS, scene_folds
from fsosr.evaluation.quality.intervals import Count, Rate
from fsosr.evaluation.quality.measuring import NONE, Tested, class_qualities, figures
from fsosr.evaluation.quality.spot_check import BULK_CHECK_SIZE, errors_left
from fsosr.methods.auto import Auto
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.methods.recogniser import Recogniser
from fsosr.research.evaluation.folder import Task, embed_task
from fsosr.review.order import review_order

POPULATION, REPEATS = 3000, 5000
TASKS, DRAWS = 10, 4
ANSWERED_SHARE, MOST_ANSWERED = 0.25, 100
LEAST_CONFIDENCE = 0.5

SCENE_SIZES: dict[str, Callable[[np.random.Generator], Ints]] = {
    "single images": lambda _: np.ones(POPULATION, int),
    "bursts of 3": lambda _: np.full(POPULATION, 3),
    "bursts of 1 to about 50": lambda random: random.geometric(1 / 6, POPULATION),
}


def made_up_rows() -> Iterator[list[str]]:
    """The least and the mean coverage over error rates, sample sizes and how far a burst's frames agree."""
    random, count_of = np.random.default_rng(0), cache(Count.of)
    for title, draw_sizes in SCENE_SIZES.items():
        sizes, covered = draw_sizes(random), []
        scenes = np.repeat(np.arange(POPULATION), sizes)
        members = np.split(np.arange(len(scenes)), sizes.cumsum()[:-1])
        for rate, agreement, asked in product((0.01, 0.05, 0.2, 0.5), (0.5, 1), (10, 40, 150)):
            together, alone = (random.random(POPULATION) < rate)[scenes], random.random(len(scenes)) < rate
            wrong = np.where((random.random(POPULATION) < agreement)[scenes], together, alone)
            runs = []
            for _ in range(REPEATS):
                rows = np.concatenate([members[each] for each in random.choice(POPULATION, asked, False)])
                rates = Rate.of(wrong[rows], scenes[rows]), Rate.of(wrong[rows], rows)
                count = count_of(int(random.choice(wrong, asked, False).sum()), asked, len(wrong))
                held = [each.low <= wrong.mean() <= each.high for each in rates]
                runs.append([*held, count.low <= wrong.sum() <= count.high])
            covered.append(np.mean(runs, axis=0))
        yield [
            title,
            *(f"{100 * each.min():.1f} / {100 * each.mean():.1f}" for each in np.transpose(covered)),
        ]


def whole_set_task(truth: Ints, seed: int) -> Task:
    """Up to ten classes with every image, so that the truth is known closely, and a tenth of strangers."""
    random = np.random.default_rng(seed)
    classes = random.permutation(np.unique(truth))
    members = [
        random.permutation(np.flatnonzero(truth == id_)) for id_ in classes[: min(len(classes) - 2, 10)]
    ]
    known, examples = np.concatenate(members), np.concatenate([rows[:SHOTS] for rows in members])
    strangers = random.permutation(np.setdiff1d(np.arange(len(truth)), known))[: len(known) // 9]
    rows = random.permutation(np.concatenate([known, strangers]))
    return Task(rows, np.where(np.isin(rows, examples), truth[rows], UNLABELLED), truth[rows])


class Job:
    """One task, in which a user's answer is the truth and a stranger is rejected."""

    def __init__(self, images: FeatureSet, seed: int) -> None:
        if isinstance(images, FieldSet):
            task = images.draw(seed)
            self.scenes, self.background = images.scenes[task.rows], images.background
        else:
            task = whole_set_task(images.truth, seed)
            self.scenes, self.background = task.rows, None
        self.examples, self.folder = ~task.in_folder, task.in_folder
        self.truth = np.where(task.is_unknown, NONE, task.truth)
        self._weights, self._embedded = embed_task(Auto(), images.features, task)

    def labels(self, answered: Mask) -> Ints:
        return np.where(answered, np.where(self.truth == NONE, REJECTED, self.truth), UNLABELLED)

    def learn(self, answered: Mask) -> Recogniser:
        return Recogniser.learn(Auto(), self._weights, self._embedded, self.labels(answered), self.scenes)

    def suggest(self, answered: Mask) -> tuple[Ints, Floats]:
        """Each image's label, or NONE, and its confidence."""
        recogniser = self.learn(answered)
        verdicts = recogniser.judge(self._embedded)
        return np.where(verdicts.unknown > recogniser.threshold, NONE, verdicts.best), verdicts.confidence

    def rates(self, given: Ints, rows: Ints, scenes: Ints, held_out: bool = False) -> list[Rate]:
        """Every figure of a report on those rows."""
        tested = Tested(rows, self.truth[rows], given[rows], scenes, held_out)
        by_class = class_qualities(tested, dict.fromkeys(np.unique(self.truth[self.examples]).tolist(), ""))
        return [*figures(tested, self.background).values(), *(rate for each in by_class for rate in each[1:])]

    def held_out(self, answered: Mask) -> list[Rate]:
        fold, given = np.full(len(answered), -1), np.full(len(answered), NONE)
        fold[answered] = scene_folds(self.truth[answered], self.scenes[answered])
        for number in range(FOLDS):
            given[fold == number] = self.suggest(answered & (fold != number))[0][fold == number]
        return self.rates(given, np.flatnonzero(fold >= 0), self.scenes[fold >= 0], held_out=True)

    def in_review_order(self, count: int) -> Mask:
        recogniser, labels = self.learn(self.examples), self.labels(self.examples)
        directions, verdicts = Auto().directions(self._embedded), recogniser.judge(self._embedded)
        asked = review_order(directions, verdicts, labels, self.folder, count)
        return np.isin(np.arange(len(labels)), asked)


def holds(reported: list[Rate], real: list[Rate]) -> list[bool]:
    """For each figure that the report states."""
    pairs = zip(reported, real, strict=True)
    return [one.low <= truth.share <= one.high for one, truth in pairs if not one.too_few and truth.total]


def trials(job: Job, random: np.random.Generator) -> Iterator[tuple[str, list[bool]]]:
    (given, confidence), folder = job.suggest(job.examples), np.flatnonzero(job.folder)
    scenes = np.unique(job.scenes[folder])
    answers = min(round(ANSWERED_SHARE * len(scenes)), MOST_ANSWERED)
    taken = np.flatnonzero(job.folder & (given != NONE) & (confidence >= LEAST_CONFIDENCE))

    def on_answers(chosen: Mask) -> list[bool]:
        answered = job.examples | chosen
        rest = np.flatnonzero(~np.isin(job.scenes, job.scenes[answered]))
        return holds(job.held_out(answered), job.rates(job.suggest(answered)[0], rest, rest))

    for _ in range(DRAWS):
        # With replacement, as if from an endless folder; a small one would make the test too easy.
        test = [np.flatnonzero(job.scenes == scene) for scene in random.choice(scenes, min(len(scenes), 150))]
        rows, own = np.concatenate(test), np.repeat(np.arange(len(test)), list(map(len, test)))
        yield "test folder", holds(job.rates(given, rows, own), job.rates(given, folder, folder))
        chosen = random.choice(scenes, answers, replace=False)
        yield "random answers", on_answers(np.isin(job.scenes, chosen))
        if len(taken) > BULK_CHECK_SIZE:
            asked = np.isin(np.arange(len(given)), random.choice(taken, BULK_CHECK_SIZE, replace=False))
            left = taken[~asked[taken] & (job.suggest(job.examples | asked)[0] == given)[taken]]
            wrong = given != job.truth
            errors = errors_left(int(wrong[asked].sum()), BULK_CHECK_SIZE, len(taken), len(left))
            yield "bulk check", [errors.low <= wrong[left].sum() <= errors.high]
    yield "answers in review order", on_answers(job.in_review_order(answers))


def real_rows(sets: list[FeatureSet], columns: list[str]) -> Iterator[list[str]]:
    def row(name: str, held: dict[str, list[bool]]) -> list[str]:
        return [
            name,
            *(f"{100 * np.mean(held[c]):.1f} ({len(held[c])})" if held[c] else "–" for c in columns),
        ]

    in_all = defaultdict(list)
    for images in sets:
        held = defaultdict(list)
        for seed in range(TASKS):
            for column, found in trials(Job(images, seed), np.random.default_rng(seed)):
                held[column] += found
                in_all[column] += found
        yield row(images.name, held)
    yield row("**all**", in_all)


def main(sets: list[FeatureSet]) -> None:
    header = ["scenes", "report", "report if frames counted apart", "bulk check"]
    print_table("Simulated errors: least / mean coverage", header, made_up_rows())
    if sets:
        columns = ["bulk check", "test folder", "random answers", "answers in review order"]
        print_table("Real images: coverage (intervals)", ["set", *columns], real_rows(sets, columns))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="*")
    arguments = parser.parse_args()
    kinds = [
        (FieldSet if (folder / "truth.csv").exists() else FeatureSet, folder) for folder in arguments.sets
    ]
    main([kind(folder, arguments.cache) for kind, folder in kinds])
