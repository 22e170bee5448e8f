"""The small-subject sample: bursts from two fixed cameras, in which a small animal or nothing passes."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from PIL import ExifTags, Image, ImageEnhance, ImageFilter

from fsgui.demo.drawings import CANVAS, Drawing, Pen, butterfly, cut_out, ladybird, snail
from fsgui.demo.folders import DemoFolders

_FRAMES = 3
_WIDTH, _HEIGHT = 640, 480
_START = datetime(2024, 5, 1, 7)
_CAMERAS = {"hedge": 0.3, "path": 0.12}
"""The hue of the ground that each camera looks at."""
_ANIMALS = {"ladybird": ladybird, "snail": snail, "butterfly": butterfly}
_EXAMPLES = ["empty"] * 3 + ["ladybird", "snail"] * 2
_VISITS = ["empty"] * 6 + ["ladybird", "snail"] * 4 + ["butterfly"] * 2
"""Each camera's events: those that are given as examples, and those on its card."""


def draw_camera_trap(folder: Path) -> DemoFolders:
    """Write the sample into a folder."""
    sample, random = DemoFolders(folder / "examples", folder / "synthetic cards"), Random(0)
    number = 0
    for camera, hue in _CAMERAS.items():
        view, taken = _view(hue, random), _START
        events = [(kind, sample.support / kind) for kind in _EXAMPLES]
        events += [(kind, sample.images / camera) for kind in random.sample(_VISITS, len(_VISITS))]
        for kind, place in events:
            place.mkdir(parents=True, exist_ok=True)
            taken += timedelta(minutes=random.randint(120, 600))
            for second, frame in enumerate(_burst(view, _ANIMALS.get(kind), random)):
                number += 1
                exif = _exif(camera, taken + timedelta(seconds=second))
                frame.save(place / f"{number:03}-{kind}.jpg", quality=90, exif=exif)
    return sample


def _view(hue: float, random: Random) -> Image.Image:
    """Patchy ground with stones and grass."""
    view = Image.new("RGB", (CANVAS, CANVAS))
    pen = Pen(view, random)

    def places(count: int) -> list[tuple[float, float]]:
        return [(random.uniform(-1, 1), random.uniform(-1, 1)) for _ in range(count)]

    pen.oval(0, 0, 2, 2, pen.colour(hue, 0.4, 0.6))
    for x, y in places(40):
        pen.oval(x, y, random.uniform(0.1, 0.4), 0.15, pen.colour(hue, 0.4, random.uniform(0.45, 0.7)))
    view.paste(view.filter(ImageFilter.GaussianBlur(8)))
    for x, y in places(14):
        pen.oval(x, y, random.uniform(0.03, 0.09), 0.04, pen.colour(0.1, 0.08, random.uniform(0.5, 0.75)))
    for x, y in places(70):
        for lean in (-0.04, 0, 0.04):
            pen.line([(x, y), (x + lean, y - random.uniform(0.08, 0.18))], 0.01, pen.colour(0.28, 0.6, 0.45))
    return view.resize((_WIDTH, _HEIGHT))


def _burst(view: Image.Image, animal: Drawing | None, random: Random) -> Iterator[Image.Image]:
    side, light = random.randint(75, 105), random.uniform(0.75, 1.15)
    figure = animal and cut_out(animal, random).rotate(random.uniform(-25, 25)).resize((side, side))
    left, top = random.randint(0, _WIDTH - _FRAMES * side), random.randint(0, _HEIGHT - side)
    for step in range(_FRAMES):
        frame = view.copy()
        if figure:
            frame.paste(figure, (left + step * side, top), figure)
        # The light flickers, or an empty event's frames would be copies of one picture.
        yield ImageEnhance.Brightness(frame).enhance(light + random.uniform(-0.02, 0.02))


def _exif(camera: str, taken: datetime) -> Image.Exif:
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {
        ExifTags.Base.BodySerialNumber: camera,
        ExifTags.Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}",
    }
    return exif
