"""How well review finds new classes, wrong labels and duplicates.

    python -m benchmarks.recognition_review CACHE SET [SET ...] [--seeds 20]

A SET is a folder that `benchmarks.network.sets` wrote; bursts are made from the first. CACHE keeps features.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.effort import answered, reviewing
from benchmarks.feature_sets import FeatureSet, percent, print_table
from benchmarks.field_sets import FieldSet
from benchmarks.made_sets import FRAMES, bursts
from fsosr.arrays import Floats, Ints, unit
from fsosr.methods.auto import Auto
from fsosr.methods.method import UNLABELLED, classes_in
from fsosr.methods.prototype import class_prototypes
from fsosr.methods.recogniser import Recogniser, Verdicts
from fsosr.research.evaluation.folder import Task, draw_task, embed_task
from fsosr.review.doubtful import doubtful_labels
from fsosr.review.duplicates import duplicate_groups
from fsosr.review.groups import group_unknowns, groups_inside
from fsosr.review.oddness import oddness

_MOST_KNOWN = 10
_LABELS_PER_CLASS = 20


def sized(truth: Ints, seed: int, sizes: list[tuple[int, int]]) -> Task:
    """A task with one class, drawn at random, for each (examples, folder images)."""
    random = np.random.default_rng(seed)
    examples, folder = [], []
    for class_id, (shots, count) in zip(random.permutation(np.unique(truth)), sizes, strict=False):
        rows = random.permutation(np.flatnonzero(truth == class_id))
        examples += list(rows[:shots])
        folder += list(rows[shots : shots + count])
    rows = random.permutation(examples + folder)
    return Task(rows, np.where(np.isin(rows, examples), truth[rows], UNLABELLED), truth[rows])


def usual(truth: Ints, seed: int, shots: int = 5, share: float = 0.3) -> Task:
    return draw_task(truth, shots, share, seed)


def judged(images: FeatureSet, task: Task) -> tuple[Floats, Verdicts, Ints]:
    """The directions, the verdicts, and each unlabelled image's suggested class or `UNLABELLED`."""
    weights, embedded = embed_task(Auto(), images.features, task)
    recogniser = Recogniser.learn(Auto(), weights, embedded, task.labels)
    verdicts = recogniser.judge(embedded)
    fits = task.in_folder & (verdicts.unknown <= recogniser.threshold)
    return Auto().directions(embedded), verdicts, np.where(fits, verdicts.best, UNLABELLED)


