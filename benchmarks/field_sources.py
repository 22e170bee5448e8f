"""Turns public sets of camera-trap frames and inspected parts into field sets.

    python -m benchmarks.field_sources NAME SOURCE DESTINATION

SOURCE is a checkout of the repository that NAME's function names. DESTINATION gets the pictures, numbered in
the camera's order so that a name gives away no class, and `truth.csv`.
"""

import argparse
import csv
import json
import random
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageFile

from fsosr.images.region import Region

T = TypeVar("T")
_START = datetime(2024, 5, 1, 6)
_PCB_DEFECTS = ("open", "short", "mousebite", "spur", "copper", "pinhole")
_PCB_WINDOW = 213

# Some of the cards' files end a few bytes early.
ImageFile.LOAD_TRUNCATED_IMAGES = True


class Frame(NamedTuple):
    """box: where the set's authors saw the subject. seconds: when it was taken, if the file is to say so."""

    picture: Image.Image
    label: str
    scene: str
    box: Region | None = None
    seconds: float | None = None


def missouri(source: Path) -> Iterator[Frame]:
    """jasonkyungkim/tnc-camera-trap, branch `ll`: the first ten frames of each sequence."""
    sequences = _shuffled(sorted(source.glob("images/processed/*/SEQ*")))
    for number, sequence in enumerate(sequences):
        for second, path in enumerate(sorted(sequence.glob("*.JPG"))[:10]):
            box, label = None, "empty"
            if fields := path.with_suffix(".txt").read_text().split():
                x, y, width, height = map(float, fields[1:5])
                box = Region(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
                label = sequence.parent.name.partition("-")[2]
            yield Frame(Image.open(path), label, sequence.name, box, number * 3 * 3600 + second)


def tiles(source: Path) -> Iterator[Frame]:
    """abin24/Magnetic-tile-defect-datasets.: each faulty tile and every fourth good one, in all exposures."""
    parts: list[list[Path]] = []
    for folder in sorted(source.glob("MT_*")):
        paths = sorted(folder.glob("Imgs/*.jpg"), key=lambda path: int(path.stem.rpartition("_")[2]))
        starts = np.flatnonzero(np.diff([int(path.stem[3]) for path in paths]) <= 0) + 1
        found = [list(part) for part in np.split(np.array(paths), starts)]
        parts += found[::4] if folder.name == "MT_Free" else found
    for number, part in enumerate(_shuffled(parts)):
        label = part[0].parents[1].name.removeprefix("MT_").replace("Free", "good").lower()
        for second, path in enumerate(part):
            mask = Image.open(path.with_suffix(".png")).convert("L")
            box = _fractions(mask.getbbox(), mask.size)
            yield Frame(Image.open(path), label, f"tile {number}", box, number * 3 * 3600 + second)


def boards(source: Path) -> Iterator[Frame]:
    """tangsanli5201/DeepPCB: the ninths of 130 boards that hold one whole defect or none, as on a line."""
    seconds = 0
    for path in _shuffled(sorted(source.glob("PCBData/*/*/*_test.jpg")))[:130]:
        notes = path.parents[1] / f"{path.parent.name}_not" / path.name.replace("_test.jpg", ".txt")
        defects = np.loadtxt(notes, int, ndmin=2)
        for top, left in product(range(0, 3 * _PCB_WINDOW, _PCB_WINDOW), repeat=2):
            boxes = defects[:, :4] - [left, top, left, top]
            touching = np.flatnonzero((boxes[:, :2] < _PCB_WINDOW).all(1) & (boxes[:, 2:] > 0).all(1))
            if len(touching) > 1 or (boxes[touching] != boxes[touching].clip(0, _PCB_WINDOW)).any():
                continue
            picture = Image.open(path).crop((left, top, left + _PCB_WINDOW, top + _PCB_WINDOW))
            box, label, seconds = None, "good", seconds + 2
            for row in touching:
                box, label = _fractions(boxes[row], picture.size), _PCB_DEFECTS[defects[row, 4] - 1]
            yield Frame(picture, label, path.stem, box, seconds)


def screws(source: Path) -> Iterator[Frame]:
    """2Obe/BSData: places on a ball screw as it wears, every second picture. A scene is one place."""
    for path in sorted(source.glob("data/*_crop_2.jpg"), key=lambda path: path.name.split("_")[2:0:-1])[::2]:
        picture, box, notes = Image.open(path), None, source / "label" / f"{path.stem}.json"
        if notes.exists():
            points = np.array(json.loads(notes.read_text())["shapes"][0]["points"])
            box = _fractions((*points.min(axis=0), *points.max(axis=0)), picture.size)
        yield Frame(picture, "pitting" if box else "good", path.name.split("_")[2], box)


def cells(source: Path) -> Iterator[Frame]:
    """zae-bayern/elpv-dataset: every fourth solar cell that is surely sound or surely faulty.

    The set does not name a cell's module, so a scene is a run of sixty cells.
    """
    labels = next(source.rglob("labels.csv"))
    rows = enumerate(line.split() for line in labels.read_text().splitlines())
    for number, (name, chance, _) in [(number, row) for number, row in rows if row[1] in ("0.0", "1.0")][::4]:
        label = "good" if chance == "0.0" else "faulty"
        yield Frame(Image.open(labels.parent / name), label, str(number // 60))


def commutators(source: Path) -> Iterator[Frame]:
    """stoy95536/KolektorSDD_Yolov8_Datasets (Tabernik et al.): fine cracks in the plastic of commutators.

    This copy does not name a picture's part, so a scene is a run of eight, as many as a part has.
    One part is in it twice.
    """
    paths = sorted(source.glob("Datasets/images/*/*.jpg"), key=lambda path: path.name)
    for path in {path.read_bytes(): path for path in paths}.values():
        outlines = (source / "Datasets/labels" / path.parent.name / f"{path.stem}.txt").read_text()
        points = np.array([x for line in outlines.splitlines() for x in line.split()[1:]], float).reshape(
            -1, 2
        )
        box = Region(*points.min(axis=0), *points.max(axis=0)) if len(points) else None
        yield Frame(Image.open(path), "crack" if box else "good", str(int(path.stem) // 8), box)


def bottles(source: Path) -> Iterator[Frame]:
    """jasonjin34/logicAD, commit f222feb6 (MVTec LOCO): juice bottles, some with a wrong or missing part."""
    for path in _shuffled(sorted(source.glob("datasets/juice_bottle/[tv]*/*/*.png"))):
        picture, label = Image.open(path).reduce(2), "good" if path.parent.name == "good" else "wrong"
        yield Frame(picture, label, path.relative_to(source).as_posix())


def castings(source: Path) -> Iterator[Frame]:
    """DhruvMakwana/casting-product-classification: the impellers of its test folder.

    The set does not say which pictures are turned copies of one part, so each is a scene.
    """
    for path in _shuffled(sorted(source.glob("datasets/casting_data/test/*/*.jpeg"))):
        yield Frame(Image.open(path), "good" if path.parent.name == "ok_front" else "faulty", path.name)


def cards(source: Path) -> Iterator[Frame]:
    """jumanbar/curso_camtrapR: three cameras' full-size frames with their own times, and no empty frame.

    A scene is a camera's frames with no more than five minutes between them.
    """
    for camera, paths in groupby(sorted(source.glob("clase_2_y_3/R/*/*/*.JPG")), lambda path: path.parent):
        last, scene = -np.inf, ""
        for seconds, path in sorted((_seconds_taken(path), path) for path in paths):
            scene, last = f"{camera} {seconds}" if seconds - last > 300 else scene, seconds
            picture = Image.open(path)
            label = re.findall(r"Especie\|([^<]*)", picture.info["xmp"].decode())[0]
            if label != "Desconocida":
                yield Frame(picture, label, scene, None, seconds)


SOURCES = {
    source.__name__: source
    for source in (missouri, tiles, boards, screws, cells, commutators, bottles, castings, cards)
}


def write(frames: Iterator[Frame], destination: Path) -> None:
    destination.mkdir(parents=True)
    with (destination / "truth.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "class", "scene", "box"])
        for number, frame in enumerate(frames):
            name, exif = f"IMG_{number:04}.jpg", Image.Exif()
            if frame.seconds is not None:
                taken = f"{_START + timedelta(seconds=frame.seconds):%Y:%m:%d %H:%M:%S}"
                exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
            frame.picture.convert("RGB").save(destination / name, quality=95, exif=exif, xmp=b"")
            table.writerow([name, frame.label, frame.scene, " ".join(f"{x:.4f}" for x in frame.box or ())])


def _shuffled(items: list[T]) -> list[T]:
    return random.Random(0).sample(items, len(items))


def _fractions(box: tuple[float, ...] | None, size: tuple[int, int]) -> Region | None:
    return None if box is None else Region(*np.divide(box, size * 2))


def _seconds_taken(path: Path) -> float:
    text = Image.open(path).getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
    return (datetime.strptime(text, "%Y:%m:%d %H:%M:%S") - _START).total_seconds()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", choices=SOURCES)
    parser.add_argument("source", type=Path)
    parser.add_argument("destination", type=Path)
    arguments = parser.parse_args()
    write(SOURCES[arguments.name](arguments.source), arguments.destination)
