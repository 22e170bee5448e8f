"""Masks among examples, as inspection sets keep them."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from fsosr import Session
from fsosr.images.examples import find_examples
from fsosr.images.masks import IS_A_MASK


def write(folder, photos=(), flat=()):
    random = np.random.default_rng(0)
    for name in [*photos, *flat]:
        picture = Image.fromarray(random.integers(0, 255, (96, 96), np.uint8) * (name in photos))
        ImageDraw.Draw(picture).ellipse((30, 30, 50, 45), 255)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(folder / name)


def found(folder):
    classes = find_examples(folder).classes
    return {name: [path.relative_to(folder).as_posix() for path in paths] for name, paths in classes.items()}


@pytest.mark.parametrize(
    "mask",
    [
        "crack/7.png",
        "crack/7_mask.png",
        "crack/masks/7.png",
        "mask/crack/7.jpg",
        "ground_truth/crack/7_mask.png",
        "ground_truth/crack/7/000.png",
    ],
)
def test_a_mask_is_neither_an_example_nor_a_class(tmp_path, mask):
    write(tmp_path, ["good/7.jpg", "crack/7.jpg"], [mask])
    assert found(tmp_path) == {"crack": ["crack/7.jpg"], "good": ["good/7.jpg"]}
    assert find_examples(tmp_path).left_out == {tmp_path / mask: IS_A_MASK}


def test_photos_of_masks_and_drawings_in_black_and_white_are_examples(tmp_path):
    write(tmp_path, ["mask/1.jpg", "face/1.jpg"], ["sketch/1.png", "label/2.png", "sketch/2.png"])
    assert sum(map(len, found(tmp_path).values())) == 5


def test_masks_are_left_out_of_a_folder_that_is_given_as_one_class(tmp_path):
    write(tmp_path / "crack", ["7.jpg"], ["7.png"])
    with Session.open(tmp_path / "parts.fsgui", create=True) as session:
        report = session.add_examples("crack", tmp_path / "crack")
    assert str(report) == f"Added 1 example; 1 left out, such as 7.png: {IS_A_MASK}."
