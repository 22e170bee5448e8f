"""The whole graph, and its file."""

import json

import ndonnx as ndx
import numpy as np
import onnx
from ndonnx import Array

from fsosr.features.extractor import Extractor
from fsosr.portable.methods import SCORING
from fsosr.portable.operators import as_stored, floats, run
from fsosr.portable.pixels import evened, reduced, resized
from fsosr.portable.recogniser import Portable
from fsosr.portable.subject import find_subject, focused, placed_in
from fsosr.portable.verdict import judged
from fsosr.progress import OnProgress
from fsosr.subjects.close_look import CLIPPED_PERCENT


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


def build(portable: Portable, on_progress: OnProgress) -> onnx.ModelProto:
    backbone, recogniser = _Backbone(portable.extractor, on_progress), portable.judge.recogniser
    second = portable.second and _Backbone(portable.second, on_progress)
    image = ndx.argument(shape=("height", "width", 3), dtype=ndx.uint8)
    picture, box = reduced(image, portable.min_side), ndx.asarray(np.array(portable.region, float))
    if portable.finder:
        fine = _Backbone(portable.extractor.fine, on_progress)
        patch_map = fine(resized(picture, fine.size, box))[1]
        subject = find_subject(portable.finder, patch_map, fine.cells, picture, portable.region)
        box, distance = placed_in(subject.crop, portable.region), subject.distance
        crop = evened(resized(picture, backbone.size, box), backbone.size, CLIPPED_PERCENT)
        tokens = as_stored(focused(*backbone(crop), backbone.cells, subject))
    else:
        tokens, distance = backbone(resized(picture, backbone.size, box))[0], None
    second_token = second(resized(picture, second.size, box))[0][-1, 0, :] if second else None
    scores = SCORING[type(recogniser.method)](recogniser.weights, recogniser.memory, tokens, second_token)
    chances, unknown = judged(portable.judge, scores, distance, portable.threshold, portable.missed_share)
    chances, unknown = ndx.reshape(chances, (len(portable.classes),)), ndx.reshape(unknown, ())
    model = ndx.build({"image": image}, {"chances": chances, "unknown_score": unknown})
    about = {"classes": portable.classes, "threshold": portable.threshold, "min_side": portable.min_side}
    onnx.helper.set_model_props(model, {name: json.dumps(value) for name, value in about.items()})
    model.producer_name = "fsgui"
    return model
