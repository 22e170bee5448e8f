"""`auto` on awkward jobs, beside `prototype` and a linear probe on the same features.

    python -m benchmarks.recognition_stress CACHE SET [SET ...] --wide SET --large SET

A SET has one folder per class. --wide has 100 classes, and --large has ten of 300 images. Bursts are made
from the first SET. CACHE keeps the features and the pictures that are made.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.feature_sets import FeatureSet, percent, print_table
from benchmarks.made_sets import FRAMES, bursts
from fsosr.arrays import Ints, Mask, unit
from fsosr.features import Features
from fsosr.methods.auto import Auto
from fsosr.methods.method import UNLABELLED, classes_in
from fsosr.methods.prototype import Prototype
from fsosr.methods.recogniser import Recogniser
from fsosr.research.evaluation.folder import Scores, Task, draw_task, embed_task, run_task
from fsosr.review.batch import unlike_batch

SEEDS = range(4)
_SHOWN = "accuracy", "auroc", "unknown_recall", "known_flagged"
Draw = Callable[[Ints, int], Task]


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


def two_looks(truth: Ints, seed: int) -> Task:
    return usual(np.random.default_rng(seed).permutation(truth.max() + 1)[truth] // 2, seed)


def wrong_labels(truth: Ints, seed: int) -> Task:
    task, random = usual(truth, seed, shots=10), np.random.default_rng(seed)
    examples = np.flatnonzero(task.labels >= 0)
    for row in random.choice(examples, round(0.05 * len(examples)), replace=False):
        task.labels[row] = random.choice(np.setdiff1d(task.labels[examples], task.truth[row]))
    return task


def in_bursts(truth: Ints, seed: int, shots: int, example_frames: int, folder_frames: int) -> Task:
    scenes = usual(truth[::FRAMES], seed, shots)
    frames = np.where(scenes.in_folder, folder_frames, example_frames)
    rows = np.concatenate(
        [FRAMES * row + np.arange(count) for row, count in zip(scenes.rows, frames, strict=True)]
    )
    return Task(rows, scenes.labels.repeat(frames), truth[rows])


def case(name: str, sets: list[FeatureSet], draw: Draw) -> list[str]:
    tasks = [(images.features, draw(images.truth, seed)) for images in sets for seed in SEEDS]
    plain, auto = (
        np.array([run_task(method, *task) for task in tasks]).T for method in (Prototype(), Auto())
    )
    shown = map(Scores._fields.index, _SHOWN)
    return [name, *(f"{percent(plain[i], False)} → {percent(auto[i], False)}" for i in shown)]


def cases(
    sets: list[FeatureSet], wide: FeatureSet, large: FeatureSet, repeated: FeatureSet
) -> Iterator[list[str]]:
    yield case("5 examples, 30% unknown", sets, usual)
    yield case("1 example", sets, partial(usual, shots=1))
    yield case("10 examples", sets, partial(usual, shots=10))
    yield case("10 examples, 5% of them wrong", sets, wrong_labels)
    yield case("every class has two looks", sets, two_looks)
    for name, chosen, sizes in [
        ("a single class among four others", sets, [(5, 50)] + [(0, 5)] * 4),
        ("a single class, no unknowns", sets, [(5, 50)]),
        ("a folder of 3, 1 example", sets, [(1, 1), (1, 1), (0, 1)]),
        ("a folder of 12, 3 examples", sets, [(3, 3)] * 3 + [(0, 1)] * 3),
        ("100 classes, 10 of them unknown", [wide], [(5, 25)] * 90 + [(0, 25)] * 10),
        ("a folder of 1,500, 2% unknown", [large], [(5, 294)] * 5 + [(0, 6)] * 5),
        ("a folder of 3,000, 50% unknown", [large], [(5, 295)] * 5 + [(0, 295)] * 5),
        ("one class has 100 times the images", [large], [(5, 295)] + [(5, 3)] * 4 + [(0, 3)] * 5),
        ("one class has 80 times the examples", [large], [(240, 60)] + [(3, 60)] * 4 + [(0, 25)] * 5),
    ]:
        yield case(name, chosen, partial(sized, sizes=sizes))
    for name, shots, example_frames, folder_frames in [
        ("one frame of each burst", 5, 1, 1),
        (f"bursts of {FRAMES} in the folder", 5, 1, FRAMES),
        ("and the examples are 3 frames of 2 bursts", 2, 3, FRAMES),
    ]:
        yield case(
            name,
            [repeated],
            partial(in_bursts, shots=shots, example_frames=example_frames, folder_frames=folder_frames),
        )


def rare_classes(large: FeatureSet) -> Iterator[list[str]]:
    """An average over images hides what becomes of the small classes."""
    task_sizes = [(5, 295)] + [(5, 3)] * 4 + [(0, 3)] * 5
    for method in (Prototype(), Auto()):
        kept, flagged = [], []
        for seed in range(20):
            task = sized(large.truth, seed, task_sizes)
            weights, embedded = embed_task(method, large.features, task)
            recogniser = Recogniser.learn(method, weights, embedded, task.labels)
            verdicts = recogniser.judge(embedded)
            unknown = verdicts.unknown > recogniser.threshold
            rare = task.in_folder & ~task.is_unknown & (task.truth != np.bincount(task.truth).argmax())
            kept.append(((verdicts.best == task.truth) & ~unknown)[rare].mean())
            flagged.append(unknown[task.is_unknown].mean())
        yield [type(method).__name__.lower(), percent(kept), percent(flagged)]


def more_labels(images: FeatureSet, shots: int) -> list[str]:
    """Every class is known. The probe gets the best of three penalties, chosen on the test images."""
    accuracies = []
    for seed in range(2):
        task = sized(images.truth, seed, [(shots, len(images.truth))] * (images.truth.max() + 1))
        vectors, test = unit(images.features.class_token[task.rows]), task.in_folder
        probes = [
            LogisticRegression(C=c, max_iter=300).fit(vectors[~test], task.truth[~test])
            for c in (10, 100, 1000)
        ]
        probed = [probe.score(vectors[test], task.truth[test]) for probe in probes]
        accuracies.append([run_task(Auto(), images.features, task).accuracy, *probed])
    auto, *probed = 100 * np.mean(accuracies, axis=0)
    return [images.name, f"{(~test).sum():,}", f"{max(probed):.1f}", f"{auto:.1f}"]


def two_examples(large: FeatureSet) -> Iterator[list[str]]:
    """The share of images that get their class, where one class has 2 examples and the rest 200."""
    for others in (1, 5):
        found = []
        for seed in range(20):
            task = sized(large.truth, seed, [(2, 29)] + [(200, 40)] * others)
            weights, embedded = embed_task(Auto(), large.features, task)
            recogniser = Recogniser.learn(Auto(), weights, embedded, task.labels)
            verdicts = recogniser.judge(embedded)
            small = np.bincount(task.labels[~task.in_folder], minlength=task.truth.max() + 1)[task.truth] == 2
            best = verdicts.best == task.truth
            suggested = best & (verdicts.unknown <= recogniser.threshold)
            found.append(
                [hits[task.in_folder & rows].mean() for rows in (small, ~small) for hits in (best, suggested)]
            )
        yield [str(others), *(percent(column, False) for column in np.transpose(found))]


def flagged(recogniser: Recogniser, batch: Features) -> Mask:
    return recogniser.judge(recogniser.method.embed(recogniser.weights, batch)).unknown > recogniser.threshold


def frozen(sets: list[FeatureSet], share: float) -> list[str]:
    """Half of a task's folder is kept back as the new batches. The next set stands in for another world."""
    results, method = [], Auto()
    for images, other in zip(sets, sets[1:] + sets[:1], strict=True):
        for seed in SEEDS:
            whole = usual(images.truth, seed, share=share)
            seen = ~whole.in_folder | (np.arange(len(whole.rows)) % 2 == 0)
            task = Task(*(field[seen] for field in whole))
            recogniser = Recogniser.learn(method, *embed_task(method, images.features, task), task.labels)
            known = np.isin(images.truth, classes_in(task.labels))
            familiar = images.features[whole.rows[~seen & ~whole.is_unknown]]
            strangers = images.features[np.setdiff1d(np.flatnonzero(~known), task.rows)[::5]]
            flags = [flagged(recogniser, batch) for batch in (familiar, strangers, other.features[::10])]
            told = [
                bool(unlike_batch(each, np.arange(len(each)), recogniser.usually_flagged)) for each in flags
            ]
            results.append([*map(np.mean, flags), *told])
    means = np.reshape(np.mean(results, axis=0), (2, -1)).T
    return [f"{share:.0%}", *(f"{100 * flagged:.0f} / {100 * told:.0f}" for flagged, told in means)]


