"""What one image costs one core, and how fast the network's int8 products run beside float32.

python -m benchmarks.one_image SMALL_IMAGES CAMERA_JPEGS
"""

import json
import math
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime

from benchmarks.measuring import seconds
from fsosr.features.converted import converted_path
from fsosr.features.extractor import Extractor
from fsosr.features.features import Pixels
from fsosr.images.decode import open_source
from fsosr.images.find import find_images
from fsosr.images.region import WHOLE
from fsosr.images.thumbnail import make_thumbnail
from fsosr.methods.linear import one_thread

REPEATS = 40
_SIDE = 1536


def typical(work: Callable[[], object]) -> float:
    return statistics.median(seconds(work) for _ in range(REPEATS))


def prepare(extractor: Extractor, path: Path) -> Pixels:
    """All that a scan does to a file before the network."""
    with open_source(path) as source:
        source.digest()
        picture, _ = source.decode(extractor.side_needed(WHOLE))
    make_thumbnail(picture)
    return extractor.pixels(picture)


def int8_products(extractor: Extractor, pixels: Pixels) -> tuple[float, float]:
    """Their operations and seconds for one image, from ONNX Runtime's profile."""
    with TemporaryDirectory() as scratch:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_profiling, options.profile_file_prefix = True, f"{scratch}/profile"
        network = onnxruntime.InferenceSession(converted_path(extractor.backbone), options)
        for _ in range(REPEATS):
            network.run(["tokens"], {"pixels": pixels[None]})
        events = json.loads(Path(network.end_profiling()).read_text())
    operations = microseconds = 0
    for event in events:
        about = event.get("args", {})
        if about.get("op_name") in ("DynamicQuantizeMatMul", "MatMulIntegerToFloat", "MatMulInteger"):
            [left], [product] = about["input_type_shape"][0].values(), about["output_type_shape"][0].values()
            operations += 2 * left[-1] * math.prod(product)
            microseconds += event["dur"]
    return operations / REPEATS, microseconds / 1e6 / REPEATS


def main(small: Path, camera: Path) -> None:
    extractor = Extractor(device="cpu")
    extractor.prepare()
    for name, folder in {"camera JPEG": camera, "small image": small}.items():
        paths = [folder / file.relative for file in find_images(folder).files[:REPEATS]]
        taken = statistics.median(seconds(partial(prepare, extractor, path)) for path in paths)
        print(f"reading and decoding a {name}: {1000 * taken:.1f} ms")
    pixels = prepare(extractor, paths[0])
    print(f"the network: {1000 * typical(lambda: extractor.embed([pixels])):.1f} ms")
    operations, taken = int8_products(extractor, pixels)
    square = np.ones((_SIDE, _SIDE), np.float32)
    float32_rate = 2 * _SIDE**3 / one_thread(typical)(lambda: square @ square)
    print(
        f"its int8 products: {operations / 1e9:.1f} billion operations in {1000 * taken:.1f} ms, "
        f"{operations / taken / 1e9:.0f} billion a second\n"
        f"float32 products: {float32_rate / 1e9:.0f} billion a second, so the int8 ones run "
        f"{operations / taken / float32_rate:.1f} times as fast"
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
