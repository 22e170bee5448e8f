"""The networks that turn an image into features: one record each, and the presets."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Backbone:
    """All that shapes an image's features, but for the precision.

    model: timm's name for it; empty for a checkpoint of `fsgui train`.
    size: the side of the square that it is shown; 0 for the model's own.
    revision: the commit of its weights on the hub, or the hash of the file at `path`.
    int8: whether its features are known to survive quantisation.
    blocks: how many of a vision transformer's blocks are run; 0 for all.
    branched: whether it also runs the branches of a tuning, which it is given with each image.
    """

    title: str
    model: str
    size: int = 0
    revision: str = "main"
    path: str = ""
    int8: bool = False
    summary: str = ""
    blocks: int = 0
    branched: bool = False

    @property
    def cpu_precision(self) -> str:
        return "int8" if self.int8 else "float32"


def _dinov2_small(size: int, summary: str) -> Backbone:
    revision = "4610ca143709d58a633b6397a74412c2c3842454"
    return Backbone(
        "DINOv2-S", "vit_small_patch14_dinov2.lvd142m", size, revision, int8=True, summary=summary
    )


PRESETS = {
    "fast": _dinov2_small(112, "DINOv2-S at 112 px: about twice as fast, for large, distinct subjects"),
    "balanced": _dinov2_small(154, "DINOv2-S at 154 px: right for most folders"),
    "best": Backbone(
        "DINOv2-B",
        "vit_base_patch14_dinov2.lvd142m",
        224,
        "4685c99dabffe5affac90bd99dbffd25801ae58d",
        int8=True,
        summary="DINOv2-B at 224 px: several times slower, for fine differences and small subjects",
    ),
}
DEFAULT_BACKBONE = "balanced"
MAP_BACKBONE = Backbone("ResNet-18", "resnet18.a1_in1k", revision="491b427b45c94c7fb0e78b5474cc919aff584bbf")
"""What the object detector sees with. It gives a map of features for a picture of any size."""
_FINE_MODELS = {PRESETS[name].model for name in ("balanced", "best")}


def for_fine_patches(backbone: Backbone) -> Backbone:
    """The same weights, set to tell small flaws. The last blocks of DINOv2 add nothing to that."""
    return replace(backbone, size=308, blocks=9) if backbone.model in _FINE_MODELS else backbone
