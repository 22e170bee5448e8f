"""The second network, which the `thorough` preset joins to the first, and which also reads text."""

import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from fsosr.errors import UserError
from fsosr.features.backbones import Backbone
from fsosr.images.identity import file_digest

THOROUGH = "thorough"
"""The preset that is the default backbone with the second network."""
THOROUGH_SUMMARY = "balanced, then SigLIP too: fewer mistakes, and it knows names and phrases"
SECOND = "the second network"
"""What an extractor calls it."""
REPOSITORY = "google/siglip-base-patch16-224"
DOWNLOAD_MB = 815
WEIGHTS_FILE, TOKENIZER_FILE = "model.safetensors", "tokenizer.json"
IMAGE_TOWER, TEXT_TOWER = f"{REPOSITORY} images", f"{REPOSITORY} texts"
_REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"


def second_network(tower: str = IMAGE_TOWER) -> Backbone:
    """One of its halves. FSGUI_SIGLIP names a folder with its files, for a computer that is offline."""
    backbone = Backbone("SigLIP", tower, revision=_REVISION, int8=True)
    if not (folder := os.environ.get("FSGUI_SIGLIP")):
        return backbone
    weights = Path(folder, WEIGHTS_FILE).absolute()
    if not (weights.is_file() and weights.with_name(TOKENIZER_FILE).is_file()):
        raise UserError(
            f"FSGUI_SIGLIP names {folder}; copy {WEIGHTS_FILE} and {TOKENIZER_FILE} there from "
            f"https://huggingface.co/{REPOSITORY}."
        )
    return replace(backbone, path=str(weights), revision=_digest(weights, weights.stat().st_mtime_ns))


@lru_cache(maxsize=1)
def _digest(path: Path, mtime_ns: int) -> str:
    with path.open("rb") as stream:
        return file_digest(stream)
