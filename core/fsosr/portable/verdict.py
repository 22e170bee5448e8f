"""From one image's scores to its chances and its unknown score."""

import ndonnx as ndx
import numpy as np
from ndonnx import Array

from fsosr.arrays import Arrays
from fsosr.methods.boundary import STRAIGHT_LOG_ODDS
from fsosr.portable.methods import GraphEvidence
from fsosr.portable.operators import floats, gather, softmax
from fsosr.subjects import background
from fsosr.subjects.background import DISTANCE, LIKENESS, Gate
from fsosr.subjects.judging import RULED_OUT, WORTH_NAMING, SubjectJudge
from fsosr.subjects.scale import Scale

_TABLE_ROWS, _TABLE_SPREADS = 2**14, 8
_NUDGE = 1e-4


def calibrated(calibration: Arrays, logits: Array, strangeness: Array) -> tuple[Array, Array]:
    """`calibration.calibrated`."""
    if "allowances" in calibration:
        strangeness = strangeness - gather(floats(calibration["allowances"]), ndx.argmax(logits))
    centre, slope = calibration["boundary"].tolist()
    log_odds = STRAIGHT_LOG_ODDS * ndx.asinh(slope * (strangeness - centre) / STRAIGHT_LOG_ODDS)
    unknown = 1 / (1 + ndx.exp(-log_odds))
    return softmax(logits / calibration["temperature"].item()) * (1 - unknown), unknown


def judged(
    judge: SubjectJudge, scores: GraphEvidence, distance: Array | None, threshold: float, missed_share: float
) -> tuple[Array, Array]:
    """`SubjectJudge.judge` and the label that follows. `distance` is the close look's peak.

    The background class has a rule of its own, which the file's reader should not need to know. So the
    outputs are moved just far enough for the usual rule to give the same label.
    """
    recogniser, gate = judge.recogniser, judge.gate
    if gate is None or (gated := _gated(gate, scores.direction, distance, missed_share)) is None:
        return calibrated(recogniser.calibration, scores.logits, scores.strangeness)
    subject, passed = gated
    is_background = judge.is_background
    if is_background.all():
        named, unnamed, doubted = floats([0]), floats(1), ~passed
    else:
        logits = scores.logits - floats(RULED_OUT * is_background)
        named, unnamed = calibrated(recogniser.calibration, logits, scores.strangeness)
        doubted = ~passed & (subject < WORTH_NAMING)
    named, unknown = subject * named, subject * unnamed
    lead = ndx.max(named) * ndx.where(passed, floats(1 + _NUDGE), floats(1 - _NUDGE))
    of_background = ndx.where(
        passed | doubted, ndx.maximum(1 - subject, lead), ndx.minimum(1 - subject, lead)
    )
    unknown = ndx.where(passed, ndx.minimum(unknown, threshold * (1 - _NUDGE)), unknown)
    unknown = ndx.where(doubted, ndx.maximum(unknown, threshold + _NUDGE), unknown)
    return ndx.where(ndx.asarray(is_background), of_background, named), unknown


def _gated(
    gate: Gate, direction: Array, distance: Array | None, missed_share: float
) -> tuple[Array, Array] | None:
    """The chance of a subject, and whether the image passes as background. None if the gate has no scale.

    ONNX has no t distribution, so both are looked up in a table of the gate's own answers.
    """
    clues = {}
    if distance is not None:
        clues[DISTANCE] = ndx.log(distance + background.FLOORS[DISTANCE])
    if np.isfinite(gate.head).all():
        clues[LIKENESS] = ndx.concat([direction, floats([background.CONSTANT])]) @ floats(gate.head)
    first = next((clue for clue in clues if np.isfinite(gate.scales[clue, 0])), None)
    if first is None:
        return None
    score = ndx.stack(list(clues.values())) @ floats(gate.scales[first, list(clues)])
    scale = Scale.unpacked(gate.scales[first, 3:])
    sides = scale.background, scale.subjects, scale.guess
    reach = [side.mean + way * _TABLE_SPREADS * side.spread for side in sides for way in (-1, 1)]
    grid, step = np.linspace(min(reach), max(reach), _TABLE_ROWS, retstep=True)
    row = ndx.clip((score - min(reach)) / float(step) + 0.5, 0.0, _TABLE_ROWS - 1.0).astype(ndx.int64)
    return gather(floats(scale.chance(grid)), row), gather(ndx.asarray(scale.risk(grid) <= missed_share), row)
