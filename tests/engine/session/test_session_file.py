"""The session file is never harmed, and nothing that it was told is lost."""

import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from fsosr import Session, UserError
from fsosr.session.editing.classes import MAX_CLASSES
from fsosr.session.intake import reader
from fsosr.session.storage.database import Database

FORMAT_1 = Path(__file__).with_name("format-1") / "prototype.fsgui"


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


@contextmanager
def no_room_past(size):
    resource = pytest.importorskip("resource", reason="Windows has no limit on a file's size to set")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_second_writer_is_refused_but_a_reader_is_not(session, job):
    with pytest.raises(UserError, match="already open"):
        Session.open(job.file)
    with Session.open(job.file, read_only=True) as reader:
        assert reader.results() == session.results()
        with pytest.raises(UserError, match="reading only"):
            reader.reject(job.of("snail"))


@pytest.mark.parametrize("kind", ["text", "database", "newer", "cut short"])
def test_a_file_that_is_no_usable_session_is_refused_untouched(tmp_path, kind):
    path = tmp_path / "x.fsgui"
    if kind == "text":
        path.write_text("my notes")
    elif kind == "database":
        run_sql(path, "CREATE TABLE theirs (x)")
    elif kind == "newer":
        run_sql(shutil.copy(FORMAT_1, path), "PRAGMA user_version = 99")
    else:
        path.write_bytes(FORMAT_1.read_bytes()[:5000])
    before = path.read_bytes()
    with pytest.raises(UserError, match={"newer": "newer", "cut short": "copy"}.get(kind, "not an fsgui")):
        Session.open(path, create=True)
    assert path.read_bytes() == before


def test_a_missing_session_is_not_created_unasked(tmp_path):
    with pytest.raises(UserError, match="no session file"):
        Session.open(tmp_path / "x.fsgui")
    with pytest.raises(UserError, match="no folder"):
        Session.open(tmp_path / "typo" / "x.fsgui", create=True)
    assert not list(tmp_path.iterdir())


def test_a_copy_of_an_open_session_is_whole_and_overwrites_nothing(session, job, tmp_path):
    session.reject(job.of("snail"))
    session.save_copy(tmp_path / "copy.fsgui")
    with pytest.raises(UserError, match="already exists"):
        session.save_copy(tmp_path / "copy.fsgui")
    with Session.open(tmp_path / "copy.fsgui", read_only=True) as copy:
        assert copy.snapshot().undo == "reject 8 images"


def test_a_full_disk_refuses_the_action_and_keeps_all_before_it(session, job):
    before = session.results()
    with no_room_past(100), pytest.raises(UserError, match="could not be saved"):
        session.confirm(job.of("snail"), "snail")
    assert session.results() == before
    session.reject(job.of("snail"))
    assert run_sql(job.file, "PRAGMA integrity_check") == [("ok",)]
    assert run_sql(job.file, "SELECT count(*) FROM labels") == [(17,)]


def test_a_copy_can_be_saved_when_the_session_s_own_disk_is_full(session, job, tmp_path, monkeypatch):
    def no_room(database):
        raise UserError("database or disk is full")

    session.reject(job.of("snail"))
    monkeypatch.setattr(Database, "writing", no_room)
    session.save_copy(tmp_path / "copy.fsgui")
    assert run_sql(tmp_path / "copy.fsgui", "SELECT count(*) FROM labels") == [(17,)]


def test_a_frozen_scan_works_on_a_read_only_drive_that_has_a_cache(job, drawn, monkeypatch):
    def locked(parent):
        raise PermissionError

    job.start().close()
    before = {file: file.read_bytes() for file in job.cache.iterdir()}
    shutil.rmtree(job.support)
    # Permissions do not stop root, whom the tests may run as.
    monkeypatch.setattr("fsosr.session.project.scratch_folder", locked)
    shutil.copy(next(drawn.images.glob("*-starfish.jpg")), job.photos)
    with Session.open(job.file, read_only=True) as session:
        session.hold()
        session.scan(job.photos)
        assert all(result.best_class for result in session.results())
        assert len(session.results(job.photos)) == 33
    assert {file: file.read_bytes() for file in job.cache.iterdir()} == before


@pytest.mark.parametrize("fate", ["deleted", "corrupt"])
def test_losing_the_cache_costs_only_time(job, fate):
    with job.start() as session:
        before = session.results()
    for file in [path for path in job.cache.rglob("*") if path.is_file()]:
        file.unlink() if fate == "deleted" else file.write_bytes(b"x" * 5000)
    with Session.open(job.file) as session:
        assert session.results() == before


def test_a_flipped_bit_in_the_kept_embedding_changes_no_result(job):
    with job.start() as session:
        before = session.results()
    [file] = job.cache.glob("embedded-*")
    data = bytearray(file.read_bytes())
    data[-1] ^= 0x80
    file.write_bytes(data)
    with Session.open(job.file) as session:
        assert session.results() == before


def test_losing_the_cache_of_an_open_session_costs_only_time(session, job):
    before = session.duplicates()
    shutil.rmtree(job.cache)
    assert session.duplicates() == before
    shutil.rmtree(job.cache)
    session.settings.use_method("prototype")
    assert {result.best_class for result in session.results()} == {"fir", "fish", "flower"}


def test_past_the_limits_nothing_is_added(job, monkeypatch):
    monkeypatch.setattr(reader, "MAX_IMAGES", 20)
    with Session.open(job.file, create=True) as session:
        with pytest.raises(UserError, match="at most 20 images"):
            session.scan(job.photos)
        for number in range(MAX_CLASSES + 1):
            (job.support / str(number)).mkdir()
        with pytest.raises(UserError, match="at most 1,000 classes"):
            session.add_support(job.support)
        assert (session.results(), session.classes.names()) == ([], [])
