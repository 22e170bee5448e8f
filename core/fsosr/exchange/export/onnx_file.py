"""The recogniser as one ONNX file, which is checked on some images before it is published."""

from collections.abc import Sequence
from pathlib import Path

import onnx

from fsosr.detectors.detector import Frame
from fsosr.errors import UserError
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.pipeline import OneFile
from fsosr.onnx_export.check import check
from fsosr.onnx_export.graph import build
from fsosr.onnx_export.recogniser import WholeRecogniser
from fsosr.progress import Progress
from fsosr.wording import counted


class OnnxFile(OneFile):
    """One that is made without a recogniser can only check a destination."""

    def __init__(self, whole: WholeRecogniser | None = None, samples: Sequence[Frame] = ()) -> None:
        self._whole, self._samples = whole, samples

    def write(self, manifest: Manifest, draft: Path) -> None:
        assert self._whole is not None
        manifest.on_progress(Progress("Writing the recogniser"))
        onnx.save(build(self._whole, manifest.on_progress), draft, "protobuf")
        agreement = check(draft, self._whole, self._samples, manifest.on_progress)
        if not agreement.tried:
            raise UserError(
                "Nothing was exported, because none of the session's images is at hand to check the file on; "
                "relink them, or scan a few."
            )
        tally = f"a scan's verdict on {agreement.same} of {counted(agreement.tried)}"
        if not agreement.is_close:
            raise UserError(
                f"Nothing was exported, because the file failed its check: it gave {tally}, and its "
                f"probabilities were off by {agreement.gap:.1%}. Please report this."
            )
        manifest.notes.append(f"It gave {tally}.")
