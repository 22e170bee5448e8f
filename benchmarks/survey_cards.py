"""Writes the cards of a survey of two months and three stations, for `benchmarks.survey`.

    python -m benchmarks.survey_cards DEER MISSOURI CLIPS CARDS

DEER is `Images` of rosalyneishen/wildlife-classification, at commit 25877bd3. Two of its cameras are the
stations `wood` and `meadow`, with their own frames and times. Its authors left out the empty frames, so the
station `slope` is put together from the field set MISSOURI, and from CLIPS, which is `assets/train/videos`
of redswimmer/trail-camera-search. Its times are made up, and each of its stills' events has another view.
"""

import csv
import random
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from benchmarks.field_sets import FieldSet

START, SECOND_MONTH, END = datetime(2019, 6, 8), datetime(2019, 7, 8), datetime(2019, 8, 8)
STATIONS_BY_SIZE = {(2688, 1512): "wood", (1920, 1080): "meadow"}
NAMES = {"No animal": "empty", "Oppossum": "opossum", "Collared_Peccary": "peccary"}
MISSOURI_SPECIES = {"Agouti", "Collared_Peccary"}
CLIPS = {
    "fox": (5, 13),
    "raccoon": (10, 35),
    "deer": (18, 26, 37),
    "coyote": (20, 44),
    "rabbit": (66,),
}
"""The numbers of the clips that show each species. They are model-labelled."""
EVENT_GAP = timedelta(seconds=60)


class Shot(NamedTuple):
    station: str
    taken: datetime
    species: str
    path: Path


def _species(name: str) -> str:
    return NAMES.get(name, name.lower())


def own_shots(deer: Path) -> Iterator[Shot]:
    """Some frames are filed twice."""
    seen = set()
    for path in sorted(deer.glob("Type [12]/*/*")):
        with Image.open(path) as image:
            text = image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
            station, taken = STATIONS_BY_SIZE.get(image.size), datetime.strptime(text, "%Y:%m:%d %H:%M:%S")
        if station and START <= taken < END and (station, taken) not in seen:
            seen.add((station, taken))
            yield Shot(station, taken, _species(path.parent.name), path)


def staged_shots(missouri: FieldSet, clips: Path) -> Iterator[Shot]:
    """Visits of two species, the empty frames of the other sequences, and the clips, spread over the time."""
    events = []
    for scene in dict.fromkeys(missouri.scenes):
        rows = np.flatnonzero(missouri.scenes == scene)
        frames = [(missouri.classes[missouri.truth[row]], missouri.paths[row]) for row in rows]
        if {name for name, _ in frames} & MISSOURI_SPECIES:
            events.append(frames[:5])
        elif len(empty := [frame for frame in frames if frame[0] == "empty"]) >= 3:
            events.append(empty[:3])
    named = sorted((number, name) for name, numbers in CLIPS.items() for number in numbers)
    events += [[(name, clips / f"Dscf{number:04}.mp4")] for number, name in named]
    (chance := random.Random(0)).shuffle(events)
    for index, event in enumerate(events):
        start = START + timedelta(
            60 * index // len(events), hours=7 * index % 24, minutes=chance.randrange(50)
        )
        for second, (name, path) in enumerate(event):
            yield Shot("slope", start + timedelta(seconds=second), _species(name), path)


def write(shots: list[Shot], cards: Path) -> None:
    """The first month lies in `survey`, and the second on a card for each station."""
    counters, event, truth = Counter[str](), 0, []
    for before, shot in zip([None, *shots], shots, strict=False):
        event += before is None or before.station != shot.station or shot.taken - before.taken > EVENT_GAP
        home = f"survey/{shot.station}/2019-06" if shot.taken < SECOND_MONTH else f"cards/{shot.station}"
        (folder := cards / home / "DCIM/100MEDIA").mkdir(parents=True, exist_ok=True)
        counters[shot.station] += 1
        name = f"{shot.station[0].upper()}MG_{counters[shot.station]:04}.JPG"
        if shot.path.suffix == ".mp4":
            shutil.copy(shot.path, folder / (name := f"VID_{shot.taken:%Y%m%d_%H%M%S}.mp4"))
        elif shot.station == "slope":
            exif = Image.Exif()
            exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: f"{shot.taken:%Y:%m:%d %H:%M:%S}"}
            Image.open(shot.path).save(folder / name, exif=exif, quality=95)
        else:
            shutil.copy(shot.path, folder / name)
        truth.append([name, shot.station, event, shot.species])
    with (cards / "truth.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["file", "station", "event", "species"], *truth])


if __name__ == "__main__":
    deer, missouri, clips, cards = map(Path, sys.argv[1:])
    write(sorted([*own_shots(deer), *staged_shots(FieldSet(missouri, cards), clips)]), cards)
