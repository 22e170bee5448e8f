"""Any methods and checkpoints, measured on the same tasks."""

import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Arrays, Ints
from fsosr.evaluation.metrics import Estimate, estimate
from fsosr.features import Features
from fsosr.features.extractor import Extractor, extract_files
from fsosr.features.trained import checkpoint_method, read_part, read_record
from fsosr.methods.method import Method
from fsosr.methods.registry import create_method, parse_method
from fsosr.progress import OnProgress, Progress, silent
from fsosr.research.evaluation.folder import honesty
from fsosr.research.evaluation.measures import measure
from fsosr.research.evaluation.protocols import Protocol, Setting


class Contender(NamedTuple):
    """A method on a backbone. A checkpoint brings weights and the names of its classes; others are fitted."""

    title: str
    method: Method
    backbone: str
    weights: Arrays | None = None
    trained_classes: Sequence[str] = ()
    encoder_parameters: int = 0

    @classmethod
    def of_method(cls, text: str, backbone: str) -> "Contender":
        name, settings = parse_method(text)
        return cls(text, create_method(name, **settings), backbone)

    @classmethod
    def of_checkpoint(cls, path: Path) -> "Contender":
        name, settings, weights = checkpoint_method(path)
        parameters = sum(
            array.size for array in read_part(path, "encoder").values() if array.dtype.kind == "f"
        )
        method, classes = create_method(name, **settings), read_record(path).classes
        return cls(path.stem, method, str(path.absolute()), weights, classes, parameters)

    def weights_for(self, classes: list[str]) -> Arrays | None:
        """A checkpoint's weights, knowing by name those of the classes that it was trained on."""
        if self.weights is None:
            return None
        ids = {name: class_id for class_id, name in enumerate(classes)}
        return self.weights | {"classes": np.array([ids.get(name, -1) for name in self.trained_classes])}


class Row(NamedTuple):
    """One contender in one setting. Measures are shares from 0 to 1, but for honesty, counts and times."""

    setting: str
    openness: float
    tasks: int
    method: str
    measures: dict[str, Estimate]


class _Extracted(NamedTuple):
    rows: Ints
    features: Features
    ms_per_image: float


def evaluate(
    folder: Path,
    contenders: Sequence[Contender],
    protocol: Protocol,
    device: str = "auto",
    on_progress: OnProgress = silent,
) -> list[Row]:
    """One row per setting and contender. Each backbone reads only the images that the tasks use, once."""
    contenders = _titled_apart(contenders)
    images, settings = protocol.lay_out(folder)
    used = np.unique(np.concatenate([task.rows for setting in settings for task in setting.tasks]))
    results: dict[tuple[int, int], Row] = {}
    for backbone in dict.fromkeys(contender.backbone for contender in contenders):
        group = {index: each for index, each in enumerate(contenders) if each.backbone == backbone}
        patches = any(contender.method.needs_patches for contender in group.values())
        extractor = Extractor(backbone, device)
        extractor.prepare(on_progress)
        started = time.perf_counter()
        features = extract_files([images.paths[row] for row in used], extractor, patches, on_progress)
        extracted = _Extracted(used, features, 1000 * (time.perf_counter() - started) / len(used))
        for index, contender in group.items():
            for number, setting in enumerate(settings):
                results[number, index] = _row(
                    contender, images.classes, setting, protocol.threshold, extracted, on_progress
                )
    return [results[key] for key in sorted(results)]


def _titled_apart(contenders: Sequence[Contender]) -> list[Contender]:
    """A checkpoint goes by its path where its name is also another's, as a method's name is by default."""
    titles = Counter(each.title for each in contenders)
    return [
        each._replace(title=each.backbone) if titles[each.title] > 1 and each.weights is not None else each
        for each in contenders
    ]


def _row(
    contender: Contender,
    classes: list[str],
    setting: Setting,
    threshold: bool,
    extracted: _Extracted,
    on_progress: OnProgress,
) -> Row:
    method, weights = contender.method, contender.weights_for(classes)
    features = extracted.features if method.needs_patches else Features(extracted.features.tokens)
    runs: list[dict[str, float]] = []
    for task in setting.tasks:
        on_progress(Progress(f"{contender.title}: {setting.title}", len(runs), len(setting.tasks)))
        run = measure(
            method,
            weights,
            features[np.searchsorted(extracted.rows, task.rows)],
            task,
            setting.shots,
            threshold,
        )
        run["parameters"] += contender.encoder_parameters
        runs.append(run | {"backbone_ms_per_image": extracted.ms_per_image})
    names = dict.fromkeys(name for run in runs for name in run)
    measures = {name: estimate([run[name] for run in runs if name in run]) for name in names}
    if "claimed_errors" in measures and measures["claimed_errors"].mean:
        errors = (np.array([run[name] for run in runs]) for name in ("sure_errors", "claimed_errors"))
        measures["honesty"] = honesty(*errors)
    return Row(setting.title, setting.openness, len(runs), contender.title, measures)
