"""The main sample: pictures that one thing fills."""

from pathlib import Path
from random import Random

from PIL import Image, ImageFilter

from fsgui.demo.drawings import (
    CANVAS,
    Drawing,
    Pen,
    cut_out,
    fir,
    fish,
    flower,
    ladybird,
    snail,
    starfish,
    toadstool,
)
from fsgui.demo.folders import DemoFolders

EXAMPLES_PER_CLASS = 5
_SIZE = 192
_KNOWN = {"flower": flower, "fish": fish, "ladybird": ladybird, "fir": fir}
_HIDDEN = {"toadstool": toadstool, "starfish": starfish, "snail": snail}


def _picture(subject: Drawing, random: Random) -> Image.Image:
    ground = Image.new("RGB", (CANVAS, CANVAS))
    pen, hue = Pen(ground, random), random.random()
    pen.oval(0, 0, 2, 2, pen.colour(hue, 0.12, 0.95))
    for _ in range(8):
        x, y, radius = random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(0.1, 0.5)
        pen.oval(x, y, radius, radius, pen.colour(hue, 0.2, 0.92))
    ground = ground.resize((_SIZE, _SIZE)).filter(ImageFilter.GaussianBlur(6))
    figure = cut_out(subject, random)
    side = round(_SIZE * random.uniform(0.75, 1))
    figure = figure.rotate(random.uniform(-25, 25)).resize((side, side))
    ground.paste(figure, (random.randint(0, _SIZE - side), random.randint(0, _SIZE - side)), figure)
    return ground


def draw_sample(folder: Path) -> DemoFolders:
    """Write the sample into a folder."""
    sample, random = DemoFolders(folder / "examples", folder / "synthetic images"), Random(0)
    sample.images.mkdir(parents=True, exist_ok=True)
    for kind, subject in _KNOWN.items():
        (sample.support / kind).mkdir(parents=True, exist_ok=True)
        for number in range(EXAMPLES_PER_CLASS):
            _picture(subject, random).save(sample.support / kind / f"{number}-{kind}.jpg", quality=92)
    subjects = [*_KNOWN.items()] * 36 + [*_HIDDEN.items()] * 16
    random.shuffle(subjects)
    for number, (kind, subject) in enumerate(subjects):
        _picture(subject, random).save(sample.images / f"{number:03}-{kind}.jpg", quality=92)
    return sample
