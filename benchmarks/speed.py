"""Every figure on the speed page that needs no other program, in one run.

    python -m benchmarks.speed WORK SMALL_IMAGES CAMERA_JPEGS

WORK keeps the made-up sessions for the next run, and needs about 25 GB.
"""

import shutil
import subprocess
import sys
from pathlib import Path


def main(work: Path, small: Path, camera: Path) -> None:
    shutil.rmtree(work / "million", ignore_errors=True)
    runs: list[tuple[object, ...]] = [
        ("scan", small, "--images", 1000),
        ("scan", camera, "--images", 200),
        ("scale", work),
        ("window", "--keep", work),
        ("map", "--keep", work),
        ("million", work / "million"),
    ]
    for name, *arguments in runs:
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments)], check=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
