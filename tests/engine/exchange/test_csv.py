import codecs
import csv
import io
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest

from fsosr.errors import UserError
from fsosr.exchange.csv_table import write_csv
from fsosr.exchange.export import export
from fsosr.results import Result, Status

ROOT = Path("photos").absolute()


def as_csv(results):
    stream = io.BytesIO()
    write_csv(results, stream)
    return stream.getvalue()


def rows_of(results):
    return list(csv.DictReader(io.StringIO(as_csv(results).decode(), newline="")))


def test_a_program_reads_every_column():
    result = Result(
        ROOT, "été/1.jpg", Status.SUGGESTED, "a, b", "a, b", 0.5, 0.25, "", datetime(2024, 5, 6, 7, 0, 0, 5)
    )
    result = replace(result, subject_score=0.75, box=(0, 0.25, 0.5, 1), camera="north", event="north #2")
    assert rows_of([result]) == [
        {
            "path": "été/1.jpg",
            "status": "suggested",
            "label": "a, b",
            "best_class": "a, b",
            "confidence": "0.5000",
            "unknown_score": "0.25",
            "note": "",
            "root": str(ROOT),
            "taken": "2024-05-06 07:00:00",
            "subject_score": "0.75",
            "box": "0.0000 0.2500 0.5000 1.0000",
            "camera": "north",
            "event": "north #2",
            "rank": "",
            "exported_label": "a, b",
        }
    ]


def test_scores_that_crowd_the_ends_keep_their_order():
    scores = [1e-30, 2e-30, 1 - 2e-15, 1 - 1e-15]
    rows = rows_of([Result(ROOT, "1.jpg", Status.UNKNOWN, unknown_score=score) for score in scores])
    assert [float(row["unknown_score"]) for row in rows] == scores


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_no_cell_is_a_formula_and_the_path_still_opens(text):
    [row] = rows_of([Result(ROOT, text, Status.CONFIRMED, text, text, note=text)])
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row.values())
    assert Path(row["root"], row["path"]) == ROOT / text


def test_a_file_is_marked_for_excel_and_lists_every_image(album, tmp_path):
    for status in Status:
        album.add(f"{status}.png", status=status)
    report = album.export(tmp_path / "out.csv", "csv", include="confirmed")
    assert (tmp_path / "out.csv").read_bytes() == codecs.BOM_UTF8 + as_csv(album.results)
    assert report.written == dict.fromkeys(Status, 1)


def export_in_another_run(request):
    script = (
        "import pickle, sys; from fsosr.exchange.export import export; export(pickle.load(sys.stdin.buffer))"
    )
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps(request), check=True)


def export_to_a_drive_with_a_coarse_clock(request):
    export(request)
    os.utime(request.destination, (1_700_000_000, 1_700_000_000))


@pytest.mark.parametrize("first_export", [export_in_another_run, export_to_a_drive_with_a_coarse_clock])
def test_an_untouched_table_is_replaced(album, tmp_path, first_export):
    first = album.add("1.png", "robin")
    first_export(album.request(tmp_path / "out.csv", "csv"))
    album.results = [replace(first, label="wren")]
    album.export(tmp_path / "out.csv", "csv")
    assert [b"wren" in path.read_bytes() for path in tmp_path.glob("*.csv")] == [True]


def test_each_edited_table_is_kept(album, tmp_path):
    album.add("1.png", "robin")
    table = tmp_path / "out.csv"
    album.export(table, "csv")
    for number, label in enumerate([b"raven", b"wren"], start=1):
        edited = table.read_bytes().replace(b"robin", label)
        table.write_bytes(edited)
        assert f"out.backup-{number}.csv" in str(album.export(table, "csv"))
        assert (tmp_path / f"out.backup-{number}.csv").read_bytes() == edited
        assert b"robin" in table.read_bytes()


def test_an_unrelated_table_is_refused(album, tmp_path):
    (tmp_path / "out.csv").write_text("path,label\n1.png,robin\n")
    with pytest.raises(UserError, match="not a table of results"):
        album.export(tmp_path / "out.csv", "csv")
    assert (tmp_path / "out.csv").read_text() == "path,label\n1.png,robin\n"
