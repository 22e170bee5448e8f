"""Sessions that version 0.2.0 saved open whole.

`project.tar.xz` holds three of them with drawn images. In `results.json` is what 0.2.0 said of `photos`,
and of `later` in a frozen scan. `auto` and `fixed-camera` are frozen. `prototype.fsgui` has no images.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from fsgui.__main__ import cli
from fsosr import Session, UserError
from fsosr.session.storage import migrations

STORED = Path(__file__).with_name("format-1")
OWN = ("confirmed", "accepted", "rejected")


@pytest.fixture
def project(tmp_path):
    shutil.unpack_archive(STORED / "project.tar.xz", tmp_path / "project", filter="data")
    return tmp_path / "project"


def saved_results(project, name, folder):
    return json.loads((project / "results.json").read_text())[name][folder]


def assert_same(results, expected):
    assert {r.relative: [r.status, r.label, r.best_class] for r in results} == {
        path: row[:3] for path, row in expected.items()
    }
    # Another processor rounds the backbone's sums a little differently.
    assert {r.relative: r.unknown_score for r in results} == pytest.approx(
        {path: row[3] for path, row in expected.items()}, abs=0.05
    )


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("name", ["auto", "retrained", "fixed-camera"])
def test_the_saved_recogniser_gives_the_same_verdicts_and_the_file_stays_as_it_is(project, name):
    file = project / f"{name}.fsgui"
    before = file.read_bytes()
    with Session.open(file, read_only=True) as session:
        session.hold()
        session.scan(project / "later")
        assert_same(session.results(project / "later"), saved_results(project, name, "later"))
    assert file.read_bytes() == before


def test_the_commands_that_only_read_leave_the_file_as_it_is(project):
    file = project / "auto.fsgui"
    before = file.read_bytes()
    for arguments in (
        ["export", file, project / "set", "--format", "folders"],
        ["scan", project / "later", "--session", file, "--frozen", "--out", project / "later.csv"],
    ):
        assert CliRunner().invoke(cli, list(map(str, arguments))).exit_code == 0
    assert len(list((project / "set").glob("*/*.jpg"))) >= 9 + 3
    assert len((project / "later.csv").read_text().splitlines()) == 1 + 12
    assert (file.read_bytes(), list(project.glob("*.format-*"))) == (before, [])


def test_labels_region_spot_check_and_history_come_through(project):
    with Session.open(project / "auto.fsgui") as session:
        assert_same(session.results(project / "photos"), saved_results(project, "auto", "photos"))
        snapshot = session.snapshot()
        assert (snapshot.frozen, snapshot.folders[1].region) == (True, (0, 0, 1, 0.9))
        assert snapshot.classes[1][1:3] == ("poisson é", "#112233")
        report = session.spot_check.report()
        assert (report.overall.asked, len(report.pending)) == (3, 1)
        assert session.add_support(project / "support").added == 0
        assert session.classes.names() == ["fir", "poisson é", "flower"]

        before, titles = session.results(), []
        while title := session.snapshot().undo:
            titles.append(title)
            session.undo()
        assert {"freeze", "vouch for 1 label", "delete class snail"} < set(titles)
        assert not any(result.status in OWN for result in session.results())
        for _ in titles:
            session.redo()
        assert session.results() == before
        session.classes.add("new")
        assert session.snapshot().classes[-1].id > 7, "the deleted and the undone class had 6 and 7"
    assert run_sql(project / "auto.fsgui", "SELECT count(vouched) FROM labels") == [(1,)]
    assert run_sql(project / "auto.fsgui", "PRAGMA foreign_key_check") == []


def test_a_fixed_camera_session_goes_on_with_the_close_look_once_it_is_unfrozen(project):
    with Session.open(project / "fixed-camera.fsgui") as session:
        assert_same(session.results(project / "photos"), saved_results(project, "fixed-camera", "photos"))
        session.settings.freeze(False)
        assert all(result.box for result in session.results(project / "photos"))
        snapshot = session.snapshot()
        assert (snapshot.answering, snapshot.look.choice, snapshot.look.close) == ("auto", "close", True)
        while session.undo():
            assert session.snapshot().method == "auto"


def test_a_retrained_model_comes_through_and_can_be_rolled_back(project):
    query = "SELECT safetensors FROM bundles WHERE name = 'model'"
    weights = run_sql(project / "retrained.fsgui", query)
    with Session.open(project / "retrained.fsgui") as session:
        expected = saved_results(project, "retrained", "photos")
        assert {r.relative: r.best_class for r in session.results(project / "photos")} == {
            path: row[2] for path, row in expected.items()
        }
        assert (session.snapshot().retrained, run_sql(session.path, query)) == (True, weights)
        session.retraining.roll_back()
        assert session.snapshot().method == "auto"


def test_a_session_opens_whole_without_its_images(tmp_path, job):
    with Session.open(shutil.copy(STORED / "prototype.fsgui", tmp_path)) as session:
        snapshot = session.snapshot()
        assert [(info.name, info.colour) for info in snapshot.classes][1:] == [("poisson é", "#112233")]
        assert (snapshot.method, snapshot.threshold) == ("prototype", 0.7)
        statuses = sorted(result.status for result in session.results())
        assert statuses == ["accepted", *["confirmed"] * 4, "rejected"]
        assert session.spot_check.report().population == 2
        assert session.redo()
        assert session.classes.names() == ["fir", "poisson é", "later"]
        session.hold()
        session.scan(job.photos)
        results = {result.path: result for result in session.results()}
        assert {results[path].best_class for path in job.of("fish")} == {"poisson é"}


def test_a_migration_makes_a_backup_and_a_failed_one_changes_nothing(tmp_path, monkeypatch):
    path = Path(shutil.copy(STORED / "prototype.fsgui", tmp_path / "old.fsgui"))
    before = path.read_bytes()
    with monkeypatch.context() as patched, pytest.raises(UserError):  # noqa: PT012
        patched.setattr(
            migrations, "STEPS", [*migrations.STEPS, lambda each: each.exec_driver_sql("not SQL")]
        )
        Session.open(path)
    assert path.read_bytes() == before
    Session.open(path).close()
    assert run_sql(path, "PRAGMA user_version") == [(3,)]
    assert run_sql(tmp_path / "old.format-1.fsgui", "PRAGMA user_version") == [(1,)]
