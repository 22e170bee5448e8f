"""Each method trained as published at a small budget beside ProtoNet, with the papers' ablations.

    python benchmarks/published.py MINI_IMAGENET CIFAR_100 OUT [RUN ...]

MINI_IMAGENET has the folders train, val and test; CIFAR_100 has one folder per class, of 100 images or more.
A run leaves its checkpoint and results in OUT, and is not repeated. All results there are then printed.
"""

import argparse
import json
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fsosr.evaluation.metrics import Estimate
from fsosr.features.trained import read_record
from fsosr.images.examples import find_classes
from fsosr.methods.registry import parse_method
from fsosr.progress import Progress
from fsosr.research.evaluation.contest import Contender, Row, evaluate
from fsosr.research.evaluation.protocols import Protocol
from fsosr.research.evaluation.report import as_table
from fsosr.research.training.published import Plan, Sources, train_as_published

Classes = dict[str, list[Path]]


class Run(NamedTuple):
    """`data` is the folder of OUT to train on: see `lay_out`."""

    method: str
    encoder: str | None = None
    data: str = "base"
    size: int = 32
    images: int = 150_000


_SNATCHER = "fdol:decoupler=none,anti_openness=false,mu=0"
_GRAPH = "mask-graph:episodes=1"
_PLAIN = "contribution=false,exclusion=false"
_MOBILENET = Run("", "mobilenetv3_small_100.lamb_in1k", "known", 64, 250_000)
_ICOR = "icor:train_encoder=true"
_LONG = 600_000

RUNS = {
    # About 15 minutes each on one AVX2 thread. An image costs the mask graph six times as much as the others.
    "protonet": Run("protonet:ways=5", images=_LONG),
    "fdol": Run("fdol", "conv4-pooled", images=_LONG),
    "pmal": Run("pmal", "conv4", images=_LONG),
    "gcr": Run("gcr", data="base-and-novel", images=_LONG),
    "mask-graph": Run(_GRAPH),
    "icor": _MOBILENET._replace(method=_ICOR),
    "protonet-mobilenet": _MOBILENET._replace(method="protonet:ways=5"),
    # The ablations, and their baselines, see as many images as the mask graph.
    "protonet-short": Run("protonet:ways=5"),
    "fdol-short": Run("fdol", "conv4-pooled"),
    "protonet-pooled": Run("protonet:ways=5", "conv4-pooled"),
    "snatcher": Run(f"{_SNATCHER},eta=0", "conv4-pooled"),
    "snatcher-open-set-loss": Run(_SNATCHER, "conv4-pooled"),
    "fdol-no-openness-loss": Run("fdol:mu=0", "conv4-pooled"),
    "fdol-no-anti-openness": Run("fdol:anti_openness=false", "conv4-pooled"),
    "graph": Run(f"{_GRAPH},multi_scale=false,{_PLAIN}"),
    "graph-contribution-exclusion": Run(f"{_GRAPH},multi_scale=false"),
    "no-mask": Run(f"{_GRAPH},multi_scale=false,mask=false"),
    "no-mask-plain": Run(f"{_GRAPH},multi_scale=false,mask=false,{_PLAIN}"),
    "multi-scale": Run(f"{_GRAPH},graph=false,{_PLAIN}"),
    "icor-unadapted": _MOBILENET._replace(method=f"{_ICOR},adaptive=false", images=40_000),
    "icor-sigmoid": _MOBILENET._replace(method=f"{_ICOR},heads=sigmoid"),
    "icor-sigmoid-unadapted": _MOBILENET._replace(method=f"{_ICOR},heads=sigmoid,adaptive=false"),
    "icor-softmax": _MOBILENET._replace(method=f"{_ICOR},heads=softmax,adaptive=false"),
}