def without_classes(task: Task, share: float) -> tuple[Mask, Mask]:
    """Like the next two: which of a task's folder images to learn on, and which to judge afterwards."""
    classes = list(dict.fromkeys(task.truth))
    absent = np.isin(task.truth, classes[: round(share * len(classes))])
    return ~absent, absent


def with_rare_class(task: Task) -> tuple[Mask, Mask]:
    """The class's other images are judged too, since 1% of a folder is too few to count."""
    rare = task.in_folder & (task.truth == task.truth[0])
    learnt = ~rare | (rare.cumsum() <= max(round((task.in_folder & ~rare).sum() / 99), 1))
    return learnt, rare


def first_twenty(task: Task) -> tuple[Mask, Mask]:
    learnt = task.in_folder.cumsum() <= 20
    return learnt, ~learnt


LACKING: dict[str, Callable[[Task], tuple[Mask, Mask]]] = {
    "a third of the classes are absent": partial(without_classes, share=1 / 3),
    "two thirds are absent": partial(without_classes, share=2 / 3),
    "a class is 1% of it": with_rare_class,
    "20 images": first_twenty,
}


def lacking(name: str, sets: list[FeatureSet], split: Callable[[Task], tuple[Mask, Mask]]) -> list[str]:
    """A recogniser that learns on a part of a folder without strangers, and then meets what it lacked."""
    results, method = [], Auto()
    for images in sets:
        for seed in SEEDS:
            whole = usual(images.truth, seed, share=0)
            learnt, judged = split(whole)
            task = Task(*(field[learnt | ~whole.in_folder] for field in whole))
            recogniser = Recogniser.learn(method, *embed_task(method, images.features, task), task.labels)
            strangers = np.flatnonzero(~np.isin(images.truth, task.labels))[::5]
            batches = whole.rows[judged & whole.in_folder], strangers
            results.append([flagged(recogniser, images.features[rows]).mean() for rows in batches])
    return [name, *(percent(column, False) for column in np.transpose(results))]


