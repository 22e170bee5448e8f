"""Whether the heat lies on what tells an image's two likeliest classes apart.

    python -m benchmarks.heat SET ...

Each class gets 4 examples and 4 test images. The hottest fifth of a test image is blurred, and the figure is
the share of the likeliest class's lead over the second that is lost. The lead is a difference of cosines to
the classes' mean features. A random fifth is the baseline.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter
from scipy.ndimage import gaussian_filter

from fsosr.arrays import unit
from fsosr.features.extractor import Extractor
from fsosr.images.decode import open_image
from fsosr.review.explain import class_contrast

EXAMPLES = TESTS = 4
BLURRED_SHARE = 0.2


def lead_lost(folder: Path, extractor: Extractor) -> dict[str, float]:
    rng = np.random.default_rng(0)
    classes = [sorted(each.iterdir()) for each in sorted(folder.iterdir()) if each.is_dir()]
    pictures = [
        [
            extractor.pixels(open_image(files[at], 300))
            for at in rng.permutation(len(files))[: EXAMPLES + TESTS]
        ]
        for files in classes
    ]
    examples = np.array([extractor.embed(each[:EXAMPLES]).class_token for each in pictures], np.float32)
    prototypes = unit(unit(examples).mean(axis=1))
    leads, lost = 0.0, {"heat": 0.0, "random": 0.0}
    for pixels in (pixels for each in pictures for pixels in each[EXAMPLES:]):
        features = extractor.embed([pixels], patches=True)
        assert features.patches is not None
        first, second = np.argsort(-prototypes @ unit(features.class_token[0]))[:2]
        contrast = prototypes[first] - prototypes[second]
        leads += (lead := float(unit(features.class_token[0]) @ contrast))
        heat = class_contrast(features.patches[0], examples[first], examples[second])
        blurred = np.asarray(Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(10)))
        for name, values in {"heat": heat, "random": gaussian_filter(rng.random(heat.shape), 0.7)}.items():
            hottest = Image.fromarray(values > np.quantile(values, 1 - BLURRED_SHARE))
            mask = np.asarray(hottest.resize(pixels.shape[:2]))[..., None]
            changed = extractor.embed([np.where(mask, blurred, pixels)]).class_token[0]
            lost[name] += lead - float(unit(changed) @ contrast)
    return {name: total / leads for name, total in lost.items()}


if __name__ == "__main__":
    print("| set | hottest fifth | random fifth |\n|---|---|---|")
    for path in map(Path, sys.argv[1:]):
        shares = lead_lost(path, Extractor(device="cpu"))
        print(f"| {path.name} | {100 * shares['heat']:.0f} | {100 * shares['random']:.0f} |")
