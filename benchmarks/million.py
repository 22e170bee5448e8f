"""The memory of a first `fsgui scan` of very many images.

    python -m benchmarks.million WORK [IMAGES]

Their features are made up and cached beforehand, so all but the decoder and the backbone is run.
"""

import shutil
import sys
from pathlib import Path

from benchmarks.scale import CLASSES, command
from benchmarks.synthetic import make_images


def main(work: Path, images: int = 1_000_000) -> None:
    work.mkdir(parents=True)
    session, table = work / "s.fsgui", work / "scan.csv"
    for name, paths in make_images(session, images, CLASSES).items():
        (work / "support" / name).mkdir(parents=True)
        for path in paths:
            shutil.copy(path, work / "support" / name)
    _, memory = command(
        "scan", work / "images", "--support", work / "support", "--session", session, "--out", table
    )
    with table.open("rb") as rows:
        print(f"{sum(1 for _ in rows) - 1:,} rows, peak memory {memory:.2f} GB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
