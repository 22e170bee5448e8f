"""Recognition does not get worse on the real images that ship with scikit-learn.

Its handwritten digits (Alpaydin and Kaynak, 1998) are in the order of the forms that were filled in, about
130 to a form, so the start and the end of the set share no form.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import timm
import torch
from PIL import Image
from sklearn.datasets import load_digits, load_sample_images
from sklearn.metrics import roc_auc_score

from fsosr import Session
from fsosr.arrays import unit
from fsosr.features.backbones import PRESETS
from fsosr.features.extractor import Extractor, extract_files
from fsosr.features.weights import find_weights
from fsosr.progress import silent

EXAMPLES, FOLDER = slice(0, 650), slice(900, None, 3)
SHOTS = 5
STRANGERS = [(0, 1), (2, 3), (4, 5), (6, 7), (8, 9)]
"""Each task leaves two digits without examples. Means over five tasks differ little between CPUs."""


class Figures(NamedTuple):
    accuracy: float
    auroc: float
    strangers_flagged: float
    known_flagged: float
    confidence_gap: float


def write_digits(folder):
    digits = load_digits()
    rows = np.arange(len(digits.target))

    def write(row, place):
        place.mkdir(parents=True, exist_ok=True)
        ink = Image.fromarray((255 - digits.images[row] * 255 / 16).astype(np.uint8))
        ink.resize((64, 64), Image.Resampling.BICUBIC).save(place / f"{digits.target[row]}-{row}.png")

    for digit in range(10):
        for part in np.array_split(rows[EXAMPLES][digits.target[EXAMPLES] == digit], SHOTS):
            write(part[len(part) // 2], folder / "examples" / str(digit))
    for row in rows[FOLDER]:
        write(row, folder / "folder")


def measure(folder, strangers):
    with Session.open(folder / "digits.fsgui", create=True, device="cpu") as session:
        for digit in sorted(set(range(10)) - set(strangers)):
            session.add_examples(str(digit), folder / "examples" / str(digit))
        session.scan(folder / "folder")
        results = session.results(folder / "folder")
    # The next task starts afresh, but for the cached features.
    (folder / "digits.fsgui").unlink()
    truth = np.array([int(result.relative[0]) for result in results])
    strange = np.isin(truth, strangers)
    right = truth == [int(result.best_class) for result in results]
    flagged = np.array([result.status == "unknown" for result in results])
    confidence = np.array([result.confidence for result in results if result.status == "suggested"])
    return Figures(
        accuracy=right[~strange].mean(),
        auroc=roc_auc_score(strange, [result.unknown_score for result in results]),
        strangers_flagged=flagged[strange].mean(),
        known_flagged=flagged[~strange].mean(),
        confidence_gap=confidence.mean() - right[~flagged].mean(),
    )


def test_digits_are_recognised_and_strangers_flagged(tmp_path):
    """The margins allow for other rounding, which moves strangers flagged by 5 points and accuracy by 2."""
    write_digits(tmp_path)
    mean = Figures(*np.mean([measure(tmp_path, strangers) for strangers in STRANGERS], axis=0))
    assert mean.accuracy > 0.86, mean
    assert mean.auroc > 0.86, mean
    assert mean.strangers_flagged > 0.38, mean
    assert mean.known_flagged < 0.08, mean
    assert abs(mean.confidence_gap) < 0.12, mean


def test_a_photo_reaches_the_backbone_whole_and_in_its_colours():
    """Small grey digits are still recognised when cropped or with their channels mixed up."""
    paths, backbone = list(map(Path, load_sample_images().filenames)), PRESETS["balanced"]
    weights = {"file": find_weights(backbone, silent)}
    model = timm.create_model(backbone.model, True, pretrained_cfg_overlay=weights, img_size=backbone.size)
    prepare = timm.data.create_transform(
        backbone.size, interpolation="bicubic", crop_pct=1, crop_mode="squash"
    )
    with torch.no_grad():
        expected = model.eval()(torch.stack([prepare(Image.open(path)) for path in paths])).numpy()
    found = extract_files(paths, Extractor(device="cpu")).class_token
    assert (unit(found) * unit(expected)).sum(axis=1).min() > 0.97
