"""The second network on the folder protocol: `thorough` beside the default, and names beside examples.

    python -m benchmarks.thorough CACHE SET [SET ...] [--seeds 20] [--recipe] [--best]

A SET is a folder that `benchmarks.network.sets` wrote, and its classes have their authors' names.
At least one of those must be a word and not a mere code.
CACHE keeps the features.
--recipe adds the usual recipe and OSLO, and --best adds that backbone. Each is as slow as the second network.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.effort import effort, reviewing
from benchmarks.feature_sets import percent, print_table
from benchmarks.field_sets import FieldSet
from benchmarks.network.tasks import SHOTS, draw
from benchmarks.rivals import kernel_ridge, oslo, ranking_scores, recipe
from fsosr.arrays import Floats, Ints
from fsosr.features import Features
from fsosr.features.phrases import CODES, caption, class_caption
from fsosr.features.second import SECOND
from fsosr.features.text import TextEncoder
from fsosr.methods.auto import Auto
from fsosr.methods.method import UNLABELLED, Method, Names, classes_in
from fsosr.methods.recogniser import Recogniser, Verdicts
from fsosr.research.evaluation.folder import Scores, Task, embed_task, honesty, score_verdicts

SHARES = 0.1, 0.5
_MOST_CLASSES, _MOST_IMAGES = 30, 600
FIGURES = [
    "accuracy",
    "AUROC, 50%",
    "AUROC, 10%",
    "novel flagged, 50%",
    "novel flagged, 10%",
    "known flagged",
    "errors / claimed",
    "effort",
]
ABSENT = ("violin", "penguin", "lighthouse", "sock", "volcano", "tractor", "owl", "ladder", "qwrtz", "Zorbex")
Runs = dict[tuple[str, object], list]
"""By contender, and by unknown share or "effort": a value for each seed."""


def read_names(names: Sequence[str], encoder: TextEncoder, first_id: int = 0) -> Names:
    captions = [class_caption(name, "") for name in dict.fromkeys(names)]
    if not any(captions):
        raise SystemExit(f"None of these class names is a word: {', '.join(names)}.")
    blank = encoder.encode([caption(code) for code in CODES]).mean(axis=0)
    return Names(first_id + np.flatnonzero(captions), encoder.encode(list(filter(None, captions))), blank)


def read_by_both(images: FieldSet) -> FieldSet:
    """A sample of the set, since the second network is slow, with the features of both networks."""
    rows, some = np.flatnonzero(images.truth < _MOST_CLASSES), copy(images)
    rows = rows[:: -(-len(rows) // _MOST_IMAGES)]
    some.paths, some.classes = [images.paths[row] for row in rows], images.classes[:_MOST_CLASSES]
    some.truth, some.scenes = images.truth[rows], np.unique(images.scenes[rows], return_inverse=True)[1]
    some.features = replace(images.features[rows], second=some.of(SECOND).class_token)
    return some


def first_examples(labels: Ints, shots: int) -> Ints:
    kept = labels.copy()
    for class_id in classes_in(labels):
        kept[np.flatnonzero(labels == class_id)[shots:]] = UNLABELLED
    return kept


def judged(method: Method, weights: dict, embedded: Floats, labels: Ints) -> tuple[Verdicts, float]:
    recogniser = Recogniser.learn(method, weights, embedded, labels)
    return recogniser.judge(embedded), recogniser.threshold


def measure(images: FieldSet, names: Names, absent: Names, options: argparse.Namespace) -> Runs:
    runs: Runs = defaultdict(list)
    both = images.features
    spaces = {"default": Features(both.tokens)} | ({"best": images.of("best")} if options.best else {})
    for share, seed in ((share, seed) for share in SHARES for seed in range(options.seeds)):
        task = draw(images, share, seed)
        given = np.isin(names.classes, task.labels)
        named = Auto().with_names(Names(names.classes[given], names.meanings[given], names.blank))
        longer = Auto().with_names(
            Names(
                np.append(names.classes[given], absent.classes),
                np.vstack([names.meanings[given], absent.meanings]),
                names.blank,
            )
        )
        joined = embed_task(Auto(), both, task)
        contenders = {
            name: (Auto(), embed_task(Auto(), each, task), SHOTS) for name, each in spaces.items()
        } | {
            "thorough, with codes of no use for names": (Auto(), joined, SHOTS),
            "thorough": (named, joined, SHOTS),
            "names and 1 example": (named, joined, 1),
            "names alone": (named, joined, 0),
            "names alone, with 10 of no use": (longer, joined, 0),
        }
        for name, (method, fitted, shots) in contenders.items():
            labels = first_examples(task.labels, shots)
            runs[name, share].append(score_verdicts(*judged(method, *fitted, labels), task))
            if share == 0.5 and shots != 1 and "no use" not in name:
                answers = effort(task._replace(labels=labels), reviewing(method, *fitted))
                runs[name, "effort"].append(answers * (labels == UNLABELLED).sum() / task.in_folder.sum())
        runs["thorough on the less sure half", share].append(half_read(both, task, *contenders["default"][1]))
        if options.recipe:
            add_recipe(runs, images.recipe.class_token[task.rows].astype(np.float32), task, share)
    return runs


def half_read(both: Features, task: Task, weights: dict, embedded: Floats) -> Scores:
    """As if the second network skipped the half of the folder that the first is surest of."""
    confidence = judged(Auto(), weights, embedded, task.labels)[0].confidence
    second = np.array(both.second)
    second[task.rows[task.in_folder & (confidence > np.median(confidence[task.in_folder]))]] = 0
    return score_verdicts(
        *judged(Auto(), *embed_task(Auto(), replace(both, second=second), task), task.labels), task
    )


def add_recipe(runs: Runs, tokens: Floats, task: Task, share: float) -> None:
    for name, rival in {"recipe": recipe, "OSLO": oslo}.items():
        ranking = ranking_scores(task, *rival(tokens, task.labels))
        runs[name, share].append(Scores(*ranking, *[np.nan] * (len(Scores._fields) - 2)))
    if share == 0.5:
        runs["recipe", "effort"].append(effort(task, kernel_ridge(tokens, by_margin=True)))
        runs["recipe, random order", "effort"].append(effort(task, kernel_ridge(tokens, by_margin=False)))


def figures(runs: Runs, name: str) -> list[float]:
    """Those of `FIGURES`. The known images flagged and the claimed errors are at 10% novel."""
    nothing = [[np.nan] * len(Scores._fields)]
    rare, common = (Scores(*np.transpose(runs.get((name, share), nothing))) for share in SHARES)
    shares = (
        common.accuracy,
        common.auroc,
        rare.auroc,
        common.unknown_recall,
        rare.unknown_recall,
        rare.known_flagged,
    )
    claimed = honesty(rare.sure_errors, rare.claimed_errors).mean
    return [*map(np.mean, shares), claimed, np.mean(runs.get((name, "effort"), np.nan))]


def report(title: str, sets: list[Runs]) -> None:
    def cells(name: str) -> list[str]:
        *shares, claimed, answers = np.mean([figures(runs, name) for runs in sets], axis=0)
        ratio = "–" if np.isnan(claimed) else f"{claimed:.1f}"
        return [name, *(percent([share], False) for share in shares), ratio, percent([answers], False)]

    print_table(title, ["", *FIGURES], map(cells, dict.fromkeys(name for name, _ in sets[0])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--recipe", action="store_true")
    parser.add_argument("--best", action="store_true")
    arguments, text, results = parser.parse_args(), TextEncoder(), []
    for each in (read_by_both(FieldSet(folder, arguments.cache)) for folder in arguments.sets):
        own = read_names(each.classes, text)
        results.append(measure(each, own, read_names(ABSENT, text, len(each.paths)), arguments))
        report(each.name, results[-1:])
    report("Mean", results)
