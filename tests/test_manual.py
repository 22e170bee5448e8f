"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from fsgui.__main__ import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language, page="commands.md"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def test_the_commands_run(job, monkeypatch):
    monkeypatch.chdir(job.file.parent)
    for line in examples("sh")[0].splitlines():
        outcome = CliRunner().invoke(cli, shlex.split(line)[1:], catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output
    assert len(list(Path("labelled").glob("*/*.jpg"))) > 9


def test_the_python_examples_run(job, monkeypatch, capsys):
    monkeypatch.chdir(job.file.parent)
    for name in ("birds", "new"):
        shutil.copytree(job.cache, f"{name}.fsgui-cache")
    for example in examples("python"):
        exec(example, {})
    assert len(list(Path("birds/wren").iterdir())) == 3
    assert "100.0% right (10 of 10" in capsys.readouterr().out


def test_the_quality_example_runs(job, monkeypatch):
    monkeypatch.chdir(job.file.parent)
    job.start().close()
    Path("test/fish").mkdir(parents=True)
    for path in job.of("fish"):
        shutil.copy(path, "test/fish")
    exec(examples("python", "quality.md")[0], {})
    assert "Spot checks" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
