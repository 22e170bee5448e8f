"""The manual's examples run, its API reference is current, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from fsgui.__main__ import cli
from fsosr import Session

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "benchmarks/README.md", *MANUAL]


def run_commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    for line in "".join(blocks).splitlines():
        outcome = CliRunner().invoke(cli, shlex.split(line, comments=True)[1:], catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output


def run_python(heading):
    text = (ROOT / "docs/python.md").read_text("utf-8")
    exec(re.search(rf"## {heading}\n.*?```python\n(.*?)```", text, re.DOTALL)[1], {})


def links(page):
    """The file and the anchor of each link within the project."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def here(job, monkeypatch):
    """The job, in the working folder."""
    monkeypatch.chdir(job.file.parent)
    return job


@pytest.fixture
def tested(here):
    """The job as a saved session, beside a test folder of fish."""
    here.start().close()
    Path("test/fish").mkdir(parents=True)
    for path in here.of("fish"):
        shutil.copy(path, "test/fish")


def test_the_commands_run(here):
    run_commands("commands.md")
    assert len(list(Path("labelled").glob("*/*.jpg"))) > 9


def test_the_commands_for_reports_and_colleagues_run(tested):
    run_commands("quality.md")
    run_commands("import.md")
    assert all(Path(name).is_file() for name in ("report.html", "report.json", "for-ana/for-ana.fsgui"))


def test_the_first_python_examples_run(here, capsys):
    for name in ("birds", "new"):
        shutil.copytree(here.cache, f"{name}.fsgui-cache")
    run_python("Label a folder")
    run_python("Start without examples")
    assert len(list(Path("birds/wren").iterdir())) == 3
    assert "100.0% right (10 of 10" in capsys.readouterr().out


def test_the_quality_example_runs(tested):
    run_python("Check before accepting")
    assert "Spot checks" in Path("report.html").read_text("utf-8")


def test_the_examples_on_a_saved_session_run(tested, capsys):
    Path("test").rename("batch")
    run_python("Apply a saved recogniser")
    assert "'fish'" in capsys.readouterr().out
    run_python("Draw the map")
    assert "-snail.jpg" in capsys.readouterr().out


def test_the_objects_example_runs(slides, monkeypatch):
    monkeypatch.chdir(slides.folder)
    slides.coco(0, lambda content: content["categories"][-1].update(name="cell")).rename("boxes.json")
    slides.images.rename("smears")
    Path("job.fsgui-cache").rename("cells.fsgui-cache")
    Path("new-smears").mkdir()
    shutil.copy(Path("smears", slides.path(0).name), "new-smears")
    run_commands("objects.md")
    run_python("Label objects")
    with Session.open("cells.fsgui") as session:
        assert (session.classes.names(), len(session.objects.results())) == (["red cell"], 17)


def test_the_api_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs/make_api.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "Run python docs/make_api.py."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_readme_leads_to_every_page():
    assert {page.resolve() for page in MANUAL} <= {file for file, _ in links(ROOT / "README.md")}
