"""Whether an exported recogniser gives a frozen scan's labels, and how fast.

    python -m benchmarks.onnx_export SET [SET ...] [--images 200]

A SET has one folder per class, or is a field set without bursts. The recogniser has 5 examples a class
and half of a task's folder. The other half is scanned frozen, and given to the file: once decoded as in the
manual, and once in full. Times are CPU milliseconds an image, decoding included, on one thread.
"""

import argparse
import json
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageOps

from benchmarks.feature_sets import FeatureSet, print_table
from benchmarks.tuning import Trial, draw, open_set
from fsosr.features.cpu import open_session
from fsosr.research.evaluation.folder import Task

_SHOTS, _SEED = 5, 200
_HEADER = ["set", "look", "images", "same label", "same, decoded in full", "scan, ms", "file, ms", "MB"]


def labels_from(file: Path, paths: list[Path], draft: bool) -> tuple[list[str], float]:
    model, labels = open_session(file), []
    about = {name: json.loads(text) for name, text in model.get_modelmeta().custom_metadata_map.items()}
    start = time.process_time()
    for path in paths:
        with Image.open(path) as opened:
            opened.draft("RGB", (about["min_side"],) * 2 if draft else None)
            image = np.asarray(ImageOps.exif_transpose(opened).convert("RGB"))
        chances, unknown = model.run(None, {"image": image})
        labels.append("" if unknown > about["threshold"] else about["classes"][chances.argmax()])
    return labels, time.process_time() - start


def row(images: FeatureSet, most: int, place: Path) -> list[str]:
    task, new, file = draw(images, _SHOTS, _SEED), place / "new", place / "recogniser.onnx"
    is_new = task.in_folder & (task.in_folder.cumsum() % 2 == 0)
    taught = ~task.in_folder | (~is_new & (task.in_folder.cumsum() <= 2 * most))
    new.mkdir(parents=True)
    for number in task.rows[is_new][:most]:
        shutil.copy(images.paths[number], new / f"{number:05}{images.paths[number].suffix}")
    with Trial(images, Task(*(column[taught] for column in task)), place).session as session:
        session.export(file, "onnx")
        session.hold()
        start = time.process_time()
        session.scan(new)
        ours, results, close = (
            time.process_time() - start,
            session.results(new),
            session.snapshot().look.close,
        )
    paths, expected = (
        [new / result.path for result in results],
        np.array([result.label for result in results]),
    )
    (drafted, theirs), (full, _) = (labels_from(file, paths, draft) for draft in (True, False))
    same = [f"{np.mean(expected == labels):.1%}" for labels in (drafted, full)]
    times = [f"{1000 * seconds / len(paths):.1f}" for seconds in (ours, theirs)]
    return [
        images.name,
        "close" if close else "whole",
        str(len(paths)),
        *same,
        *times,
        f"{file.stat().st_size / 1e6:.0f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--images", type=int, default=200)
    arguments = parser.parse_args()
    with TemporaryDirectory() as work:
        places = (Path(work, str(number)).resolve() for number in range(len(arguments.sets)))
        rows = (row(open_set(folder), arguments.images, next(places)) for folder in arguments.sets)
        print_table("The exported file against a frozen scan", _HEADER, rows)
