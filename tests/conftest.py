"""Images and sessions for the tests of every layer, drawn by the demo and read by the real backbone."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from fsgui.demo import draw_sample, kind_of
from fsosr import Session
from tests.engine.cards import draw_card
from tests.engine.parts import SPOT, draw_part
from tests.engine.slides import KINDS, Slides
from tests.second_network import draw_colours, write_stand_in

# Features differ between devices. The processes that the tests start inherit this too.
os.environ["FSGUI_DEVICE"] = "cpu"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

QUICK = (
    *("engine/images/", "engine/scenes/", "engine/exchange/", "engine/scoring/", "engine/review/"),
    *("engine/methods/test_auto", "engine/methods/test_calibration", "engine/session/test_label_rule.py"),
    *("engine/session/test_main_job", "engine/session/test_format_2", "app/window/test_main_job"),
)
"""Where the tests of `-m quick` are. They pass through every layer, and take about a minute."""


def pytest_itemcollected(item):
    if item.nodeid.removeprefix("tests/").startswith(QUICK):
        item.add_marker(pytest.mark.quick)


@dataclass(frozen=True)
class Job:
    """`support`: 3 examples each of fir, fish and flower. `photos`: 8 of each, and 8 snails."""

    support: Path
    photos: Path
    file: Path

    @classmethod
    def under(cls, folder):
        return cls(folder / "support", folder / "photos", folder / "job.fsgui")

    @property
    def cache(self):
        return Path(f"{self.file}-cache")

    def of(self, kind):
        return sorted(self.photos.rglob(f"*-{kind}.jpg"))

    def start(self):
        session = Session.open(self.file, create=True)
        session.add_support(self.support)
        session.scan(self.photos)
        return session


@pytest.fixture
def needs_links(tmp_path_factory):
    link = tmp_path_factory.mktemp("links") / "link"
    with suppress(OSError):
        link.symlink_to(".")
    if not link.is_symlink():
        pytest.skip("Windows makes symbolic links only in developer mode, and Wine only pretends to")


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    return draw_sample(tmp_path_factory.mktemp("drawn"))


@pytest.fixture(scope="session")
def job_template(drawn, tmp_path_factory):
    """A folder with a job's images and a warm cache, but no session file."""
    folder = tmp_path_factory.mktemp("template")
    job = Job.under(folder)
    job.photos.mkdir()
    for kind in ("fir", "fish", "flower", "snail"):
        for path in [path for path in sorted(drawn.images.iterdir()) if kind_of(path) == kind][:8]:
            shutil.copy(path, job.photos)
        for path in sorted(drawn.support.glob(f"{kind}/*"))[:3]:
            (job.support / kind).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, job.support / kind)
    job.start().close()
    job.file.unlink()
    return folder


@pytest.fixture
def job(job_template, tmp_path):
    return Job.under(shutil.copytree(job_template, tmp_path / "job"))


@pytest.fixture
def session(job):
    with job.start() as session:
        yield session


@pytest.fixture(scope="session")
def card_template(job_template, tmp_path_factory):
    """The job with a trail camera's card in place of its photos."""
    job = Job.under(shutil.copytree(job_template, tmp_path_factory.mktemp("card") / "job"))
    shutil.rmtree(job.photos)
    draw_card(job.photos / "north", {kind: Job.under(job_template).of(kind) for kind in ("fir", "fish")})
    job.start().close()
    job.file.unlink()
    return job.file.parent


@pytest.fixture
def card(card_template, tmp_path):
    return Job.under(shutil.copytree(card_template, tmp_path / "card"))


@pytest.fixture
def card_session(card):
    with card.start() as session:
        yield session


@pytest.fixture(scope="session")
def line_template(tmp_path_factory):
    """A session of parts, with examples of good ones and of two flaws."""
    job, random = Job.under(tmp_path_factory.mktemp("line")), np.random.default_rng(0)
    for flaw, examples, others in [("good", 6, 6), ("stain", 4, 2), ("crack", 4, 2)]:
        for number in range(examples):
            draw_part(job.support / flaw / f"{number}.jpg", flaw, random.uniform(0.2, 0.8, 2), random)
        for number in range(others):
            draw_part(job.photos / f"{number}-{flaw}.jpg", flaw, SPOT, random)
    job.start().close()
    return job.file.parent


@pytest.fixture
def line(line_template, tmp_path):
    return Job.under(shutil.copytree(line_template, tmp_path / "line"))


@pytest.fixture
def strange_batch(drawn, tmp_path):
    """A folder of 12 images of kinds that the job has never met."""
    (folder := tmp_path / "strange").mkdir()
    for path in [
        path for path in sorted(drawn.images.iterdir()) if kind_of(path) in ("starfish", "toadstool")
    ][:12]:
        shutil.copy(path, folder)
    return folder


@pytest.fixture(scope="session")
def slides_template(job_template, tmp_path_factory):
    """Slides of several objects each, and a cache that has both those and the whole slides."""
    slides = Slides(tmp_path_factory.mktemp("slides"))
    slides.draw({kind: Job.under(job_template).of(kind) for kind in KINDS})
    with Session.open(slides.folder / "job.fsgui", create=True) as session:
        session.scan(slides.images)
        session.scan(slides.images, boxes=slides.coco())
    for name in ("job.fsgui", "coco.json"):
        (slides.folder / name).unlink()
    return slides.folder


@pytest.fixture
def slides(slides_template, tmp_path):
    return Slides(shutil.copytree(slides_template, tmp_path / "slides"))


@pytest.fixture
def slide_session(slides):
    """The slides are scanned, and have no boxes yet."""
    with Session.open(slides.folder / "job.fsgui", create=True) as session:
        session.scan(slides.images)
        yield session


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    return write_stand_in(tmp_path_factory.mktemp("second"))


@pytest.fixture
def second_network(stand_in, monkeypatch):
    """A tiny second network, so that nothing downloads the real one."""
    monkeypatch.setenv("FSGUI_SIGLIP", str(stand_in))


@pytest.fixture
def colours(second_network, tmp_path):
    """The paths of pictures that the stand-in can name, by colour. They are in `tmp_path / "colours"`."""
    return draw_colours(tmp_path / "colours")
