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
from fsosr.portable.recogniser import Portable
from fsosr.progress import OnProgress, Progress
from fsosr.subjects.close_look import CloseLook, crop_of
from fsosr.subjects.judging import Observations

_UNKNOWN = -1
_LEAST_AGREEMENT = 0.99
_MOST_USUAL_GAP = 0.01


class Agreement(NamedTuple):
    """Of the images that were `tried`, how many got the `same` label. gap: the median one in confidence."""

    tried: int
    same: int
    gap: float

    @property
    def is_close(self) -> bool:
        """One image may always lie on a border, where rounding decides."""
        allowed = max(1, (1 - _LEAST_AGREEMENT) * self.tried)
        return self.same > 0 and self.tried - self.same <= allowed and self.gap <= _MOST_USUAL_GAP


class _Verdict(NamedTuple):
    """label: a place among the classes. confidence: the best chance but the background class's."""

    label: int
    confidence: float


def check(file: Path, portable: Portable, frames: Sequence[Frame], on_progress: OnProgress) -> Agreement:
    """Each image is judged on its own, as if it were in no event. Unreadable ones are passed over."""
    session = open_session(file)

    def both(frames: Sequence[Frame]) -> list[tuple[_Verdict, _Verdict]]:
        pairs = []
        for frame in frames:
            with suppress(UnreadableImage):
                picture = read_picture(frame, portable.min_side)
                pairs.append((_ours(portable, frame, picture), _exported(session, portable, picture)))
        return pairs

    pairs: list[tuple[_Verdict, _Verdict]] = []
    with closing(in_order(both, frames, portable.extractor.placement)) as batches:
        for batch in batches:
            pairs += [pair for run in batch for pair in run]
            on_progress(Progress("Checking the file", len(pairs), len(frames)))
    gaps = [abs(ours.confidence - exported.confidence) for ours, exported in pairs]
    same = sum(ours.label == exported.label for ours, exported in pairs)
    return Agreement(len(pairs), same, float(np.median(gaps or [np.nan])))


def _exported(session: onnxruntime.InferenceSession, portable: Portable, picture: Image.Image) -> _Verdict:
    chances, unknown = session.run(["chances", "unknown_score"], {"image": np.asarray(picture)})
    return _Verdict(
        _UNKNOWN if unknown > portable.threshold else chances.argmax(), _confidence(portable, chances)
    )


def _ours(portable: Portable, frame: Frame, picture: Image.Image) -> _Verdict:
    judge, recogniser = portable.judge, portable.judge.recogniser
    embedded, seen = _embedded(portable, frame, picture)
    chances, verdicts, background = judge.judge(embedded, seen)
    best, is_flagged = verdicts.best[0], verdicts.unknown[0] > portable.threshold
    if judge.gate and np.isfinite(background.risk[0]):
        if background.risk[0] <= portable.missed_share:
            best, is_flagged = judge.gate.background, False
        else:
            is_flagged |= best == judge.gate.background
    return _Verdict(
        _UNKNOWN if is_flagged else int(recogniser.classes.searchsorted(best)),
        _confidence(portable, chances[0]),
    )


def _confidence(portable: Portable, chances: Floats) -> float:
    return float(chances[~portable.judge.is_background].max(initial=0))


def _embedded(portable: Portable, frame: Frame, picture: Image.Image) -> tuple[Floats, Observations]:
    extractor, recogniser, seen = portable.extractor, portable.judge.recogniser, Observations.none(1)
    if portable.finder:
        # The cache is only read for the other frames of an event.
        [close_up] = CloseLook(SubjectDetector(portable.finder, extractor, Cache(Path())), extractor)([frame])
        if close_up is None:
            raise UnreadableImage(frame.path, "it has changed")
        [found] = close_up.findings.detections
        features, seen.peaks[0] = close_up.features, (found.motion, found.appearance)
        part = crop_of(found.box, frame.region, *picture.size)
    else:
        features, part = extractor.embed([extractor.pixels(picture, frame.region)]), frame.region
    if second := portable.second:
        features = replace(features, second=second.embed([second.pixels(picture, part)]).class_token)
    return recogniser.method.embed(recogniser.weights, features), seen
