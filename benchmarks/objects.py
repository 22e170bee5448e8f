"""How well and how fast objects are recognised, through the real session.

    python -m benchmarks.objects quality IMAGES BOXES    any set in a format that `--boxes` reads
    python -m benchmarks.objects quality PCBData         DeepPCB as it is published
    python -m benchmarks.objects scale WORK [COUNT]      the window with that many objects, and as many images

`quality` takes 120 images of the set at random. Each draw confirms five boxes a
class, from different images, and is judged on the boxes of all other images.
"""

import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.synthetic import EXAMPLES_PER_CLASS, MadeUp
from benchmarks.synthetic_objects import MadeUpObjects, write_coco
from benchmarks.window import measure
from fsosr import Session
from fsosr.arrays import Ints
from fsosr.images.find import find_images
from fsosr.results import Status
from fsosr.session.operations.review import Review
from fsosr.session.snapshot import CODE

IMAGES = 120
DRAWS = 10
WRONG_SHARE = 0.05
PCB_DEFECTS = "open", "short", "mousebite", "spur", "copper", "pin-hole"


def quality(images: list[Path], boxes: Path, work: Path) -> None:
    (sample := work / "images").mkdir()
    for index in np.random.default_rng(0).permutation(len(images))[:IMAGES]:
        shutil.copy(images[index], sample)
    with Session.open(work / "objects.fsgui", create=True) as session:
        objects_rate = _rate(session, sample, boxes)
        session.export(work / "crops", "folders")
        with Session.open(work / "crops.fsgui", create=True) as crops:
            images_rate = _rate(crops, work / "crops")
        snapshot, files = session.snapshot(), session.files()
        names, truth = np.array(session.classes.names()), snapshot.label[files.is_object]
        ids, image = files.ids[files.is_object], files.image[files.is_object]
        print(f"{len(ids):,} boxes of {len(names)} classes in {len(set(image))} images")
        print(f"a CPU second: {objects_rate:.1f} objects, or {images_rate:.1f} crops as files")
        draws = [_draw(session, ids, image, truth, names, seed) for seed in range(DRAWS)]
    for name in draws[0]:
        values = 100 * np.array([draw[name] for draw in draws])
        print(f"{name}: {values.mean():.1f}% (from {values.min():.1f} to {values.max():.1f})")


def _rate(session: Session, folder: Path, boxes: Path | None = None) -> float:
    """For the whole scan, which includes loading the backbone and fitting."""
    start = time.process_time()
    session.scan(folder, boxes=boxes)
    return len(session.snapshot().ids) / (time.process_time() - start)


def _draw(
    session: Session, ids: Ints, image: Ints, truth: Ints, names: np.ndarray, seed: int
) -> dict[str, float]:
    random = np.random.default_rng(seed)
    order = random.permutation(len(ids))
    examples: list[int] = []
    for class_id in range(len(names)):
        rows = order[truth[order] == class_id]
        examples += rows[np.sort(np.unique(image[rows], return_index=True)[1])][:EXAMPLES_PER_CLASS].tolist()
    session.unlabel(ids)
    session.confirm(ids[examples], names[truth[examples]].tolist())
    session.settle()
    snapshot, tested = session.snapshot(), ~np.isin(image, image[examples])
    rows = np.searchsorted(snapshot.ids, ids[tested])
    is_right = snapshot.best[rows] == truth[tested]

    wrong, given = order[: round(WRONG_SHARE * len(ids))], truth.copy()
    given[wrong] = (truth[wrong] + random.integers(1, len(names), len(wrong))) % len(names)
    session.confirm(ids, names[given].tolist())
    session.settle()
    is_doubted = np.isin(ids, [item for item, _ in session.run(Review.doubtful())])
    return {
        "best class is right": is_right.mean(),
        "the same, as a mean over the classes": np.mean(
            [is_right[truth[tested] == each].mean() for each in set(truth[tested])]
        ),
        "suggested label is right": (snapshot.label[rows] == truth[tested]).mean(),
        "flagged as unknown": (snapshot.status[rows] == CODE[Status.UNKNOWN]).mean(),
        "wrong labels listed as doubtful": is_doubted[wrong].mean(),
        "other labels listed as doubtful": is_doubted[given == truth].mean(),
    }


def deep_pcb(folder: Path, work: Path) -> tuple[list[Path], Path]:
    """Its boards with defects, and their boxes as COCO."""
    boards = sorted(folder.glob("*/*/*_test.jpg"))
    annotations = []
    for number, board in enumerate(boards):
        lines = Path(f"{board.parent}_not", board.name.replace("_test.jpg", ".txt")).read_text().splitlines()
        for left, top, right, bottom, kind in (map(int, line.split()) for line in lines):
            annotations.append(
                {"image_id": number, "category_id": kind, "bbox": [left, top, right - left, bottom - top]}
            )
    return boards, write_coco(work / "boxes.json", [board.name for board in boards], annotations, PCB_DEFECTS)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        match sys.argv[1:]:
            case ["quality", images, boxes]:
                found = [Path(images, file.relative) for file in find_images(Path(images)).files]
                quality(sorted(found), Path(boxes), Path(scratch))
            case ["quality", boards]:
                quality(*deep_pcb(Path(boards), Path(scratch)), Path(scratch))
            case ["scale", work, *count]:
                for kind in (MadeUpObjects, MadeUp):
                    made_up = kind(Path(work), int(*count or [200_000]))
                    print(kind.__name__)
                    print_table({made_up.count: measure(made_up, "busy")})
            case _:
                sys.exit(__doc__)
