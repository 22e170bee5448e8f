"""Image sets made from real ones, to stand in for a camera that takes bursts."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from benchmarks.feature_sets import FeatureSet
from fsosr.images.decode import open_image

FRAMES = 6
_SCENES_PER_CLASS = 30
_SIDE = 308


def bursts(source: FeatureSet, cache: Path) -> FeatureSet:
    """Each picture becomes consecutive frames whose edges move by up to 3% and whose light changes by 5%."""
    folder, random = cache / f"{source.name}-bursts", np.random.default_rng(0)
    for class_id in np.unique(source.truth):
        for row in np.flatnonzero(source.truth == class_id)[:_SCENES_PER_CLASS]:
            scene = open_image(source.paths[row]).resize((_SIDE, _SIDE))
            for frame in range(FRAMES):
                path = folder / f"{class_id}/{row:06}-{frame}.jpg"
                _save(_shaken(scene, 0.03, random), random.uniform(0.95, 1.05), path)
    return FeatureSet(folder, cache)


def _shaken(scene: Image.Image, shake: float, random: np.random.Generator) -> Image.Image:
    return scene.crop(tuple(_SIDE * (random.uniform(0, shake, 4) + np.array([0, 0, 1, 1]) * (1 - shake))))


def _save(picture: Image.Image, brightness: float, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    ImageEnhance.Brightness(picture).enhance(brightness).save(path, quality=90)
