"""Whether an exported file gives the verdicts that our own code gives, image by image."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from PIL import Image

from fsosr.arrays import Floats
from fsosr.detectors.detector import Frame, read_picture
from fsosr.detectors.subject import SubjectDetector
from fsosr.features.cache import Cache
from fsosr.features.cpu import open_session
from fsosr.features.workers import in_order
from fsosr.images.decode import UnreadableImage
from fsosr.onnx_export.recogniser import WholeRecogniser
from fsosr.progress import OnProgress, Progress
from fsosr.scoring.events import Observations
from fsosr.scoring.labelling import decide
from fsosr.subjects.close_look import CloseLook, crop_of

_UNKNOWN = -1
_LEAST_AGREEMENT = 0.99
_MOST_USUAL_GAP = 0.01


class Agreement(NamedTuple):
    """How many images were `tried`, and how many got the `same` label from the file as from a scan.

    `gap` is the median difference between the two confidences.
    """

    tried: int
    same: int
    gap: float

    @property
    def is_close(self) -> bool:
        """One image may always lie on a border, where rounding decides."""
        allowed = max(1, (1 - _LEAST_AGREEMENT) * self.tried)
        return self.same > 0 and self.tried - self.same <= allowed and self.gap <= _MOST_USUAL_GAP


class _Verdict(NamedTuple):
    """label: a place among the classes. confidence: the probability of the class that leads."""

    label: int
    confidence: float


def check(file: Path, whole: WholeRecogniser, frames: Sequence[Frame], on_progress: OnProgress) -> Agreement:
    """Each image is judged on its own, as if it were in no event. Unreadable ones are passed over."""
    session = open_session(file)

    def both(frames: Sequence[Frame]) -> list[tuple[_Verdict, _Verdict]]:
        pairs = []
        for frame in frames:
            with suppress(UnreadableImage):
                picture = read_picture(frame, whole.min_side)
                pairs.append((_ours(whole, frame, picture), _exported(session, whole, picture)))
        return pairs

    pairs: list[tuple[_Verdict, _Verdict]] = []
    with closing(in_order(both, frames, whole.extractor.placement)) as batches:
        for batch in batches:
            pairs += [pair for run in batch for pair in run]
            on_progress(Progress("Checking the file", len(pairs), len(frames)))
    gaps = [abs(ours.confidence - exported.confidence) for ours, exported in pairs]
    same = sum(ours.label == exported.label for ours, exported in pairs)
    return Agreement(len(pairs), same, float(np.median(gaps or [np.nan])))


def _exported(
    session: onnxruntime.InferenceSession, whole: WholeRecogniser, picture: Image.Image
) -> _Verdict:
    chances, unknown = session.run(["chances", "unknown_score"], {"image": np.asarray(picture)})
    return _Verdict(_UNKNOWN if unknown > whole.rule.threshold else chances.argmax(), float(chances.max()))


def _ours(whole: WholeRecogniser, frame: Frame, picture: Image.Image) -> _Verdict:
    scorer, rule = whole.scorer, whole.rule
    scores = scorer.score(*_embedded(whole, frame, picture), np.full(1, np.nan), rule.closed_set)
    [best], [is_flagged] = decide(
        rule,
        scorer.background_column,
        scores.best,
        scores.named,
        scores.unknown,
        scores.missed,
        scores.false_alarms,
    )
    return _Verdict(_UNKNOWN if is_flagged else int(best), float(scores.probabilities[0, best]))


def _embedded(whole: WholeRecogniser, frame: Frame, picture: Image.Image) -> tuple[Floats, Observations]:
    extractor, scorer, seen = whole.extractor, whole.scorer, Observations.none(1)
    if whole.background_model:
        # The graph looks for no info bars. The cache is only read for the other frames of an event.
        background = replace(whole.background_model, skips_bars=False)
        [close_up] = CloseLook(SubjectDetector(background, extractor, Cache(Path())), extractor)([frame])
        if close_up is None:
            raise UnreadableImage(frame.path, "it has changed")
        [found] = close_up.findings.detections
        features, seen.peaks[0] = close_up.features, (found.motion, found.appearance)
        part = crop_of(found.box, frame.region, *picture.size)
    else:
        features, part = extractor.embed([extractor.pixels(picture, frame.region)]), frame.region
    if second := whole.second:
        features = replace(features, second=second.embed([second.pixels(picture, part)]).class_token)
    return scorer.method.embed(scorer.weights, features), seen
