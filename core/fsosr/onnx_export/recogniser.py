"""All that a session recognises an image with."""

from dataclasses import dataclass
from functools import cached_property

from fsosr.detectors.subject import BackgroundModel
from fsosr.features.extractor import Extractor
from fsosr.features.second import SECOND
from fsosr.features.tuning import Tuning
from fsosr.images.region import Region
from fsosr.scoring.labelling import Rule
from fsosr.scoring.scorer import Scorer
from fsosr.subjects.close_look import SMALLEST_CROP


@dataclass(frozen=True)
class WholeRecogniser:
    """classes: a name for each of the scorer's. background_model: None if it looks at the whole region."""

    backbone: str
    tuning: Tuning | None
    scorer: Scorer
    has_second: bool
    background_model: BackgroundModel | None
    region: Region
    classes: list[str]
    rule: Rule

    @cached_property
    def extractor(self) -> Extractor:
        """On the CPU, whatever the session runs on. It takes every image for a new one, as the file will."""
        return Extractor(self.backbone, "cpu", tuning=self.tuning and Tuning(self.tuning.updates, {}))

    @cached_property
    def second(self) -> Extractor | None:
        return Extractor(SECOND, "cpu") if self.has_second else None

    @property
    def min_side(self) -> int:
        """The shorter side below which a scan does not reduce a picture."""
        side = round(
            self.extractor.side_needed(self.region) / (SMALLEST_CROP if self.background_model else 1)
        )
        return max(side, self.second.side_needed(self.region)) if self.second else side
