"""The whole graph, and its file."""

import json

import ndonnx as ndx
import numpy as np
import onnx
from ndonnx import Array

from fsosr.features import Features
from fsosr.features.extractor import Extractor
from fsosr.onnx_export.operators import as_stored, floats, run
from fsosr.onnx_export.pixels import evened, reduced, resized
from fsosr.onnx_export.recogniser import WholeRecogniser
from fsosr.onnx_export.subject import find_subject, focused, placed_in
from fsosr.progress import OnProgress
from fsosr.scoring.events import Observations
from fsosr.scoring.judge import Scores
from fsosr.scoring.labelling import decide
from fsosr.subjects.close_look import CLIPPED_PERCENT

_NUDGE = 1e-4


class _Backbone:
    """An extractor's own ONNX file, as a part of the graph. Its patch map has `cells` along each side."""

    def __init__(self, extractor: Extractor, on_progress: OnProgress) -> None:
        self._network, self._tuning = onnx.load(extractor.converted_file(on_progress)), extractor.tuning
        graph = self._network.graph
        self.size, self.cells = (
            each.type.tensor_type.shape.dim[1].dim_value for each in (graph.input[0], graph.output[1])
        )

    def __call__(self, square: Array) -> tuple[Array, Array]:
        """`Extractor.embed`: the tokens and the patch map."""
        updates = {"updates": floats(self._tuning.updates)} if self._tuning else {}
        outputs = run(self._network, pixels=square[None, ...], **updates)
        tokens, patches = (as_stored(outputs[name][0, ...]) for name in ("tokens", "patches"))
        if self._tuning:
            tokens = ndx.concat([tokens[:, :2, :], ndx.mean(tokens[:, 2:, :], axis=1, keepdims=True)], axis=1)
        return tokens, patches


def build(whole: WholeRecogniser, on_progress: OnProgress) -> onnx.ModelProto:
    backbone, scorer = (
        _Backbone(whole.extractor, on_progress),
        whole.scorer.recorded(whole.has_second),
    )
    second = whole.second and _Backbone(whole.second, on_progress)
    image = ndx.argument(shape=("height", "width", 3), dtype=ndx.uint8)
    picture, box = reduced(image, whole.min_side), ndx.asarray(np.array(whole.region, float))
    if whole.background_model:
        fine = _Backbone(whole.extractor.fine, on_progress)
        patch_map = fine(resized(picture, fine.size, box))[1]
        subject = find_subject(whole.background_model, patch_map, fine.cells, picture, whole.region)
        box, distance = placed_in(subject.crop, whole.region), subject.distance
        crop = evened(resized(picture, backbone.size, box), backbone.size, CLIPPED_PERCENT)
        tokens = as_stored(focused(*backbone(crop), backbone.cells, subject))
    else:
        tokens, distance = backbone(resized(picture, backbone.size, box))[0], floats(np.nan)
    second_token = second(resized(picture, second.size, box))[0][-1:, 0, :] if second else None
    embedded = scorer.method.embed({}, Features(tokens[None, ...], second=second_token))  # type: ignore[arg-type]
    peaks = ndx.reshape(ndx.stack([floats(np.nan), distance]), (1, 2))
    alone = Observations(peaks, ndx.asarray([False]), ndx.asarray([0]))  # type: ignore[arg-type]
    chances, unknown = _outputs(whole, scorer.score(embedded, alone, floats([np.nan]), whole.rule.closed_set))
    model = ndx.build({"image": image}, {"chances": chances, "unknown_score": unknown})
    about = {"classes": whole.classes, "threshold": whole.rule.threshold, "min_side": whole.min_side}
    onnx.helper.set_model_props(model, {name: json.dumps(value) for name, value in about.items()})
    model.producer_name = "fsgui"
    return model


def _outputs(whole: WholeRecogniser, scores: Scores) -> tuple[Array, Array]:
    """The probabilities and the unknown score of a batch of one.

    The file's reader flags by the threshold and else takes the likeliest class. The background class and a
    closed set have other rules, so the outputs are moved just far enough for the reader's to agree.
    """
    rule, count = whole.rule, len(whole.classes)
    best, is_flagged = decide(
        rule,
        whole.scorer.background_column,
        scores.best,
        scores.named,
        scores.unknown,
        scores.missed,
        scores.false_alarms,
    )
    probabilities, is_best = ndx.reshape(scores.probabilities, (count,)), ndx.arange(count) == best
    own = ndx.maximum(ndx.max(ndx.where(is_best, probabilities, 0.0)), 1e-30)
    probabilities = ndx.where(is_best, own, ndx.minimum(probabilities, own * (1 - _NUDGE)))
    unknown = ndx.where(
        is_flagged,
        ndx.maximum(scores.unknown, rule.threshold + _NUDGE),
        ndx.minimum(scores.unknown, rule.threshold * (1 - _NUDGE)),
    )
    return ndx.reshape(probabilities, (count,)), ndx.reshape(unknown, ())
