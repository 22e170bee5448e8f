"""Image sets made from real ones, to stand in for a camera trap or an inspection rig."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance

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
                box = _SIDE * (random.uniform(0, 0.03, 4) + np.array([0, 0, 0.97, 0.97]))
                _save(
                    scene.crop(tuple(box)),
                    random.uniform(0.95, 1.05),
                    folder / f"{class_id}/{row:06}-{frame}.jpg",
                )
    return FeatureSet(folder, cache)


def pasted(objects: FeatureSet, backgrounds: FeatureSet, cache: Path) -> FeatureSet:
    """The twelve largest classes, each picture a disc that covers 5% to 10% of one of four backgrounds."""
    folder, random = cache / f"{objects.name}-on-{backgrounds.name}", np.random.default_rng(0)
    chosen = random.choice(len(backgrounds.paths), 4, replace=False)
    scenes = [open_image(backgrounds.paths[row]).resize((_SIDE, _SIDE)) for row in chosen]
    for row in np.flatnonzero(np.isin(objects.truth, np.argsort(np.bincount(objects.truth))[-12:])):
        scene, size = scenes[random.integers(len(scenes))].copy(), int(_SIDE * random.uniform(0.25, 0.36))
        disc = Image.new("L", (size, size))
        ImageDraw.Draw(disc).ellipse((0, 0, size, size), fill=255)
        left, top = random.integers(0, _SIDE - size, 2).tolist()
        scene.paste(open_image(objects.paths[row]).resize(disc.size), (left, top), disc)
        _save(scene, random.uniform(0.8, 1.2), folder / f"{objects.truth[row]}/{row:06}.jpg")
    return FeatureSet(folder, cache)


def _save(picture: Image.Image, brightness: float, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    ImageEnhance.Brightness(picture).enhance(brightness).save(path, quality=90)
