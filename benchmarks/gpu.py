"""Check everything that runs on a GPU, and time a scan there beside the usual recipe.

FOLDER has one subfolder per class. The exit status is 1 if a check fails or is not reached in time.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import torch

from benchmarks.scan import SHOTS, compare, copy_in, lay_out_sample
from fsosr import Cancelled, Session
from fsosr.arrays import Floats, unit
from fsosr.features.devices import choose_device, gpu_trouble
from fsosr.features.extractor import Extractor
from fsosr.features.network import load_network
from fsosr.features.weights import find_weights
from fsosr.images.decode import open_image
from fsosr.images.examples import find_classes
from fsosr.methods.learnt import LearntMethod
from fsosr.methods.registry import BASELINES, METHODS, RETRAINED_METHOD, TUNED_METHOD, create_method
from fsosr.progress import OnProgress, Progress
from fsosr.research.training.published import Plan, Sources, train_as_published

Check = Callable[[OnProgress], str]
"""It returns what it measured, or raises."""

CLASSES, COMPARED, TRAINED = 6, 8, 300
LEAST_COSINE = {"float16": 0.999, "float32": 0.999, "int8": 0.95}


def check_features(extractor: Extractor, paths: list[Path], on_progress: OnProgress) -> str:
    """Against the same network on the CPU in float32."""
    extractor.prepare(on_progress)
    pixels = [extractor.pixels(open_image(path)) for path in paths]
    features = extractor.embed(pixels, patches=True)
    network = load_network(extractor.backbone, find_weights(extractor.backbone, on_progress))
    with torch.no_grad():
        tokens, patches = network(torch.from_numpy(np.stack(pixels)))
    assert features.patches is not None
    worst, mean = _cosines(features.tokens, tokens).min(), _cosines(features.patches, patches).mean()
    found = f"{extractor.description}: cosine {worst:.4f} for the worst token, {mean:.4f} for the mean patch"
    assert min(worst, mean) >= LEAST_COSINE[extractor.space.precision], found
    return found


def _cosines(features: Floats, expected: torch.Tensor) -> Floats:
    return (unit(features) * unit(expected.numpy())).sum(axis=-1)


def check_speed(folder: Path, images: int, device: str, job: Path, on_progress: OnProgress) -> str:
    lay_out_sample(folder, images, 0, job)
    compare(job, None, first_use=False, fiftyone=None, device=device)
    return "both on this device"


def check_session(
    job: Path, device: str, method: str, look: str, retrain: bool, on_progress: OnProgress
) -> str:
    with Session.open(job / "job.fsgui", create=True, device=device) as session:
        session.settings.use_method(method)
        session.subjects.set_look(look)
        session.add_support(job / "support", on_progress)
        session.scan(job / "images", on_progress)
        if retrain:
            session.retraining.adopt(session.adapt(on_progress=on_progress))
        results, names = session.results(job / "images", on_progress), session.classes.names()
        known = [result for result in results if result.path.parent.name in names]
        accuracy = np.mean([result.best_class == result.path.parent.name for result in known])
        found = f"{accuracy:.0%} of {len(known)} right; {session.snapshot().runtime}"
    assert accuracy > 1 / len(names), found
    return found


def check_training(job: Path, device: str, method: str, on_progress: OnProgress) -> str:
    plan, out = Plan(method, size=32, images=TRAINED), job / f"{method}.safetensors"
    record = train_as_published(plan, Sources(job / "images"), out, device, on_progress)
    return f"{record.images} images seen"


def checks(
    folder: Path, device: str, backbones: list[str], images: int, job: Path
) -> Iterator[tuple[str, Check]]:
    """The last of the classes has no examples."""
    classes = [each for each in find_classes(folder).items() if len(each[1]) > 2 * SHOTS][:CLASSES]
    if len(classes) < 3:
        raise click.UsageError(f"FOLDER needs three classes of over {2 * SHOTS} images each.")
    for name, paths in classes:
        copy_in(paths[SHOTS:][: max(SHOTS, min(40, images // CLASSES))], job / "images" / name)
    for name, paths in classes[:-1]:
        copy_in(paths[:SHOTS], job / "support" / name)
    sample = sorted((job / "support").glob("*/*"))[::3][:COMPARED]

    for backbone in backbones:
        yield f"features, {backbone}", partial(check_features, Extractor(backbone, device), sample)
    yield "features, close look", partial(check_features, Extractor(device=device).fine, sample)
    yield "scan beside the recipe", partial(check_speed, folder, images, device, job / "speed")
    for method in METHODS:
        yield f"method {method}", partial(check_session, job, device, method, "whole", False)
    yield "close look", partial(check_session, job, device, TUNED_METHOD, "close", False)
    for method in (RETRAINED_METHOD, TUNED_METHOD):
        yield f"retraining {method}", partial(check_session, job, device, method, "whole", True)
    for method in METHODS | BASELINES:
        if isinstance(create_method(method), LearntMethod):
            yield f"training {method}", partial(check_training, job, device, method)


def passes(name: str, check: Check, deadline: float) -> bool:
    def keep_time(progress: Progress) -> None:
        if time.monotonic() > deadline:
            raise Cancelled("out of time")

    start = time.monotonic()
    try:
        keep_time(Progress(name))
        found = check(keep_time)
        assert not gpu_trouble(), gpu_trouble()
        verdict = "ok"
    except Exception as error:  # The other checks are still worth their time.
        verdict, found = "FAILED", repr(error)
    print(f"{verdict:7}{name:24}{time.monotonic() - start:4.0f} s  {found}", flush=True)
    return verdict == "ok"


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--device", default="auto", help="cpu only tries the benchmark itself.")
@click.option("--backbone", "backbones", multiple=True, default=["fast", "balanced", "best"])
@click.option("--images", default=3000, help="How many the timed scan reads, repeating the folder's.")
@click.option("--minutes", default=9.5, help="The checks that are left then count as failed.")
@click.option("--only", default="", help="Run the checks that have this in their names.")
def main(folder: Path, device: str, backbones: list[str], images: int, minutes: float, only: str) -> None:
    deadline, chosen = time.monotonic() + 60 * minutes, choose_device(device)
    if chosen == "cpu" and device != "cpu":
        raise click.ClickException(gpu_trouble() or "There is no GPU here.")
    print(torch.cuda.get_device_name() if chosen == "cuda" else chosen, "with torch", torch.__version__)
    with TemporaryDirectory() as job:
        planned = checks(folder, chosen, backbones, images, Path(job))
        outcomes = [passes(name, check, deadline) for name, check in planned if only in name]
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
