"""All that a session recognises an image with."""

from dataclasses import dataclass
from functools import cached_property

from fsosr.detectors.subject import BackgroundModel
from fsosr.features.extractor import Extractor
from fsosr.features.second import SECOND
from fsosr.features.tuning import Tuning
from fsosr.images.region import Region
from fsosr.methods.auto.joining import joins_second
from fsosr.subjects.close_look import SMALLEST_CROP
from fsosr.subjects.judging import SubjectJudge


@dataclass(frozen=True)
class Portable:
    """classes: a name for each of the recogniser's. finder: None if it looks at the whole of the region."""

    backbone: str
    tuning: Tuning | None
    judge: SubjectJudge
    finder: BackgroundModel | None
    region: Region
    classes: list[str]
    threshold: float
    missed_share: float

    @cached_property
    def extractor(self) -> Extractor:
        """On the CPU, whatever the session runs on. It takes every image for a new one, as the file will."""
        return Extractor(self.backbone, "cpu", tuning=self.tuning and Tuning(self.tuning.updates, {}))

    @cached_property
    def second(self) -> Extractor | None:
        return Extractor(SECOND, "cpu") if joins_second(self.judge.recogniser.weights) else None

    @property
    def min_side(self) -> int:
        """The shorter side below which a scan does not reduce a picture."""
        side = round(self.extractor.side_needed(self.region) / (SMALLEST_CROP if self.finder else 1))
        return max(side, self.second.side_needed(self.region)) if self.second else side
