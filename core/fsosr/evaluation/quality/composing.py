"""Putting a quality report together, with the sentences that say what it rests on."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from fsosr.evaluation.quality.findings import warnings_about
from fsosr.evaluation.quality.measuring import NONE, Tested, cells, class_qualities, figures
from fsosr.evaluation.quality.report import Basis, Preview, QualityReport
from fsosr.evaluation.quality.spot_check import SpotCheckReport
from fsosr.wording import counted, listed


class Assessment(NamedTuple):
    """What a test found, and the sentences that describe it. `as_new` is as `figures` takes it."""

    basis: Basis
    rests_on: list[str]
    tested: Tested
    as_new: Tested | None = None


class ReportedSession(NamedTuple):
    """The session that a report is about. The two functions take an image's id."""

    title: str
    recogniser: str
    names: Mapping[int, str]
    background: int | None
    name_of: Callable[[int], str]
    preview_of: Callable[[int], Preview]


def compose(
    session: ReportedSession, assessment: Assessment, checks: Sequence[SpotCheckReport]
) -> QualityReport:
    tested, names, background = assessment.tested, session.names, session.background
    rates, classes = figures(tested, background, assessment.as_new), class_qualities(tested, names)
    warnings = warnings_about(rates, classes, None if background is None else names[background])
    return QualityReport(
        title=session.title,
        made=datetime.now().astimezone(),
        basis=assessment.basis,
        recogniser=session.recogniser,
        rests_on=assessment.rests_on,
        warnings=warnings,
        figures=rates,
        classes=classes,
        cells=cells(tested, names, session.name_of, session.preview_of),
        spot_checks=list(checks),
    )


def of_answers(tested: Tested, as_new: Tested | None, untested: Sequence[str], frozen: bool) -> Assessment:
    """untested: the classes whose examples are all of one scene."""
    rests_on = [
        f"The figures rest on {_extent(tested)} that were confirmed or rejected in this session. "
        "Each was judged by a recogniser that had learnt from the other scenes only.",
        "These images are not a random sample of the folder: examples tend to be clear cases, and the review "
        "order picks the hardest. Only a spot check or a test folder gives figures for a whole folder.",
    ]
    if (tested.truth == NONE).any():
        rests_on.append(
            "The novel images are rejected ones. The recogniser had learnt from others like them, "
            "so a kind that is wholly new is harder to catch."
        )
    if untested:
        rests_on.append(f"Not tested, for lack of a second scene: {listed(untested)}.")
    if frozen:
        rests_on.append("The recogniser had to learn anew for this. Only a test folder tests the frozen one.")
    return Assessment(Basis.ANSWERS, rests_on, tested, as_new)


def of_test_folder(
    tested: Tested, name: str, novel: Sequence[str], left_out: Mapping[str, int], scanned: int = 0
) -> Assessment:
    """novel: the subfolders that are no class. left_out: how many images were not tested, by reason.

    scanned: how many of the tested images the session has as well.
    """
    rests_on = [
        f"The figures rest on {_extent(tested)} in the test folder “{name}”, whose labels the recogniser "
        "never saw. They hold for other images that are like these, and have the same mix of classes."
    ]
    if novel:
        rests_on.append(f"These subfolders are no class, so their images count as novel: {listed(novel)}.")
    if scanned:
        rests_on.append(
            f"The session has scanned {scanned:,} of these images, so it may have learnt from them without "
            "their labels. New images are a stricter test."
        )
    rests_on += [f"Left out: {counted(count)} {reason}." for reason, count in left_out.items() if count]
    return Assessment(Basis.TEST_FOLDER, rests_on, tested)


def _extent(tested: Tested) -> str:
    images, scenes = len(tested.ids), len(np.unique(tested.scenes))
    return counted(images) + (f" from {counted(scenes, 'scene')}" if scenes < images else "")
