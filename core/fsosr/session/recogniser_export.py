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
    from fsosr.onnx_export.recogniser import Portable
    from fsosr.session.project import Project

_CHECKED, _CHECKED_CLOSELY = 100, 30


def preview_recogniser(project: "Project") -> ExportReport:
    portable, notes = _portable(project), []
    if (project.contents.shown & project.catalogue.has_box).any():
        notes.append("Give it one object at a time, cut out.")
        if (recogniser := project.recognition.state.recogniser) and recogniser.uses_sizes:
            notes.append("It does not weigh an object's size, as this session does.")
    elif portable.background_model and (project.contents.grouping.sizes > 1).any():
        notes.append("It judges each image alone, without the motion and the other frames of its event.")
    count = len(portable.classes)
    what = f"the recogniser, with {count:,} class{'' if count == 1 else 'es'}"
    what += " and the tuned backbone" if portable.tuning else ""
    return ExportReport({}, {}, Path(), notes, recogniser=what)


def export_recogniser(project: "Project", path: Path) -> Job[ExportReport]:
    """As it answers now. The file is checked on some of the session's images."""
    from fsosr.detectors.detector import Frame

    portable, catalogue = _portable(project), project.catalogue
    at_hand = np.flatnonzero(project.contents.shown & project.features.at_hand)
    items = catalogue.distinct(at_hand)[: _CHECKED_CLOSELY if portable.background_model else _CHECKED]
    samples = [
        Frame(0, path, catalogue.file_of(item).digest, portable.region, (), ())
        for item, path in zip(items.tolist(), catalogue.paths(items), strict=True)
    ]
    request = ExportRequest([], [], path, "onnx")
    return partial(_write, portable, samples, request, preview_recogniser(project))


def _write(
    portable: "Portable",
    samples: list["Frame"],
    request: ExportRequest,
    preview: ExportReport,
    on_progress: OnProgress,
) -> ExportReport:
    from fsosr.exchange.export.onnx_file import OnnxFile

    report = export_with(OnnxFile(portable, samples), request, on_progress)
    return replace(report, recogniser=preview.recogniser, notes=report.notes + preview.notes)


def refuse_unless_portable(project: "Project") -> None:
    recognition = project.recognition
    planned = recognition.recipe if recognition.learns else recognition.state.model
    if not planned.method.portable:
        raise UserError(f"The method {planned.name} cannot be exported as ONNX; switch to {DEFAULT_METHOD}.")


def _portable(project: "Project") -> "Portable":
    from fsosr.onnx_export.recogniser import Portable

    recognition, decisions, features = project.recognition, project.decisions, project.features
    learnt, model, request = recognition.state.learnt, recognition.state.model, recognition.needs.request()
    refuse_unless_portable(project)
    if learnt.recogniser is None:
        raise UserError("There is no recogniser to export yet; add some examples first.")
    if recognition.learns and model.name != recognition.recipe.name:
        raise UserError("The method is still being fitted; export it once that is done.")
    if not set(learnt.recogniser.classes.tolist()) <= decisions.classes.keys():
        raise UserError("The frozen recogniser has a class that was since deleted; unfreeze it to export it.")
    # It raises an error if the weights are gone, or are no longer the same.
    extractor = features.extraction(request.whole()).extractor
    return Portable(
        features.locate(request.backbone),
        extractor.tuning,
        learnt.recogniser,
        model.second is not None,
        learnt.background_model if model.space.of_crops else None,
        learnt.region or WHOLE,
        [decisions.classes[id_].name for id_ in learnt.recogniser.classes.tolist()],
        recognition.rule,
    )
