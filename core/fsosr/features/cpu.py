"""Running a backbone on the CPU, with ONNX Runtime and without torch."""

from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf, NoSuchFile

from fsosr.arrays import Floats
from fsosr.features.backbones import Backbone
from fsosr.features.converted import converted_path, make_converted
from fsosr.features.features import Features, Pixels
from fsosr.progress import OnProgress

_FATAL_ONLY = 4


class CpuRuntime:
    """Each image runs alone on its caller's thread.

    Alone, its activations fit the core's cache, and their int8 scale cannot depend on other images.
    """

    def __init__(self, backbone: Backbone, on_progress: OnProgress, updates: Floats | None = None) -> None:
        """`updates` are a tuning's, for a backbone that is branched."""
        self._updates = {} if updates is None else {"updates": updates}
        self._session = open_converted(backbone, on_progress)
        self.size: int = self._session.get_inputs()[0].shape[1]

    def embed(self, pixels: Pixels, patches: bool) -> Features:
        wanted = ["tokens", "patches"] if patches else ["tokens"]
        outputs = [self._session.run(wanted, {"pixels": image[None]} | self._updates) for image in pixels]
        return Features(*(np.concatenate(rows, dtype=np.float16) for rows in zip(*outputs, strict=True)))


def open_converted(backbone: Backbone, on_progress: OnProgress) -> onnxruntime.InferenceSession:
    """The backbone's ONNX file, which is made first if it is absent or damaged."""
    path = converted_path(backbone)
    try:
        return open_session(path)
    except (NoSuchFile, InvalidProtobuf, InvalidArgument, Fail):
        if path.exists():
            path.unlink()
        make_converted(backbone, path, on_progress)
        return open_session(path)


def open_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
