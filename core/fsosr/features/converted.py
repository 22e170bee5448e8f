"""The ONNX files that the CPU runs, kept in the user's cache folder."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from fsosr.errors import UserError
from fsosr.features.backbones import Backbone
from fsosr.features.space import FeatureSpace
from fsosr.features.turns import REPORT_SECONDS, in_turn
from fsosr.features.weights import find_weights
from fsosr.progress import OnProgress, Progress
from fsosr.renaming import rename_patiently


def converted_path(backbone: Backbone) -> Path:
    space = FeatureSpace.of(backbone, backbone.cpu_precision)
    folder = os.environ.get("FSGUI_MODELS") or user_cache_path("fsgui", appauthor=False) / "models"
    return Path(folder, f"{space.key}.onnx")


def make_converted(backbone: Backbone, destination: Path, on_progress: OnProgress) -> None:
    """Write the file whole or not at all, or wait for another process that is doing so."""
    weights = find_weights(backbone, on_progress)
    waiting = Progress(f"Preparing {backbone.title} for this computer, once")
    scratch = destination.with_suffix(".partial")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with in_turn(destination, waiting, on_progress):
            try:
                if not destination.exists():
                    scratch.mkdir(exist_ok=True)
                    _convert(backbone, weights, scratch / destination.name, waiting, on_progress)
                    rename_patiently(scratch / destination.name, destination)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise UserError(
            f"{destination.parent} cannot be written to ({error.strerror}); "
            "make room there, or set FSGUI_MODELS to another folder."
        ) from error


def _convert(
    backbone: Backbone, weights: Path, out: Path, waiting: Progress, on_progress: OnProgress
) -> None:
    """In a process of its own, which can be cancelled and takes torch's memory with it when it ends."""
    log, lifeline = out.with_suffix(".log"), out.with_suffix(f".{os.getpid()}.lock")
    arguments = [json.dumps(asdict(backbone)), str(weights), str(out), str(lifeline)]
    with (
        FileLock(lifeline),
        log.open("wb") as output,
        subprocess.Popen(
            [sys.executable, "-m", "fsosr.features.conversion", *arguments],
            # Without PYTHONSAFEPATH, Python would import from whichever folder the user is in.
            env=os.environ | {"PYTHONSAFEPATH": "1"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process,
    ):
        try:
            while process.poll() is None:
                on_progress(waiting)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(REPORT_SECONDS)
        finally:
            process.kill()
    if process.returncode:
        lines = log.read_text("utf-8", errors="replace").splitlines()
        if process.returncode == 1 and lines:
            raise UserError(lines[-1])
        raise UserError(f"Preparing {backbone.title} was stopped; free some memory and disk, and try again.")
