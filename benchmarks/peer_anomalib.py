"""One of anomalib's models with its default settings. `close_look.py --anomalib PYTHON` runs it.

python benchmarks/peer_anomalib.py Patchcore|AnomalyDINO FOLDER GOOD OUT.csv
"""

import csv
import sys
from pathlib import Path

import torch
from PIL import Image
from torchvision.transforms.v2.functional import to_dtype, to_image


@torch.no_grad()
def score_folder(name: str, folder: Path, good: Path, out: Path) -> None:
    from anomalib import models

    module = getattr(models, name)()
    transform, model = module.configure_pre_processor().transform, module.model

    def pixels(path: Path) -> torch.Tensor:
        return transform(to_dtype(to_image(Image.open(path).convert("RGB")), scale=True))[None]

    model.train()
    for path in sorted(good.iterdir()):
        model(pixels(path))
    module.fit()
    model.eval()
    with out.open("w", newline="", encoding="utf-8") as stream:
        table = csv.writer(stream)
        table.writerow(["path", "subject_score"])
        table.writerows(
            [path.name, model(pixels(path)).pred_score.item()] for path in sorted(folder.iterdir())
        )


if __name__ == "__main__":
    score_folder(sys.argv[1], *map(Path, sys.argv[2:]))
