"""The usual recipe, which is the baseline: DINOv2-S at 224 px in fp32, and cosine to the class means.

    python benchmarks/recipe.py FOLDER SUPPORT OUT.csv [DEVICE]

It is written as a user would write it, and shares no code with fsgui.
"""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path

import timm
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms
from torchvision.datasets.folder import is_image_file

TRANSFORM = transforms.Compose(
    [
        transforms.Resize(256, transforms.InterpolationMode.BICUBIC),
        transforms.CenterCrop(224),
        transforms.ToTensor(),
        transforms.Normalize(timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD),
    ]
)


class Pictures(Dataset[Tensor]):
    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Tensor:
        return TRANSFORM(Image.open(self.paths[index]).convert("RGB"))


def load_model() -> torch.nn.Module:
    return timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, img_size=224).eval()


def images_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if is_image_file(path.name))


@torch.inference_mode()
def class_tokens(paths: Sequence[Path], device: str = "cpu") -> Tensor:
    model, batches = load_model().to(device), DataLoader(Pictures(paths), batch_size=32, num_workers=2)
    return torch.cat([model(batch.to(device)).cpu() for batch in batches])


def label_folder(folder: Path, support: Path, out: Path, device: str = "cpu") -> None:
    examples, paths = images_under(support), images_under(folder)
    names = sorted({path.parent.name for path in examples})
    labels = torch.tensor([names.index(path.parent.name) for path in examples])
    known, queries = normalize(class_tokens(examples + paths, device)).split([len(examples), len(paths)])
    means = normalize(torch.stack([known[labels == label].mean(dim=0) for label in range(len(names))]))
    cosines, best = (queries @ means.T).max(dim=1)
    with out.open("w", newline="", encoding="utf-8") as stream:
        table = csv.writer(stream)
        table.writerow(["path", "best_class", "unknown_score"])
        for path, label, cosine in zip(paths, best.tolist(), cosines.tolist(), strict=True):
            table.writerow([path.relative_to(folder).as_posix(), names[label], -cosine])


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    label_folder(*map(Path, sys.argv[1:4]), *sys.argv[4:])
