"""The memory of a first `fsgui scan` of very many images.

    python -m benchmarks.million WORK [IMAGES]

Their features are made up and cached beforehand (see `synthetic`), so all but the decoder and the backbone
is run.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import cost, fsgui
from benchmarks.synthetic import MadeUp


def main(work: Path, images: int = 1_000_000) -> None:
    made_up = MadeUp(work, images)
    made_up.forget_session()
    with TemporaryDirectory(dir=work) as scratch:
        support, table = Path(scratch, "support"), Path(scratch, "scan.csv")
        for name, paths in made_up.examples().items():
            (support / name).mkdir(parents=True)
            for path in paths:
                shutil.copy(path, support / name)
        scan = "scan", made_up.images, "--support", support, "--session", made_up.session, "--out", table
        taken, memory = cost(fsgui(*scan))
        with table.open("rb") as rows:
            print(f"{sum(1 for _ in rows) - 1:,} rows, {taken:.0f} s, peak memory {memory:.2f} GB")
    made_up.forget_session()


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
