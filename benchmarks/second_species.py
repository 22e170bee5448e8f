"""How well an event's answer is kept from a frame that shows a second species.

    python -m benchmarks.second_species MISSOURI PLACE [--seeds 0 1 2]

Each event gets one more frame: its own view, with an animal of another species pasted into it. The clearest
true frame of each event is then confirmed. PLACE keeps the frames and their features between runs.
"""

import argparse
import os
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from benchmarks.feature_sets import percent, print_table
from benchmarks.field_sets import FieldSet
from fsosr import Session
from fsosr.arrays import Ints
from fsosr.labels import Rank
from fsosr.methods.method import UNLABELLED

LIKENESSES = 0.2, 0.3, 0.4
_MARGIN = 0.1


def is_night(path: Path) -> bool:
    return bool(np.asarray(Image.open(path).reduce(16).convert("HSV"))[..., 1].mean() < 10)


def planted_frame(images: FieldSet, scene: Ints, donor: int) -> Image.Image:
    """The median of the event's frames, which lacks what moved, with the donor's box blended in."""
    view = np.median([Image.open(images.paths[row]) for row in scene], axis=0).astype(np.uint8)
    frame = Image.fromarray(view)
    box = images.boxes[donor].reshape(2, 2) * frame.size
    margin = _MARGIN * float((box[1] - box[0]).min())
    mask = Image.new("L", frame.size)
    ImageDraw.Draw(mask).rectangle([*(box[0] - margin), *(box[1] + margin)], 255)
    animal = Image.open(images.paths[donor]).resize(frame.size)
    return Image.composite(animal, frame, mask.filter(ImageFilter.GaussianBlur(margin / 2)))


def lay_out(images: FieldSet, folder: Path) -> dict[str, int]:
    """The frames and the planted ones. Returns the row of each planted frame's donor, by its name."""
    random, donors = np.random.default_rng(0), {}
    night, has_animal = np.array(list(map(is_night, images.paths))), images.truth != images.background
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    for scene in (np.flatnonzero(images.scenes == each) for each in np.unique(images.scenes[has_animal])):
        fits = has_animal & (night == night[scene[0]]) & ~np.isin(images.truth, images.truth[scene])
        last = images.paths[scene[-1]]
        donor = donors[f"{last.stem}b.jpg"] = int(random.choice(np.flatnonzero(fits)))
        if is_new:
            frame = planted_frame(images, scene, donor)
            frame.save(folder / f"{last.stem}b.jpg", quality=95, exif=Image.open(last).getexif())
    for path in images.paths if is_new else ():
        os.link(path, folder / path.name)
    return donors


def teach(session: Session, images: FieldSet, seed: int) -> np.ndarray:
    """Confirm the field protocol's examples. Returns for each frame whether its scene is spent on them."""
    task, folder = images.draw(seed), session.path.parent / "frames"
    rows = task.rows[task.labels != UNLABELLED]
    names = [images.classes[label] for label in images.truth[rows]]
    session.settings.set_job("cameras")
    session.scan(folder)
    session.labelling.confirm([folder / images.paths[row].name for row in rows], names)
    return np.isin(images.scenes, images.scenes[rows])


def measure(images: FieldSet, donors: dict[str, int], place: Path, seed: int) -> list[list[float]]:
    """The figures for each of the LIKENESSES."""
    (place / "survey.fsgui").unlink(missing_ok=True)
    with Session.open(place / "survey.fsgui", create=True) as session:
        spent = teach(session, images, seed)
        before = {result.path.name: result for result in session.results()}
        frames = [before[path.name] for path in images.paths]
        is_tested = ~spent & (images.truth != images.background)
        scenes = [np.flatnonzero(is_tested & (images.scenes == n)) for n in set(images.scenes[is_tested])]
        leaders = [max(rows, key=lambda row: frames[row].subject_score) for rows in scenes]
        names = [images.classes[label] for label in images.truth[leaders]]
        outcomes = []
        for likeness in LIKENESSES:
            with patch("fsosr.review.second_species.LEAST_LIKENESS", likeness):
                session.events.confirm([frames[row].path for row in leaders], names)
            snapshot, files = session.snapshot(), session.files()
            outcomes.append(dict(zip(files.relative, snapshot.rank == Rank.SUGGESTED, strict=True)))
            session.undo()
    events = {frames[row].event for row in leaders}
    # An animal from a scene that was taught would be too easy to tell.
    planted = [name for name, donor in donors.items() if before[name].event in events and not spent[donor]]
    is_follower = np.isin(images.scenes, images.scenes[leaders])
    is_follower[leaders] = False

    def figures(is_open: dict[str, bool]) -> list[float]:
        held = np.array([is_open[path.name] for path in images.paths]) & is_follower
        events_held = np.isin(images.scenes[leaders], images.scenes[held])
        return [np.mean([is_open[name] for name in planted]), held[is_follower].mean(), events_held.mean()]

    return list(map(figures, outcomes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("place", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    field = FieldSet(options.set, options.place)
    planted = lay_out(field, options.place / "frames")
    runs = [measure(field, planted, options.place, seed) for seed in options.seeds]
    headings = ["least likeness", "planted frames held back", "true frames held back", "their events"]
    columns = zip(LIKENESSES, np.transpose(runs, (1, 2, 0)), strict=True)
    print_table("A second species", headings, ([str(value), *map(percent, each)] for value, each in columns))