def main(arguments: argparse.Namespace) -> None:
    folders = [arguments.wide, arguments.large, *arguments.sets]
    wide, large, *sets = (FeatureSet(folder, arguments.cache) for folder in folders)
    repeated = bursts(sets[0], arguments.cache)
    print_table(
        "prototype → auto",
        ["case", "accuracy", "AUROC", "strangers flagged", "known flagged"],
        cases(sets, wide, large, repeated),
    )
    print_table(
        "Beside a class 100 times as large",
        ["method", "small classes right", "unknowns flagged"],
        rare_classes(large),
    )
    growing = [
        (large, 5),
        (large, 30),
        (large, 100),
        (large, 200),
        (wide, 5),
        (wide, 20),
        *((images, 20) for images in sets if np.bincount(images.truth).min() > 20),
    ]
    print_table(
        "More labels", ["set", "labels", "linear probe", "auto"], (more_labels(*job) for job in growing)
    )
    header = ["large classes", "small: best class", "suggested", "large: best class", "suggested"]
    print_table("A class of 2 examples beside classes of 200", header, two_examples(large))
    print_table(
        "A frozen recogniser: images flagged / batches called unlike",
        ["unknown when frozen", "known classes", "other classes", "another set"],
        (frozen(sets, share) for share in (0, 0.1, 0.5)),
    )
    print_table(
        "Known images that the learnt folder lacked",
        ["learnt folder", "those images flagged", "strangers flagged"],
        (lacking(name, sets, split) for name, split in LACKING.items()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    for option in ("--wide", "--large"):
        parser.add_argument(option, type=Path, required=True)
    main(parser.parse_args())
