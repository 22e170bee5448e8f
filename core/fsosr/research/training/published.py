"""Training a method as its paper does, from a folder of classes to a checkpoint."""

import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import xxhash

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.features.devices import choose_device
from fsosr.features.encoders.catalogue import create_encoder, output_shape
from fsosr.features.trained import Record, save_checkpoint
from fsosr.images.find import find_images
from fsosr.learning.loop import seeded, train
from fsosr.learning.stage import Stage
from fsosr.methods.learnt import HeadSpec, LearntMethod, as_arrays, weights_of
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.methods.registry import create_method
from fsosr.progress import OnProgress, silent
from fsosr.renaming import rename_patiently
from fsosr.research.evaluation.labelled_set import ClassFolders
from fsosr.research.training.pictures import PictureExamples, Pixels, read_pixels
from fsosr.research.training.validation import validate, validation_rows


@dataclass(frozen=True)
class Plan:
    """What to train. None leaves the paper's choice.

    images: a budget of images seen, which the stages share.
    """

    method: str
    settings: dict[str, Any] = field(default_factory=dict)
    encoder: str | None = None
    size: int | None = None
    images: int | None = None
    seed: int = 0


class Sources(NamedTuple):
    """Folders of images.

    classes: one subfolder each. negatives: images of none of those classes.
    validation: other classes; without it, a few images of the larger classes are held out.
    """

    classes: Path
    validation: Path | None = None
    negatives: Path | None = None


class _Rows(NamedTuple):
    """All the images of a run. Those `held` for validation have their classes in `held_truth` only."""

    classes: list[str]
    paths: list[Path]
    targets: Ints
    held: Ints
    held_truth: Ints


def train_as_published(
    plan: Plan, sources: Sources, out: Path, device: str = "auto", on_progress: OnProgress = silent
) -> Record:
    """Train and write the checkpoint `out`. The same call after an interruption goes on where it stopped."""
    method = create_method(plan.method, **plan.settings)
    if not isinstance(method, LearntMethod):
        raise UserError(f"{plan.method} has nothing to train; choose a published method or protonet.")
    if sources.negatives is not None and not method.trains_on_negatives:
        raise UserError(f"As published, {plan.method} does not learn from negatives; leave them out.")
    if out.exists() or not out.parent.is_dir():
        raise UserError(
            f"{out} exists already or its folder does not; choose another name for the checkpoint."
        )
    hardware = torch.device(choose_device(device))
    rows = _find_rows(sources)
    encoder, size = plan.encoder or method.encoding.encoder, plan.size or method.encoding.size
    new_encoder = partial(create_encoder, encoder, size, pretrained=True, on_progress=on_progress)
    with seeded(plan.seed, 0, 1):
        spec = HeadSpec(*output_shape(new_encoder()), len(rows.classes), published=True)
        pixels = read_pixels(rows.paths, size, on_progress)
        rejected = np.flatnonzero(rows.targets == REJECTED)
        examples = PictureExamples(pixels, rows.targets, rejected, new_encoder, hardware)
        head = method.build(spec).eval().to(hardware)

    budget = _Budget(plan.images)
    state_folder = _state_folder(out, plan, pixels, rows.targets)
    check = partial(validate, head, examples, rows.held, rows.held_truth) if len(rows.held) else None
    train(budget.fitted(method.published_stages(head, examples)), plan.seed, on_progress, check, state_folder)

    record = Record(plan.method, plan.settings, encoder, size, rows.classes, budget.seen, budget.of_paper)
    # A class id means nothing outside its own session, so the checkpoint claims none.
    weights = weights_of(head, spec, np.full(spec.classes, UNLABELLED))
    finished = state_folder / "checkpoint.safetensors"
    save_checkpoint(finished, record, as_arrays(examples.encoder.state_dict()), weights)
    rename_patiently(finished, out)
    shutil.rmtree(state_folder)
    return record


def _find_rows(sources: Sources) -> _Rows:
    base = ClassFolders.find(sources.classes)
    if sources.validation is None:
        held = validation_rows(base.truth, held_out=True)
        paths, targets, held_truth = base.paths, base.truth.copy(), base.truth[held]
        targets[held] = UNLABELLED
    else:
        other = ClassFolders.find(sources.validation)
        chosen = validation_rows(other.truth, held_out=False)
        held, held_truth = len(base.paths) + np.arange(len(chosen)), other.truth[chosen]
        paths = base.paths + [other.paths[row] for row in chosen]
        targets = np.concatenate([base.truth, np.full(len(held), UNLABELLED)])
    if sources.negatives is not None:
        negatives = [sources.negatives / file.relative for file in find_images(sources.negatives).files]
        if not negatives:
            raise UserError(f"There is no image in {sources.negatives}; choose another folder of negatives.")
        paths, targets = paths + negatives, np.concatenate([targets, np.full(len(negatives), REJECTED)])
    return _Rows(base.classes, paths, targets, held, held_truth)


def _state_folder(out: Path, plan: Plan, pixels: Pixels, targets: Ints) -> Path:
    """Where this run keeps its state. That of a different run is neither used nor lost."""
    folder = out.with_name(f"{out.name}.unfinished")
    contents = [xxhash.xxh3_64_hexdigest(array.data) for array in (pixels, targets)]
    run, note = json.dumps([asdict(plan), contents], sort_keys=True), folder / "run.json"
    # A run that stopped before it saved anything has left only its note.
    if set(folder.glob("*")) - {note} and not (note.is_file() and note.read_text() == run):
        raise UserError(
            f"{folder} holds a run with other images or options; delete it or choose another name."
        )
    folder.mkdir(exist_ok=True)
    note.write_text(run)
    return folder


@dataclass
class _Budget:
    """Fits stages to a number of images, and counts what they take beside what the paper's would."""

    images: int | None
    seen: int = 0
    of_paper: int = 0

    def fitted(self, stages: Iterable[Stage]) -> Iterator[Stage]:
        for stage in stages:
            fitted = stage if self.images is None else stage.within(self.images)
            self.of_paper += stage.steps * stage.images
            self.seen += fitted.steps * fitted.images
            yield fitted
