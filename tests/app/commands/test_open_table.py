import itertools
import os
import time
from pathlib import Path
from types import SimpleNamespace

from click.testing import CliRunner

from fsgui.__main__ import cli
from fsosr.session.intake import watching


def test_a_watch_goes_on_while_its_table_is_open_in_excel(job, tmp_path, monkeypatch):
    table, spare, rename = tmp_path / "out.csv", tmp_path / "out.new-1.csv", os.replace
    late = job.of("fir")[0].rename(tmp_path / "late.jpg")

    def as_on_windows(source, target):
        if Path(target) == table and table.exists():
            raise PermissionError(13, "Access is denied")
        rename(source, target)

    def while_idle(seconds):
        if spare.exists() and "late.jpg" in spare.read_text("utf-8"):
            raise KeyboardInterrupt
        if table.exists() and late.exists():
            late.rename(job.photos / late.name)

    job.start().close()
    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(time, "sleep", while_idle)
    run = CliRunner().invoke(
        cli, ["scan", str(job.photos), "--session", str(job.file), "--watch", "--out", str(table)]
    )

    assert run.exit_code == 0
    assert "out.csv is open in another program" in run.stderr
    assert "late.jpg" not in table.read_text("utf-8")


def test_a_watch_says_once_that_its_folder_is_gone(job, tmp_path, monkeypatch):
    rests, clock = itertools.count(), itertools.count(0, 0.1)

    def while_idle(seconds):
        if job.photos.exists():
            job.photos.rename(tmp_path / "away")
        if next(rests) > 500:
            raise KeyboardInterrupt

    job.start().close()
    monkeypatch.setattr(time, "sleep", while_idle)
    monkeypatch.setattr(watching, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    run = CliRunner().invoke(cli, ["scan", str(job.photos), "--session", str(job.file), "--watch"])
    assert (run.exit_code, run.stderr.count("is gone")) == (0, 1)
