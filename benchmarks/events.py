"""How well the events that are found match the true scenes of field sets, with and without a clock.

    python -m benchmarks.events FIELD_SET...

Precision is the share of the pairs of frames in one event that are of one scene; recall is the reverse.
"""

import sys
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from sklearn.metrics.cluster import pair_confusion_matrix

from benchmarks.field_sets import FieldSet
from fsosr.images.decode import open_source
from fsosr.images.thumbnail import THUMBNAIL_SIDE
from fsosr.scenes.frames import FrameInfo, Frames, FrameSources, Root
from fsosr.scenes.grouping import Grouping, group_frames

START = datetime(2024, 1, 1)
AT_STATION = "as taken, at a station"
CLOCKS: dict[str, Callable[[int, FrameInfo], datetime | None]] = {
    "as taken": lambda _, frame: frame.taken,
    AT_STATION: lambda _, frame: frame.taken,
    "none": lambda *_: None,
    "2 s apart, without a pause": lambda number, _: START + timedelta(seconds=2 * number),
}


def read(path: Path) -> FrameInfo:
    with open_source(path) as source:
        _, facts = source.decode(THUMBNAIL_SIDE)
    return FrameInfo(0, path.name, facts.pixel_hash, facts.taken, facts.device, facts.sketch)


def group(columns: Frames, sources: FrameSources, at_station: bool = False) -> Grouping:
    usable, roots = np.ones(len(columns), bool), [Root("card", True)]
    return group_frames(columns, usable, sources.listed(), roots, at_stations=at_station)


def main(folders: list[Path]) -> None:
    print("| set | clock | scenes | events | precision | recall |\n|---|---|---|---|---|---|")
    for folder in folders:
        field, sources = FieldSet(folder, folder), FrameSources()
        frames = [read(path) for path in field.paths]
        for name, clock in CLOCKS.items():
            columns = sources.columns(each._replace(taken=clock(n, each)) for n, each in enumerate(frames))
            events = group(columns, sources, name == AT_STATION).event
            pairs = pair_confusion_matrix(field.scenes, events)
            shares = [
                f"{pairs[1, 1] / all_:.0%}" if all_ else "" for all_ in (pairs[:, 1].sum(), pairs[1].sum())
            ]
            print(
                "|",
                " | ".join(map(str, [field.name, name, len(set(field.scenes)), len(set(events)), *shares])),
                "|",
            )
    many = np.resize(sources.columns(frames), 1_000_000)
    many["picture"] = np.random.default_rng(0).permutation(len(many))
    many["milliseconds"] += np.arange(len(many)) // len(frames) * 10**10
    start = time.process_time()
    group(many, sources)
    print(f"\nGrouping {len(many):,} files takes {time.process_time() - start:.1f} s of processor time.")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
