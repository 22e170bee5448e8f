"""The close look does not get worse, on a card staged from the two photos that ship with scikit-learn.

One is the camera's view, with the changing light and the noise of real frames. Parts of the other cross
it, or keep still in it.
"""

from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw
from sklearn.datasets import load_sample_images

from fsosr import Session

EXAMPLES = ["empty"] * 8 + ["moving"] * 5
FOLDER = ["empty"] * 8 + ["moving", "still"] * 4
FRAMES, SIDE = 3, 44


def write_card(folder):
    """Each frame's path, what its event shows, and the centre of its subject."""
    view, flower = map(Image.fromarray, load_sample_images().images)
    view, random, frames = np.asarray(view.resize((384, 256))), np.random.default_rng(0), []
    outline = Image.new("L", (SIDE, SIDE))
    ImageDraw.Draw(outline).ellipse((0, 4, SIDE, SIDE - 4), 255)
    folder.mkdir(parents=True)
    for event, kind in enumerate(EXAMPLES + FOLDER):
        light, (x, y) = random.uniform(0.6, 1.1) * random.uniform(0.95, 1.05, 3), random.integers(20, 190, 2)
        subject = flower.crop((190, 100, 450, 360)).rotate(random.uniform(0, 360)).resize(outline.size)
        for place in range(FRAMES):
            picture, left = Image.fromarray(view), x + 60 * place * (kind == "moving")
            if kind != "empty":
                picture.paste(subject, (left, y), outline)
            pixels = np.asarray(picture) * light + random.normal(0, 4, view.shape)
            taken, exif = datetime(2024, 5, 1) + timedelta(hours=5 * event, seconds=place), Image.Exif()
            exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}"}
            path = folder / f"IMG_{len(frames):04}.JPG"
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, exif=exif)
            frames.append((path, kind, ((left + SIDE / 2) / 384, (y + SIDE / 2) / 256)))
    return frames


def test_no_subject_passes_whether_it_moves_or_not_and_most_empty_frames_do(tmp_path):
    frames = write_card(tmp_path / "card" / "north")
    examples, others = frames[: FRAMES * len(EXAMPLES)], frames[FRAMES * len(EXAMPLES) :]
    with Session.open(tmp_path / "card.fsgui", create=True) as session:
        session.settings.set_job("cameras")
        session.library.scan(tmp_path / "card")
        names = ["empty" if kind == "empty" else "animal" for _, kind, _ in examples]
        session.confirm([path for path, _, _ in examples], names)
        results = {result.path: result for result in session.results()}
    for path, kind, centre in others:
        if kind != "empty":
            assert not results[path].is_background, kind
            assert np.reshape(results[path].box, (2, 2)).mean(axis=0) == pytest.approx(centre, abs=0.1), kind
    assert np.mean([results[path].is_background for path, kind, _ in others if kind == "empty"]) >= 0.6
