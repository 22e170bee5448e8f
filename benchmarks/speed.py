"""Every figure under "Speed" in README.md that needs no other program, in one run.

    python -m benchmarks.speed WORK SMALL_IMAGES CAMERA_JPEGS [TILES]

WORK keeps the made-up sessions for the next run, and needs about 20 GB. TILES has one subfolder per class,
and is scanned whole. A step that fails does not stop the others.
"""

import compileall
import os
import subprocess
import sys
import time
from pathlib import Path

import fsgui
import fsosr


def main(work: Path, small: Path, camera: Path, tiles: Path | None = None) -> None:
    for folder in filter(None, (small, camera, tiles)):
        if not folder.is_dir():
            sys.exit(f"There is no folder at {folder}.")
    runs: list[tuple[object, ...]] = [
        ("scan", small, "--images", 1000),
        ("scan", camera, "--images", 200),
        ("scan", small, "--images", 260, "--first-use"),
        ("one_image", small, camera),
        ("window", work),
        ("map", work),
        ("scale", work),
        *([("scan", tiles, "--whole")] if tiles else []),
        ("million", work),
    ]
    if not tiles:
        print("Without TILES, the scan of a whole real set is left out.")
    # A limit on threads would slow the recipe, and leave fsgui's scan as it is.
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    # An install has its bytecode, as the recipe's libraries do, whereas a clone may not.
    for package in (fsgui, fsosr):
        compileall.compile_dir(package.__path__[0], quiet=1)
    failed = []
    for name, *arguments in runs:
        line, start = [f"benchmarks.{name}", *map(str, arguments)], time.perf_counter()
        print(f"\n## python -m {' '.join(line)}\n", flush=True)
        # The last step's files must not be written out during this one.
        os.sync()
        if subprocess.run([sys.executable, "-m", *line], env=environment).returncode:
            failed.append(" ".join(line))
        print(f"(this step took {time.perf_counter() - start:.0f} s)", flush=True)
    if failed:
        sys.exit(f"These failed: {'; '.join(failed)}")


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
