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
                path = folder / f"{class_id}/{row:06}-{frame}.jpg"
                _save(_shaken(scene, 0.03, random), random.uniform(0.95, 1.05), path)
    return FeatureSet(folder, cache)


def pasted(
    objects: FeatureSet, backgrounds: FeatureSet, cache: Path, cameras: int = 4, shake: float = 0
) -> FeatureSet:
    """The twelve largest classes, each picture a disc that covers 5% to 10% of one camera's background.

    shake: the share of the side by which each edge of the view may move.
    """
    folder = cache / f"{objects.name}-on-{cameras}-{backgrounds.name}-{shake}"
    random, wind = np.random.default_rng(0), np.random.default_rng(1)
    chosen = random.choice(len(backgrounds.paths), cameras, replace=False)
    scenes = [open_image(backgrounds.paths[row]).resize((_SIDE, _SIDE)) for row in chosen]
    for row in np.flatnonzero(np.isin(objects.truth, np.argsort(np.bincount(objects.truth))[-12:])):
        scene, size = scenes[random.integers(len(scenes))].copy(), int(_SIDE * random.uniform(0.25, 0.36))
        disc = Image.new("L", (size, size))
        ImageDraw.Draw(disc).ellipse((0, 0, size, size), fill=255)
        left, top = random.integers(0, _SIDE - size, 2).tolist()
        scene.paste(open_image(objects.paths[row]).resize(disc.size), (left, top), disc)
        path = folder / f"{objects.truth[row]}/{row:06}.jpg"
        _save(_shaken(scene, shake, wind), random.uniform(0.8, 1.2), path)
    return FeatureSet(folder, cache)


def _shaken(scene: Image.Image, shake: float, random: np.random.Generator) -> Image.Image:
    return scene.crop(tuple(_SIDE * (random.uniform(0, shake, 4) + np.array([0, 0, 1, 1]) * (1 - shake))))


def _save(picture: Image.Image, brightness: float, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    ImageEnhance.Brightness(picture).enhance(brightness).save(path, quality=90)
