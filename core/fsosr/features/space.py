"""A feature space: all that shapes a feature. Features of two spaces are never mixed in a fit."""

from dataclasses import dataclass, replace

from xxhash import xxh3_64_hexdigest

from fsosr.features.backbones import Backbone

# Sessions and caches know a network by the hash of this text, so its spelling is part of their format.
_NETWORK_TEXT = (
    "(Backbone(title='', model={model!r}, size={size}, revision={revision!r}, path='', int8={int8}, "
    "summary=''), 1)"
)
_CROPS, _TUNED = "-close", "-tuned-"


@dataclass(frozen=True)
class FeatureSpace:
    """Which features these are. `key` and `parse` turn it into text and back, for files.

    precision: that of the arithmetic, which depends on the device.
    network: a hash of the backbone's weights and input size.
    tuning: the name of the backbone's tuning, if it has one.
    of_crops: the features are of a crop around each item's subject, and not of the whole item.
    """

    precision: str
    network: str
    tuning: str = ""
    of_crops: bool = False

    @classmethod
    def of(cls, backbone: Backbone, precision: str) -> "FeatureSpace":
        text = _NETWORK_TEXT.format(
            model=backbone.model, size=backbone.size, revision=backbone.revision, int8=backbone.int8
        )
        # A later field counts only where it is set, so that it leaves the keys of older caches as they are.
        optional = {"blocks": backbone.blocks, "branched": int(backbone.branched)}
        text += "".join(f" {name}={value}" for name, value in sorted(optional.items()) if value)
        return cls(precision, xxh3_64_hexdigest(text.encode()))

    @classmethod
    def parse(cls, key: str) -> "FeatureSpace":
        untuned, _, tuning = key.removesuffix(_CROPS).partition(_TUNED)
        precision, _, network = untuned.partition("-")
        return cls(precision, network, tuning, key.endswith(_CROPS))

    @property
    def key(self) -> str:
        """Its name in the cache's file names and in the session file."""
        return (
            f"{self.precision}-{self.network}{self.tuning and _TUNED + self.tuning}{_CROPS * self.of_crops}"
        )

    def whole(self) -> "FeatureSpace":
        return replace(self, of_crops=False)

    def cropped(self) -> "FeatureSpace":
        return replace(self, of_crops=True)

    def tuned(self, tuning: str) -> "FeatureSpace":
        """The same with the tuning of that name, or with none if the name is empty."""
        return replace(self, tuning=tuning)

    def is_like(self, other: "FeatureSpace | None") -> bool:
        """Whether the two differ in their precision at most, as they do between devices."""
        return other is not None and replace(other, precision=self.precision) == self


NO_SPACE = FeatureSpace("", "")
"""That of a session that has yet to make any features."""
