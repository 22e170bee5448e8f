"""The program that turns a backbone into an ONNX file. `converted.py` starts it, once for each backbone."""

import io
import json
import os
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from fsosr.errors import UserError
from fsosr.features.backbones import MAP_BACKBONE, PRESETS, Backbone
from fsosr.features.second import IMAGE_TOWER, TEXT_TOWER
from fsosr.features.tuning import update_shape

# A few inputs of these blocks' last layers are so large that int8 would round all the others to zero.
_FLOAT_BLOCKS = {PRESETS["best"].model: (8, 9, 11), IMAGE_TOWER: (0, 5), TEXT_TOWER: (0,)}


def export(backbone: Backbone, weights: Path, destination: Path) -> None:
    """A graph for one image or text, in float32."""
    import torch

    from fsosr.features.branches import BranchedNetwork
    from fsosr.features.encoders.siglip import TextTower
    from fsosr.features.folding import fold_for_int8
    from fsosr.features.network import MapNetwork, load_network

    free_sides = None
    if backbone.model == TEXT_TOWER:
        network: torch.nn.Module = (tower := TextTower(weights).eval())
        inputs, outputs = {"ids": torch.zeros(1, tower.length, dtype=torch.int64)}, ["meaning"]
        fold_for_int8(tower.model)
    elif backbone == MAP_BACKBONE:
        network = MapNetwork(backbone, weights).eval()
        inputs, outputs = {"pixels": torch.zeros(1, 64, 96, 3, dtype=torch.uint8)}, ["map"]
        free_sides = ({1: 16 * torch.export.Dim("rows", min=2), 2: 16 * torch.export.Dim("columns", min=2)},)
    else:
        network = load_network(backbone, weights)
        inputs = {"pixels": torch.zeros(1, network.size, network.size, 3, dtype=torch.uint8)}
        outputs = ["tokens", "patches"]
        if backbone.int8:
            fold_for_int8(network.get_submodule("encoder.model"))
        if backbone.branched:
            network = BranchedNetwork(network)
            inputs["updates"] = torch.zeros(update_shape(network.encoder.model.embed_dim))
    torch.onnx.export(
        network,
        tuple(inputs.values()),
        destination,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=free_sides,
        # The first with attention as one operator.
        opset_version=23,
        external_data=False,
        # Its report has a tick mark, which the code pages of Windows lack.
        verbose=False,
    )


def quantise(path: Path, float_blocks: Sequence[int]) -> None:
    """Turn the linear layers to int8, in place, but for the last of each of those blocks."""
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic

    model = onnx.load(path)
    # The exporter keeps a layer's name only on its bias, which is added to the layer's product.
    biases = tuple(f"model.blocks.{block}.mlp.fc2.bias" for block in float_blocks)
    sums = [node for node in model.graph.node if node.op_type == "Add" and node.input[1].endswith(biases)]
    makers = {node.output[0]: node.name for node in model.graph.node}
    quantize_dynamic(
        model,
        path,
        ["MatMul"],
        nodes_to_exclude=[makers[node.input[0]] for node in sums],
        per_channel=True,
        # With 7-bit weights, the sums cannot saturate on CPUs without VNNI, so one file serves all of them.
        reduce_range=True,
        weight_type=QuantType.QInt8,
    )


def _end_with_parent(lifeline: str) -> None:
    """The parent holds this lock. Waiting on standard input instead can hang the loading of DLLs."""
    with FileLock(lifeline):
        os._exit(1)


def main() -> None:
    threading.Thread(target=_end_with_parent, args=[sys.argv[4]], daemon=True).start()
    # A standalone build would ignore PYTHONIOENCODING.
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    backbone, weights, destination = Backbone(**json.loads(sys.argv[1])), Path(sys.argv[2]), Path(sys.argv[3])
    try:
        export(backbone, weights, destination)
        if backbone.int8:
            quantise(destination, _FLOAT_BLOCKS.get(backbone.model, ()))
    except UserError as error:
        sys.exit(str(error))
    except Exception as error:  # The exporter has many ways to fail on a model that it cannot follow.
        cause, advice = repr(error)[:200], "choose another"
        if isinstance(error, OSError):
            cause, advice = str(error.strerror), f"check that there is room in {destination.parents[1]}"
        sys.exit(f"The backbone could not be prepared for the CPU ({cause}); {advice}.")


if __name__ == "__main__":
    main()
