import platform

import pytest

from fsosr import Session, UserError


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    folder = tmp_path / "own cache"
    monkeypatch.setattr("fsosr.session.storage.synced.user_cache_path", lambda *_, **__: folder)
    return folder


def session_in(folder):
    folder.mkdir(parents=True)
    return folder / "job.fsgui"


@pytest.mark.parametrize("service", ["OneDrive - Contoso", "Dropbox (Personal)", "CloudStorage/Box-Box"])
def test_the_cache_stays_out_of_a_synced_folder(service, job, tmp_path, own_cache):
    path = session_in(tmp_path / service / "Documents")
    with Session.open(path, create=True) as session:
        session.scan(job.support / "fir")
    assert {file.name for file in path.parent.iterdir()} <= {"job.fsgui", "job.fsgui.lock"}
    assert any(own_cache.rglob("thumbnails*"))


def test_another_computer_can_read_a_synced_session_but_not_write_to_it(tmp_path, monkeypatch):
    path = session_in(tmp_path / "Dropbox")
    Session.open(path, create=True).close()
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(platform, "node", lambda: "field-laptop")
        with Session.open(path):
            synced = (path.parent / "job.fsgui.open").read_bytes()
    (path.parent / "job.fsgui.open").write_bytes(synced)

    with pytest.raises(UserError, match=r"open on the computer “field-laptop”.*delete job\.fsgui\.open"):
        Session.open(path)
    Session.open(path, read_only=True).close()

    # After a crash, the computer that left the claim opens the session as usual.
    monkeypatch.setattr(platform, "node", lambda: "field-laptop")
    Session.open(path).close()
    assert not (path.parent / "job.fsgui.open").exists()
