"""Where in a picture the evidence for a class, and against its rival, lies."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from fsosr.features.cache import CachedFeatures
from fsosr.features.extractor import Extractor
from fsosr.images.decode import open_image
from fsosr.images.ranges import Ranges
from fsosr.images.region import Region
from fsosr.progress import OnProgress
from fsosr.review.explain import class_contrast, stretched
from fsosr.session.explaining.values import Heat
from fsosr.session.recognising.model import Model


@lru_cache(maxsize=1)
def _extractor(backbone: str) -> Extractor:
    """It is kept for the next picture. It runs on the CPU, as one picture is not worth a copy on the GPU."""
    return Extractor(backbone, "cpu")


@dataclass(frozen=True)
class DrawHeat:
    """A `Job`. Few methods store patch maps, so it reads the one picture again."""

    image: int
    class_id: int
    path: Path
    ranges: Ranges
    region: Region
    backbone: str
    model: Model
    examples: CachedFeatures
    others: CachedFeatures
    """The rival's examples, or a sample of the folder if there is no rival."""
    rival: int | None = None

    def __call__(self, on_progress: OnProgress) -> Heat:
        extractor = _extractor(self.backbone)
        extractor.prepare(on_progress)
        picture = open_image(self.path, extractor.side_needed(self.region), self.ranges)
        features = extractor.embed([extractor.pixels(picture, self.region)], patches=True)
        assert features.patches is not None
        own, others = (each.load().class_token for each in (self.examples, self.others))
        maps = {"match": class_contrast(features.patches[0], own, others)}
        method = self.model.method
        own_maps = method.heat(self.model.weights or {}, features)
        maps |= {name: stretched(each[0]) for name, each in zip(method.heat_maps, own_maps, strict=True)}
        return Heat(self.image, self.class_id, maps, self.region, self.rival)
