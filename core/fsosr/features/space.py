"""A feature space: all that shapes a feature. Features of two spaces are never mixed in a fit."""

from dataclasses import dataclass

from xxhash import xxh3_64_hexdigest

from fsosr.features.backbones import Backbone

# Sessions and caches refer to a space by the hash of this text, so its spelling is part of their format.
_KEY_TEXT = (
    "(Backbone(title='', model={model!r}, size={size}, revision={revision!r}, path='', int8={int8}, "
    "summary=''), 1)"
)
_CLOSE, _TUNED = "-close", "-tuned-"


@dataclass(frozen=True)
class FeatureSpace:
    """Its key is made of named fields.

    A field counts only in the spaces that set it, so a new one orphans no cache and no saved recogniser.
    """

    backbone: Backbone
    precision: str

    @property
    def key(self) -> str:
        backbone = self.backbone
        text = _KEY_TEXT.format(
            model=backbone.model, size=backbone.size, revision=backbone.revision, int8=backbone.int8
        )
        optional = {"blocks": backbone.blocks, "branched": int(backbone.branched)}
        text += "".join(f" {name}={value}" for name, value in sorted(optional.items()) if value)
        return f"{self.precision}-{xxh3_64_hexdigest(text.encode())}"


def are_alike(space: str, other: str) -> bool:
    """Whether two keys differ in their precision at most, as they do between devices."""
    return space.partition("-")[2] == other.partition("-")[2]


def tuned_space(space: str, tuning: str) -> str:
    """The key for the same backbone's features of whole items with the tuning of that name, or with none."""
    return whole_space(space).partition(_TUNED)[0] + (tuning and _TUNED + tuning)


def tuning_of(space: str) -> str:
    return whole_space(space).partition(_TUNED)[2]


def close_space(space: str) -> str:
    """The key for the features that the same backbone makes of each item's subject."""
    return whole_space(space) + _CLOSE


def whole_space(space: str) -> str:
    return space.removesuffix(_CLOSE)


def is_close(space: str) -> bool:
    return space.endswith(_CLOSE)
