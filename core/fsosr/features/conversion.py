"""The program that turns a backbone into an ONNX file. `converted.py` starts it, once for each backbone."""

import json
import os
import sys
import threading
from pathlib import Path

from fsosr.errors import UserError
from fsosr.features.backbones import Backbone


def convert(backbone: Backbone, weights: Path, destination: Path) -> None:
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic

    from fsosr.features.network import load_network

    network = load_network(backbone, weights)
    pixels = torch.zeros(1, network.size, network.size, 3, dtype=torch.uint8)
    torch.onnx.export(
        network,
        (pixels,),
        destination,
        input_names=["pixels"],
        output_names=["tokens", "patches"],
        opset_version=20,
        external_data=False,
        dynamo=False,
    )
    if backbone.int8:
        quantize_dynamic(
            destination,
            destination,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    backbone, weights, destination = sys.argv[1:]
    try:
        convert(Backbone(**json.loads(backbone)), Path(weights), Path(destination))
    except UserError as error:
        sys.exit(str(error))
    except Exception as error:  # The exporter has many ways to fail on a model that it cannot follow.
        cause = error.strerror if isinstance(error, OSError) else type(error).__name__
        sys.exit(
            f"The backbone could not be prepared for the CPU ({cause}); "
            f"check that there is room in {Path(destination).parents[1]}, or choose another."
        )


if __name__ == "__main__":
    main()
