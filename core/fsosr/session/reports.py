"""What a session's longer calls tell the user, as plain values."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from fsosr.arrays import Arrays
from fsosr.features.space import FeatureSpace
from fsosr.features.tuning import Tuning
from fsosr.methods.registry import RETRAINED_METHOD
from fsosr.retraining.decision import Comparison
from fsosr.wording import counted, itemised, tallied


@dataclass(frozen=True)
class BoxReport:
    """An import `added` this many objects to this many `images`. `labelled` counts objects by status."""

    added: int
    images: int
    labelled: dict[str, int] = field(default_factory=dict)
    empty: int = 0
    """The images in which the detector found nothing, now accepted as the background class."""
    unused: dict[str, int] = field(default_factory=dict)
    """Counts what could not be used, by cause."""
    notes: list[str] = field(default_factory=list)
    """Sentences on how the source was read, where the counts do not show it."""

    def __str__(self) -> str:
        parts = [f"Added {counted(self.added, 'object')}" + bool(self.added) * f" in {counted(self.images)}"]
        if labels := tallied(self.labelled):
            parts.append(f"labels: {labels}")
        if self.empty:
            parts.append(f"{counted(self.empty)} without a detection accepted as empty")
        if unused := itemised(self.unused):
            parts.append(f"not used: {unused}")
        return " ".join(["; ".join(parts) + ".", *self.notes])


@dataclass
class ScanReport:
    """A scan `found` image files, and `read` the new and changed ones. `left_out` counts others by reason."""

    found: int = 0
    read: int = 0
    missing: int = 0
    unreadable: dict[Path, str] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    boxes: BoxReport | None = None

    def __str__(self) -> str:
        parts = [f"{counted(self.found)}, {self.read:,} new or changed"]
        if self.unreadable:
            parts.append(f"{len(self.unreadable):,} unreadable")
        if self.missing:
            parts.append(f"{self.missing:,} labelled but missing")
        return _sentence(parts, self.left_out) + (f" {self.boxes}" if self.boxes else "")


@dataclass
class CardReport:
    """`copied` files went to the new `folder`. The survey had the `skipped` ones already."""

    folder: Path | None
    copied: int
    skipped: int
    scan: ScanReport | None = None

    def __str__(self) -> str:
        if self.folder is None:
            return f"The survey has all {counted(self.skipped, 'file')} of this card already."
        skipped = f"; {self.skipped:,} were there already" if self.skipped else ""
        return f"Copied {counted(self.copied, 'file')} to {self.folder} and checked them{skipped}."


@dataclass
class ExamplesReport:
    """What became of the images that were given as examples.

    moved: how many are in another class's folder than last time, and have changed class.
    kept: how many already had another label from the user, which stays.
    removed: how many the user had taken out before. They stay out.
    conflicts: the files whose picture was given to several classes, each with those classes.
    unused: the images that were not read, each with the reason.
    """

    added: int = 0
    moved: int = 0
    kept: int = 0
    removed: int = 0
    conflicts: dict[Path, list[str]] = field(default_factory=dict)
    unreadable: dict[Path, str] = field(default_factory=dict)
    unused: dict[Path, str] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        parts = [f"Added {counted(self.added, 'example')}"]
        if self.moved:
            parts.append(f"{self.moved:,} that you moved to another folder changed class")
        if self.kept:
            parts.append(f"{self.kept:,} kept the label that you gave them")
        if self.removed:
            parts.append(f"{self.removed:,} that you removed stayed out")
        if self.conflicts:
            path, names = next(iter(self.conflicts.items()))
            parts.append(
                f"{len(self.conflicts):,} left out because the same picture was given to two classes, "
                f"such as {path.name} ({' and '.join(names)})"
            )
        if self.unreadable:
            path, cause = next(iter(self.unreadable.items()))
            parts.append(f"{len(self.unreadable):,} unreadable, such as {path.name}: {cause}")
        for reason, count in Counter(self.unused.values()).items():
            path = next(path for path, its_reason in self.unused.items() if its_reason == reason)
            parts.append(f"{count:,} left out, such as {path.name}: {reason}")
        return _sentence(parts, self.left_out)


@dataclass(frozen=True)
class RelinkReport:
    found: int
    still_missing: int

    def __str__(self) -> str:
        return f"Found {counted(self.found)} again; {self.still_missing:,} with labels still missing."


@dataclass(frozen=True)
class Retrained:
    """A retrained `icor` model, compared with the `current` method.

    before, after: the open accuracy of the current method, and of the retrained model.
    mined: the ids of the images that it took as negatives. classes: the ids of the classes that it knew.
    space: the features that it was trained on. taught: a fingerprint of the labels that it was trained on.
    """

    current: str
    before: float
    after: float
    mined: list[int]
    classes: list[int] = field(repr=False)
    weights: Arrays = field(repr=False)
    space: FeatureSpace = field(repr=False)
    taught: str = field(repr=False)
    same_method: bool = field(repr=False)

    @property
    def takes_over(self) -> bool:
        """Whether it replaces the current model unasked: only in an `icor` session, and if it is no worse."""
        return self.same_method and self.after >= self.before

    def __str__(self) -> str:
        return (
            f"Open accuracy on held-out labels: {self.before:.1%} with {self.current} as it is, "
            f"{self.after:.1%} with {RETRAINED_METHOD} retrained on {counted(len(self.mined), 'negative')}."
        )


@dataclass(frozen=True)
class TunedBackbone:
    """A backbone tuned on so many `labels`. `mined` are the ids of the images that it took as negatives.

    `space` is the feature space of the backbone before any tuning.
    """

    comparison: Comparison
    mined: list[int]
    tuning: Tuning = field(repr=False)
    space: FeatureSpace = field(repr=False)
    labels: int

    @property
    def before(self) -> float:
        """The accuracy on held-out labels of the recogniser in use."""
        return self.comparison.before.accuracy

    @property
    def after(self) -> float:
        return self.comparison.after.accuracy

    @property
    def takes_over(self) -> bool:
        """Whether it replaces the backbone in use unasked."""
        return self.comparison.takes_over()

    def __str__(self) -> str:
        return str(self.comparison)


def _sentence(parts: list[str], left_out: dict[str, int]) -> str:
    others = [f"{count:,} left out: {reason}" for reason, count in left_out.items()]
    return "; ".join(parts + others).rstrip(".") + "."
