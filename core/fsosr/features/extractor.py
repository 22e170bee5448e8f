"""A backbone on a device: what turns pictures into features."""

import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from fsosr.errors import Cancelled, UserError
from fsosr.features.backbones import DEFAULT_BACKBONE, for_fine_patches
from fsosr.features.choice import choose_backbone
from fsosr.features.converted import converted_path
from fsosr.features.devices import DEVICE_TITLES, choose_device, working_device
from fsosr.features.features import Features, Pixels, Runtime
from fsosr.features.space import FeatureSpace
from fsosr.features.tuning import Tuning
from fsosr.features.weights import find_weights
from fsosr.features.workers import Placement, in_order
from fsosr.images.decode import open_image
from fsosr.images.region import WHOLE, Region
from fsosr.progress import OnProgress, Progress, silent


class Extractor:
    """Cheap to make: the model is loaded on first need.

    backbone: a preset, a timm name, or the path of local weights or of a checkpoint of `fsgui train`.
    cluster: the address of a Dask scheduler whose workers see the same files.
    fine: it is the extractor that another's `fine` gives.
    copied: it is made from another extractor, whose device, and so whose precision, it keeps unchecked.
    """

    def __init__(
        self,
        backbone: str = DEFAULT_BACKBONE,
        device: str = "auto",
        cluster: str | None = None,
        fine: bool = False,
        tuning: Tuning | None = None,
        copied: bool = False,
    ) -> None:
        self.backbone, self._is_fine = choose_backbone(backbone), fine
        self.tuning = tuning
        if fine:
            self.backbone = for_fine_patches(self.backbone)
        self._name = self.backbone.path or backbone
        self.device = device if (cluster or copied) and device in DEVICE_TITLES else choose_device(device)
        self._runtime: Runtime | None = None
        self._loading = threading.Lock()
        self.placement = Placement(cluster, on_gpu=self.device != "cpu")

        precision = self.backbone.cpu_precision if self.device == "cpu" else "float16"
        self.space = FeatureSpace.of(self.backbone, precision).tuned(tuning.name if tuning else "")
        self._converted = replace(self.backbone, branched=bool(tuning))

    def __reduce__(self) -> tuple[object, ...]:
        return _worker_extractor, (self._name, self.device, self.space, self._is_fine, self.tuning)

    @property
    def description(self) -> str:
        """What runs where, for the user."""
        title = self.backbone.title + (", tuned" if self.tuning else "")
        place = DEVICE_TITLES[working_device(self.device)] + (" cluster" if self.placement.cluster else "")
        return f"{title}, {place}, {self.space.precision}"

    @cached_property
    def fine(self) -> "Extractor":
        """The extractor whose patch maps show small subjects best, with the same weights."""
        if for_fine_patches(self.backbone) == self.backbone:
            return self
        return Extractor(self._name, self.device, self.placement.cluster, fine=True, copied=True)

    def prepare(self, on_progress: OnProgress = silent) -> None:
        """Download, convert and load the model now. A cluster's workers each do that for themselves."""
        if not self.placement.cluster:
            self._loaded(on_progress)

    def converted_file(self, on_progress: OnProgress) -> Path:
        """The ONNX file that an extractor on the CPU runs."""
        self._loaded(on_progress)
        return converted_path(self._converted)

    def side_needed(self, region: Region) -> int:
        """How long the picture's shorter side should be for the region to be seen sharply."""
        return round(self._loaded().size / region.shorter_side)

    def pixels(self, picture: Image.Image, region: Region = WHOLE) -> Pixels:
        """The region squeezed into the model's square. Nothing is cropped: the subject may be at an edge."""
        size = self._loaded().size
        return np.asarray(picture.resize((size, size), Image.Resampling.BICUBIC, region.box(*picture.size)))

    def embed(self, pixels: Sequence[Pixels], patches: bool = False, digests: Sequence[str] = ()) -> Features:
        """`digests` are those of the pictures' files, by which a tuning knows what it was tuned on."""
        features = self._loaded().embed(np.stack(pixels), patches)
        return self.tuning.merge(features, digests or [""] * len(pixels)) if self.tuning else features

    def _loaded(self, on_progress: OnProgress = silent) -> Runtime:
        with self._loading:
            if self._runtime is None:
                try:
                    self._runtime = self._load(on_progress)
                except (UserError, Cancelled):
                    raise
                except Exception as error:  # It must not be taken for a fault of the image that needed it.
                    raise UserError(
                        f"{self.description} could not be loaded ({error}); try another backbone or device."
                    ) from error
            return self._runtime

    def _load(self, on_progress: OnProgress) -> Runtime:
        updates = self.tuning.updates.astype(np.float32) if self.tuning else None
        if self.device == "cpu":
            from fsosr.features.cpu import CpuRuntime

            return CpuRuntime(self._converted, on_progress, updates)
        from fsosr.features.branches import BranchedNetwork
        from fsosr.features.gpu import GpuRuntime
        from fsosr.features.network import Network, load_network

        weights = find_weights(self.backbone, on_progress)

        def load() -> Network:
            network = load_network(self.backbone, weights)
            return network if updates is None else BranchedNetwork(network, updates)

        return GpuRuntime(load, self.device)


@lru_cache(maxsize=2)
def _worker_extractor(
    backbone: str, device: str, space: FeatureSpace, fine: bool, tuning: Tuning | None
) -> Extractor:
    """An extractor that arrives with each task, but loads its model only once."""
    extractor = Extractor(backbone, device, fine=fine, tuning=tuning, copied=True)
    if extractor.space != space:
        raise UserError(
            "A worker would make other features; give it this version of fsgui and these weights."
        )
    return extractor


def extract_files(
    paths: Sequence[Path], extractor: Extractor, patches: bool = False, on_progress: OnProgress = silent
) -> Features:
    """The features of one or more files, past the cache. Raises `UnreadableImage` for a bad one."""
    extractor.prepare(on_progress)
    parts: list[Features] = []
    done = 0
    with closing(in_order(partial(_extract, extractor, patches), paths, extractor.placement)) as batches:
        for batch in batches:
            parts += batch
            done += sum(map(len, batch))
            on_progress(Progress("Reading images", done, len(paths)))
    return Features(
        np.concatenate([part.tokens for part in parts]),
        np.concatenate([part.patches for part in parts if part.patches is not None]) if patches else None,
    )


def _extract(extractor: Extractor, patches: bool, paths: Sequence[Path]) -> Features:
    side = extractor.side_needed(WHOLE)
    return extractor.embed([extractor.pixels(open_image(path, side)) for path in paths], patches)