def lay_out(mini: Path, cifar: Path, out: Path) -> None:
    """Folders of links. No image that is tested is trained on or is an example in a split."""
    base, novel, other = (find_classes(mini / name) for name in ("train", "test", "val"))
    cifar_classes = find_classes(cifar)
    shuffled = [
        (name, cifar_classes[name]) for name in np.random.default_rng(0).permutation([*cifar_classes])
    ]
    known, unknown, negatives = dict(shuffled[:10]), dict(shuffled[10:50]), dict(shuffled[50:])
    folders = {
        "base": _part(base, 0, 500),
        "base-and-novel": _part(base, 0, 500) | _part(novel, 0, 5),
        "validation": _part(other, 0, 20),
        "novel-test": _part(novel, 400, 600),
        "all-examples": _part(base, 0, 50) | _part(novel, 0, 5),
        "all-test": _part(base | novel | other, 550, 600),
        "known": _part(known, 0, 19),
        "negatives": _part(negatives, 0, 100),
        "known-test": _part(known | unknown, 20, 100),
    }
    for folder, classes in folders.items():
        if not (out / folder).exists():
            for name, paths in classes.items():
                (out / folder / name).mkdir(parents=True)
                for path in paths:
                    (out / folder / name / path.name).symlink_to(path.absolute())


def _part(classes: Classes, start: int, stop: int) -> Classes:
    return {name: paths[start:stop] for name, paths in classes.items()}


def train(name: str, out: Path) -> None:
    run = RUNS[name]
    sources = Sources(out / run.data, validation=out / "validation")
    if run.data == "known":
        sources = Sources(
            out / run.data, negatives=out / "negatives" if run.method.startswith("icor") else None
        )
    plan = Plan(*parse_method(run.method), run.encoder, run.size, run.images)
    steps: list[Progress] = []
    started = time.process_time()
    train_as_published(plan, sources, out / f"{name}.safetensors", on_progress=steps.append)
    log = {
        "cpu_seconds": time.process_time() - started,
        "steps": [step.metrics for step in steps if step.metrics],
    }
    (out / f"{name}.log.json").write_text(json.dumps(log))


def test(name: str, out: Path) -> None:
    tests = {"novel-test": Protocol("episodes", threshold=False)}
    if RUNS[name].data == "known":
        tests = {"known-test": Protocol("split", support=out / "known", unknown_ways=(10, 40))}
    elif RUNS[name].method.startswith(("protonet", "pmal", "gcr")):
        tests["all-test"] = Protocol(
            "split", support=out / "all-examples", unknown_ways=(16,), threshold=False
        )
    contender = Contender.of_checkpoint(out / f"{name}.safetensors")
    rows = [
        row for folder, protocol in tests.items() for row in evaluate(out / folder, [contender], protocol)
    ]
    (out / f"{name}.rows.json").write_text(json.dumps(rows))


def print_results(out: Path) -> None:
    rows = []
    for name in filter(lambda name: (out / f"{name}.rows.json").exists(), RUNS):
        record = read_record(out / f"{name}.safetensors")
        seconds = json.loads((out / f"{name}.log.json").read_text())["cpu_seconds"]
        print(f"{name}: {record.images:,} of {record.paper_images:,} images, {seconds:.0f} CPU s")
        for *head, measures in json.loads((out / f"{name}.rows.json").read_text()):
            rows.append(Row(*head, {key: Estimate(*value) for key, value in measures.items()}))
    print(f"\n{as_table(sorted(rows, key=lambda row: row.setting))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for folder in ("mini_imagenet", "cifar_100", "out"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("runs", nargs="*", default=list(RUNS))
    arguments = parser.parse_args()
    lay_out(arguments.mini_imagenet, arguments.cifar_100, arguments.out)
    for name in arguments.runs:
        for step, result in [(train, "log"), (test, "rows")]:
            if not (arguments.out / f"{name}.{result}.json").exists():
                step(name, arguments.out)
    print_results(arguments.out)


if __name__ == "__main__":
    main()
