"""anomalib's AnomalyDINO with its default settings. `close_look.py --anomalib PYTHON` runs it.

python benchmarks/peer_anomalib.py FOLDER GOOD OUT.csv
"""

import csv
import sys
from pathlib import Path

import torch
from PIL import Image
from torchvision.transforms.v2.functional import to_dtype, to_image


@torch.no_grad()
def score_folder(folder: Path, good: Path, out: Path) -> None:
    from anomalib.models import AnomalyDINO

    transform, model = AnomalyDINO.configure_pre_processor().transform, AnomalyDINO().model

    def pixels(path: Path) -> torch.Tensor:
        return transform(to_dtype(to_image(Image.open(path).convert("RGB")), scale=True))[None]

    model.train()
    for path in sorted(good.iterdir()):
        model(pixels(path))
    model.fit()
    model.eval()
    with out.open("w", newline="", encoding="utf-8") as stream:
        table = csv.writer(stream)
        table.writerow(["path", "subject_score"])
        table.writerows(
            [path.name, model(pixels(path)).pred_score.item()] for path in sorted(folder.iterdir())
        )


if __name__ == "__main__":
    score_folder(*map(Path, sys.argv[1:]))
