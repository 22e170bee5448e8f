"""How often an animal that keeps still passes as empty, beside the same animal as it moves.

    python -m benchmarks.still_animals MISSOURI PLACE [--seeds 0 1]

No public set marks still animals, so they are staged. Each Missouri sequence that has empty frames is a
camera with three events of three frames: an empty one, one around a frame with the animal, and that frame
three times over. Every frame gets fresh sensor noise. Ten of the cameras are known: their last four empty
frames are examples, as two events.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from benchmarks.feature_sets import print_table
from benchmarks.field_sets import FieldSet
from fsosr import Session

FRAMES, TAUGHT_CAMERAS, EXAMPLES_EACH, ANIMAL_EVENTS = 3, 10, 4, 10
KINDS = "moving", "still", "empty"


class Event(NamedTuple):
    folder: str
    kind: str
    rows: Sequence[int]


def events(frames: FieldSet, random: np.random.Generator) -> Iterator[Event]:
    taught = animals = 0
    for scene in random.permutation(frames.scenes.max() + 1):
        rows = np.flatnonzero(frames.scenes == scene)
        is_empty = frames.truth[rows] == frames.background
        empty, seen = rows[is_empty], rows[~is_empty]
        if len(empty) >= FRAMES:
            has_examples = len(empty) >= FRAMES + EXAMPLES_EACH and (taught := taught + 1) <= TAUGHT_CAMERAS
            if has_examples:
                yield from (
                    Event("empties/empty", "empty", each) for each in np.split(empty[-EXAMPLES_EACH:], 2)
                )
            camera, shown = f"cards/{'known' if has_examples else 'new'}-{scene}", random.choice(seen)
            yield Event(camera, "empty", empty[:FRAMES])
            yield Event(camera, "moving", np.sort(rows[np.argsort(abs(rows - shown))[:FRAMES]]))
            yield Event(camera, "still", [shown] * FRAMES)
        elif (animals := animals + 1) <= ANIMAL_EVENTS:
            yield Event("animals/animal", "moving", seen[:FRAMES])


def stage(frames: FieldSet, place: Path, seed: int) -> None:
    """A file's name ends in its kind. The empty frames of a moving animal's event are not counted."""
    random = np.random.default_rng(seed)
    for number, event in enumerate(list(events(frames, random))):
        (place / event.folder).mkdir(parents=True, exist_ok=True)
        for second, row in enumerate(event.rows):
            pixels = np.asarray(Image.open(frames.paths[row]), np.float32)
            pixels = pixels * random.uniform(0.98, 1.02) + random.normal(0, 2, (*pixels.shape[:2], 1))
            taken, exif = datetime(2024, 5, 1) + timedelta(hours=5 * number, seconds=second), Image.Exif()
            exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}"}
            kind = "other" if event.kind != "empty" and frames.truth[row] == frames.background else event.kind
            path = place / event.folder / f"{FRAMES * number + second:04}-{kind}.jpg"
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, exif=exif, quality=92)


def passed(place: Path) -> Iterator[tuple[tuple[str, str, str], bool]]:
    """Whether each frame passed, with the examples, its kind of camera and its own kind."""
    (place / "still.fsgui").unlink(missing_ok=True)
    with Session.open(place / "still.fsgui", create=True) as session:
        session.settings.set_job("cameras")
        for examples in ("empties", "animals"):
            session.add_support(place / examples)
            session.scan(place / "cards")
            for result in session.results(place / "cards"):
                camera, kind = result.relative.partition("-")[0], result.path.stem.partition("-")[2]
                yield (examples, camera, kind), result.is_background


def main(missouri: Path, place: Path, seeds: Sequence[int]) -> None:
    frames, outcomes = FieldSet(missouri, place), defaultdict(list)
    for seed in seeds:
        if not (staged := place / f"seed-{seed}").exists():
            stage(frames, staged, seed)
        for key, has_passed in passed(staged):
            outcomes[key].append(has_passed)
    rows = [
        [examples, camera, *(f"{sum(each)} of {len(each)}" for each in counts)]
        for examples in ("empties", "animals")
        for camera in ("known", "new")
        for counts in [[outcomes[examples, camera, kind] for kind in KINDS]]
    ]
    print_table("Frames that passed as empty", ["examples", "camera", *KINDS], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("missouri", type=Path)
    parser.add_argument("place", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    main(**vars(parser.parse_args()))
