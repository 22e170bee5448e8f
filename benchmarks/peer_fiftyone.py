"""FiftyOne's `compute_embeddings` with the recipe's backbone. `scan.py --fiftyone PYTHON` runs it.

python benchmarks/peer_fiftyone.py FOLDER...
"""

import os
import sys

from recipe import TRANSFORM, load_model


def embed(folders: list[str]) -> None:
    os.environ["FIFTYONE_DO_NOT_TRACK"] = "true"
    import fiftyone
    from fiftyone.utils.torch import TorchImageModel, TorchImageModelConfig

    dataset = fiftyone.Dataset()
    for folder in folders:
        dataset.add_images_dir(folder)
    config = {
        "model": load_model(),
        "transforms": TRANSFORM,
        "ragged_batches": False,
        "embeddings_layer": "head",
    }
    model = TorchImageModel(TorchImageModelConfig(config))
    embeddings = dataset.compute_embeddings(model, batch_size=32, num_workers=2, skip_failures=False)
    assert embeddings.shape == (len(dataset), 384)
    dataset.delete()


if __name__ == "__main__":
    embed(sys.argv[1:])
