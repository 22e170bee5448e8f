"""The graph's resizing and contrast against Pillow's, which must agree to the last bit."""

from functools import cache

import ndonnx as ndx
import numpy as np
import onnxruntime
import pytest
from PIL import Image

from fsosr.images.decode import open_image
from fsosr.images.region import WHOLE, Region
from fsosr.onnx_export import pixels
from fsosr.subjects import close_look

SIDE = 28


@cache
def graph():
    image, box = (
        ndx.argument(shape=("h", "w", 3), dtype=ndx.uint8),
        ndx.argument(shape=(4,), dtype=ndx.float64),
    )
    square = pixels.resized(pixels.reduced(image, SIDE), SIDE, box)
    outputs = {"square": square, "evened": pixels.evened(square, SIDE, close_look.CLIPPED_PERCENT)}
    return onnxruntime.InferenceSession(ndx.build({"image": image, "box": box}, outputs).SerializeToString())


@pytest.mark.parametrize("region", [WHOLE, Region(0.13, 0.27, 0.55, 0.71)])
@pytest.mark.parametrize(
    "size",
    [(1, 1), (28, 28), (9, 40), (40, 51), (40, 53), (90, 60), (173, 401), (403, 283), (401, 339), (395, 402)],
)
def test_an_image_of_any_size_gives_a_scan_s_pixels(size, region, tmp_path):
    image = np.random.default_rng(0).integers(30, 200, (*size[::-1], 3), np.uint8)
    Image.fromarray(image).save(tmp_path / "image.png")
    picture = open_image(tmp_path / "image.png", SIDE)
    expected = picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC, region.box(*picture.size))
    square, evened = graph().run(None, {"image": image, "box": np.array(region, float)})
    assert np.array_equal(square, expected)
    assert np.array_equal(evened, close_look.evened(expected))
