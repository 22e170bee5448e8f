"""Prints the recognition table from the results of two runs of `benchmarks.network.tasks`.

python -m benchmarks.network.table BEFORE.json AFTER.json
"""

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.feature_sets import percent, print_table
from benchmarks.network.tasks import ANSWERS, SHARES, SHOTS
from fsosr.arrays import Floats
from fsosr.research.evaluation.folder import honesty

_TOO_MANY_FLAGGED = 0.2

Column = Callable[[str], Floats]
"""From a measure's name to its value in each of some tasks."""


def where(records: list[dict], **wanted: object) -> Column:
    chosen = [record for record in records if wanted.items() <= record.items()]
    return lambda name: np.array([record[name] for record in chosen if name in record], float)


def mean_of(name: str) -> Callable[[Column], str]:
    def mean(column: Column) -> str:
        values = column(name)[np.isfinite(column(name))]
        return percent(values, interval=False) if len(values) else "–"

    return mean


FLAGGING: dict[str, Callable[[Column], str]] = {
    "novel found at 8%": mean_of("found"),
    "AUROC": mean_of("auroc"),
    "novel flagged": mean_of("unknown_recall"),
    "known flagged": mean_of("known_flagged"),
    "bad tasks": lambda column: percent(column("known_flagged") > _TOO_MANY_FLAGGED, interval=False),
    "known at 0.9 or more": mean_of("sure_known"),
    "errors / claimed": lambda column: f"{honesty(column('sure_errors'), column('claimed_errors')).mean:.1f}",
}
BY_SET = {
    "accuracy": mean_of("accuracy"),
    "novel found at 8%": mean_of("found"),
    "known flagged": mean_of("known_flagged"),
    "bad tasks": FLAGGING["bad tasks"],
    "errors / claimed": FLAGGING["errors / claimed"],
    "answered until 95%": mean_of("effort"),
    "costly answers": mean_of("costly"),
}


def cells(
    measures: dict[str, Callable[[Column], str]], runs: list[list[dict]], **wanted: object
) -> Iterator[str]:
    for measure in measures.values():
        values = [measure(where(records, **wanted)) for records in runs]
        yield "" if values[0] == "–" else " → ".join(values)


def main(runs: list[list[dict]]) -> None:
    stages = [(SHOTS, 0, SHARES), (SHOTS, ANSWERS, SHARES), (1, 0, SHARES[2:])]
    rows = (
        [
            f"{share:.0%}",
            f"{shots} + {answers}",
            *cells(FLAGGING, runs, share=share, shots=shots, answers=answers),
        ]
        for shots, answers, shares in stages
        for share in shares
    )
    print_table("Flagging and confidence", ["novel share", "examples + answers", *FLAGGING], rows)
    first = {"shots": SHOTS, "answers": 0}
    names = dict.fromkeys(record["set"] for record in runs[0])
    by_set = [[name, *cells(BY_SET, runs, set=name, **first)] for name in names]
    print_table("By set", ["set", *BY_SET], [*by_set, ["**all**", *cells(BY_SET, runs, **first)]])
    for share in SHARES[1:]:
        before, after = (where(records, share=share, **first)("found") for records in runs)
        gain = percent((after - before)[np.isfinite(before)])
        print(f"Gain in novel images found at 8%, at {share:.0%} novel: {gain}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=Path, nargs=2)
    main([json.loads(file.read_text()) for file in parser.parse_args().results])
