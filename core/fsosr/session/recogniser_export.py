"""Exporting the recogniser itself: what goes into the file, and which sessions cannot give one."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fsosr.errors import UserError
from fsosr.exchange.export import ExportRequest
from fsosr.exchange.export.manifest import ExportReport
from fsosr.exchange.export.pipeline import export_with
from fsosr.images.region import WHOLE
from fsosr.methods.registry import DEFAULT_METHOD
from fsosr.progress import Job, OnProgress

if TYPE_CHECKING:
    from fsosr.detectors.detector import Frame
    from fsosr.onnx_export.recogniser import WholeRecogniser
    from fsosr.session.project import Project

_CHECKED, _CHECKED_CLOSELY = 100, 30


def preview_recogniser(project: "Project") -> ExportReport:
    whole, notes = _whole(project), []
    if (project.contents.shown & project.catalogue.has_box).any():
        notes.append("Give it one object at a time, cut out.")
        if (recogniser := project.recognition.state.recogniser) and recogniser.uses_sizes:
            notes.append("It does not weigh an object's size, as this session does.")
    elif whole.background_model and (project.contents.grouping.sizes > 1).any():
        notes.append("It judges each image alone, without the motion and the other frames of its event.")
    for depth, ranges in project.catalogue.ranges.items():
        limits = ", ".join(f"{black:g} to {white:g}" for black, white in ranges)
        notes.append(f"First scale images of the type {depth} to eight bits, from the range {limits}.")
    count = len(whole.classes)
    what = f"the recogniser, with {count:,} class{'' if count == 1 else 'es'}"
    what += " and the tuned backbone" if whole.tuning else ""
    return ExportReport({}, {}, Path(), notes, recogniser=what)


def export_recogniser(project: "Project", path: Path) -> Job[ExportReport]:
    """Write the recogniser as it answers now. The file is checked on some of the session's images."""
    from fsosr.detectors.detector import Frame

    whole, catalogue = _whole(project), project.catalogue
    at_hand = np.flatnonzero(project.contents.shown & project.features.at_hand)
    items = catalogue.distinct(at_hand)[: _CHECKED_CLOSELY if whole.background_model else _CHECKED]
    samples = [
        Frame(0, path, catalogue.picture_key(item), whole.region, (), ())
        for item, path in zip(items.tolist(), catalogue.paths(items), strict=True)
    ]
    request = ExportRequest([], [], path, "onnx")
    return partial(_write, whole, samples, request, preview_recogniser(project))


def _write(
    whole: "WholeRecogniser",
    samples: list["Frame"],
    request: ExportRequest,
    preview: ExportReport,
    on_progress: OnProgress,
) -> ExportReport:
    from fsosr.exchange.export.onnx_file import OnnxFile

    report = export_with(OnnxFile(whole, samples), request, on_progress)
    return replace(report, recogniser=preview.recogniser, notes=report.notes + preview.notes)


def refuse_unless_exportable(project: "Project") -> None:
    recognition = project.recognition
    planned = recognition.recipe if recognition.learns else recognition.state.model
    if not planned.method.exportable:
        raise UserError(f"The method {planned.name} cannot be exported as ONNX; switch to {DEFAULT_METHOD}.")


def _whole(project: "Project") -> "WholeRecogniser":
    from fsosr.onnx_export.recogniser import WholeRecogniser

    recognition, decisions, features = project.recognition, project.decisions, project.features
    learnt, model, request = recognition.state.learnt, recognition.state.model, recognition.needs.request()
    refuse_unless_exportable(project)
    if learnt.recogniser is None:
        raise UserError("There is no recogniser to export yet; add some examples first.")
    if recognition.learns and model.name != recognition.recipe.name:
        raise UserError("The method is still being fitted; export it once that is done.")
    if not set(learnt.recogniser.classes.tolist()) <= decisions.classes.keys():
        raise UserError("The frozen recogniser has a class that was since deleted; unfreeze it to export it.")
    # It raises an error if the weights are gone, or are no longer the same.
    extractor = features.extraction(request.whole()).extractor
    return WholeRecogniser(
        features.locate(request.backbone),
        extractor.tuning,
        learnt.recogniser,
        model.second is not None,
        learnt.background_model if model.space.of_crops else None,
        learnt.region or WHOLE,
        [decisions.classes[id_].name for id_ in learnt.recogniser.classes.tolist()],
        recognition.rule,
    )