def rare_class(images: FeatureSet, seed: int) -> list[float]:
    """Whether a class of 1% of the folder is asked about within 30 answers: alone, and among others."""
    classes, size = images.truth.max() + 1, min(np.bincount(images.truth).min(), 100) - 5
    known = min(classes - 2, _MOST_KNOWN)
    asked = []
    for others in (0, known * size // 10):
        sizes = [(0, max(round(known * size / 100), 2)), (0, others), *[(5, size)] * known]
        task = sized(images.truth, seed, sizes)
        rare = task.truth == np.random.default_rng(seed).permutation(classes)[0]
        after = answered(task, reviewing(Auto(), *embed_task(Auto(), images.features, task)), 30)
        asked.append((rare & ~after.in_folder).any())
    return asked


def new_classes(images: FeatureSet, seed: int) -> list[float]:
    """The groups' purity, and the share of new classes that hold the majority of one, at 50% unknown."""
    task = usual(images.truth, seed, share=0.5)
    directions, _, suggested = judged(images, task)
    flagged = np.flatnonzero(task.in_folder & (suggested == UNLABELLED))
    groups = group_unknowns(directions[flagged], directions.mean(axis=0))
    counts = [np.bincount(task.truth[flagged[group]]) for group in groups]
    found = [count.argmax() for count in counts if 2 * count.max() > count.sum()]
    purity = sum(count.max() for count in counts) / sum(map(len, groups)) if groups else np.nan
    return [purity, np.isin(np.unique(task.truth[task.is_unknown]), found).mean()]


def look_alike(images: FeatureSet, seed: int) -> list[float]:
    """Of a new class beside its nearest one: the share in groups of its own, by the kinds of group."""
    means = class_prototypes(unit(images.features.class_token), images.truth)
    random = np.random.default_rng(seed)
    new, *others = random.permutation(len(means))
    known = list(dict.fromkeys([np.argsort(-means @ means[new])[1], *others]))[:5]
    members = [random.permutation(np.flatnonzero(images.truth == each))[:100] for each in [*known, new]]
    members[-1] = members[-1][: max(sum(map(len, members[:-1])) // 15, 10)]
    rows = np.concatenate(members)
    examples = np.concatenate([each[:5] for each in members[:-1]])
    task = Task(rows, np.where(np.isin(rows, examples), images.truth[rows], UNLABELLED), images.truth[rows])
    directions, verdicts, suggested = judged(images, task)
    flagged = np.flatnonzero(task.in_folder & (suggested == UNLABELLED))
    outside = [flagged[group] for group in group_unknowns(directions[flagged], directions.mean(axis=0))]
    inside = groups_inside(directions, task.labels, suggested, verdicts.unknown)
    is_new = task.is_unknown
    return [
        sum(is_new[group].sum() for group in groups if is_new[group].mean() > 0.5) / is_new.sum()
        for groups in (outside, outside + inside)
    ]


def oddest(images: FeatureSet, seed: int) -> list[float]:
    """The share of the wrong suggestions that are in the oddest fifth of their class, at 10% unknown."""
    task = usual(images.truth, seed, share=0.1)
    _, verdicts, suggested = judged(images, task)
    places = oddness(suggested, verdicts.best, verdicts.confidence, verdicts.unknown, ~task.in_folder)
    wrong = (suggested >= 0) & (suggested != task.truth)
    return [(places[wrong] > 0.8).mean() if wrong.any() else np.nan]


def likely_mistakes(directions: Floats, labels: Ints) -> Ints:
    """The class that each image resembles most after its own, which a person's mistake would name."""
    classes, likeness = np.unique(labels), directions @ class_prototypes(directions, labels).T
    return classes[np.where(labels[:, None] == classes, -1, likeness).argmax(axis=1)]


def wrong_labels(images: FeatureSet, seed: int) -> list[float]:
    """Wrong labels that are listed, scattered and in one clump, and right ones that are."""
    task, random = usual(images.truth, seed, _LABELS_PER_CLASS, share=0), np.random.default_rng(seed)
    directions, given = judged(images, task)[0][~task.in_folder], task.labels[~task.in_folder]
    likely_mistake = likely_mistakes(directions, given)
    scattered = random.choice(len(given), len(given) // 12, replace=False)
    peers = np.flatnonzero(given == given[0])
    clump = peers[np.argsort(-directions[peers] @ directions[0])[:6]]
    shares = []
    for wrong, mistakes in [(scattered, likely_mistake[scattered]), (clump, likely_mistake[0])]:
        labels = given.copy()
        labels[wrong] = mistakes
        listed = np.isin(np.arange(len(labels)), [row for row, _ in doubtful_labels(directions, labels)])
        shares.append(listed[wrong].mean())
    return [*shares, listed[labels == given].mean()]


def wrong_label_ranks(images: FeatureSet, seed: int) -> list[float]:
    """The average precision of the doubtful list, and of `auto`'s out-of-fold logits, with 5% wrong labels.

    Both are given for 5 and for 20 labels a class.
    """
    precisions = []
    for shots in (5, _LABELS_PER_CLASS):
        task = usual(images.truth, seed, shots, share=0)
        weights, embedded = embed_task(Auto(), images.features, task)
        directions, labels, rows = (
            Auto().directions(embedded),
            task.labels.copy(),
            np.flatnonzero(~task.in_folder),
        )
        wrong = np.random.default_rng(seed).choice(len(rows), max(len(rows) // 20, 1), replace=False)
        labels[rows[wrong]] = likely_mistakes(directions[rows], labels[rows])[wrong]
        listed, leads = np.zeros((2, len(labels)))
        doubts = [row for row, _ in doubtful_labels(directions, labels)]
        listed[doubts] = np.arange(len(doubts), 0, -1)
        tested, (logits, _) = Auto().out_of_fold(weights, embedded, labels)
        is_own = labels[tested, None] == classes_in(labels)
        leads[tested] = np.where(is_own, -np.inf, logits).max(axis=1) - logits[is_own]
        precisions += [
            average_precision_score((labels != task.truth)[rows], x[rows]) for x in (listed, leads)
        ]
    return precisions


def burst_scores(frames: FeatureSet) -> list[str]:
    groups = duplicate_groups(frames.features.class_token)
    true_pairs = sum(
        (count * (count - 1)).sum() for count in (np.bincount(rows // FRAMES) for rows in groups)
    )
    listed_pairs = sum(len(rows) * (len(rows) - 1) for rows in groups)
    return [
        percent([true_pairs / pairs], False) for pairs in (len(frames.truth) * (FRAMES - 1), listed_pairs)
    ]


TABLES: dict[str, tuple[Callable[[FeatureSet, int], list[float]], list[str]]] = {
    "A class of 1% is asked about": (rare_class, ["the only novel class", "among 10% of others"]),
    "New classes": (new_classes, ["purity", "classes found"]),
    "A look-alike class in groups": (look_alike, ["of unknowns", "and inside classes"]),
    "Oddest first": (oddest, ["wrong suggestions in the first fifth"]),
    "Doubtful labels": (wrong_labels, ["scattered wrong labels", "a clump of them", "right labels"]),
    "Ranking wrong labels": (wrong_label_ranks, ["list, 5 labels", "network", "list, 20 labels", "network"]),
}


def main(sets: list[FeatureSet], cache: Path, seeds: range) -> None:
    for title, (measure, header) in TABLES.items():
        means = {each.name: np.nanmean([measure(each, seed) for seed in seeds], axis=0) for each in sets}
        means["**mean**"] = np.mean(list(means.values()), axis=0)
        rows = ([name, *(f"{100 * share:.0f}" for share in shares)] for name, shares in means.items())
        print_table(title, ["set", *header], rows)
    print_table(
        "Bursts", ["pairs found", "found pairs that are real"], [burst_scores(bursts(sets[0], cache))]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    sets = [FieldSet(folder, arguments.cache) for folder in arguments.sets]
    main(sets, arguments.cache, range(arguments.seeds))
