import shutil
import time

import psutil

from benchmarks.kills import torture
from fsosr import Session
from fsosr.session.operations.library import Library
from fsosr.session.operations.settings import Settings


def started_children(process):
    """Wine dates a process in the future until it has started, and psutil then takes it for another."""
    return [child for child in process.children() if child.create_time() < time.time() + 3600]


def test_a_scan_pauses_takes_labels_is_cancelled_and_resumes_after_a_restart(user, job, drawn):
    folder = job.photos.with_name("more")
    folder.mkdir()
    for number, path in enumerate(sorted(drawn.images.iterdir())[-60:]):
        (folder / path.name).write_bytes(path.read_bytes() + bytes([number]))
    first = user.listed[0]
    user.click(first)
    user.space.library.scan(folder)
    task = user.space.library.task_on(folder, Library.scan)
    task.advanced.connect(lambda progress: progress.total and not task.paused and task.pause(True))
    user.until(lambda: "paused" in user.space.status.lines[0].text.text())
    user.press("3")
    user.until(lambda: user.label(first) == ("confirmed", "flower"))
    user.push("Cancel", user.space.status.lines[0])
    user.settle()
    assert len(user.state.snapshot.ids) < 101
    user.quit()

    user.launch(job.file)
    user.push("Resume")
    user.settle()
    assert len(user.state.snapshot.ids) == 101
    assert not user.space.status.resume.isVisible()


def test_a_watched_folder_adds_new_images_after_those_listed(user, job):
    before = user.listed
    user.click(before[0])
    user.will_pick(job.photos)
    user.menu("Watch a folder")
    shutil.copy(job.of("fir")[0], job.photos / "new.jpg")
    user.until(lambda: len(user.listed) == 33)
    assert user.listed[:32] == before
    assert user.name(user.listed[32]) == "new.jpg"


def test_a_killed_engine_is_restarted_and_the_label_on_its_way_arrives(user):
    first, second = user.listed[:2]
    user.click(first)
    user.press("1")
    user.settle()
    engine = psutil.Process(user.state.link.engine.pid)
    engine.suspend()
    user.press("2")
    engine.kill()
    user.until(lambda: user.space.status.saved.text() == "Saved")
    assert "restarted" in user.problem
    assert [user.label(first), user.label(second)] == [("confirmed", "fir"), ("confirmed", "fish")]


def test_a_label_given_just_before_quitting_is_saved(user, job):
    user.click(user.listed[0])
    user.type("last")
    user.press("Return")
    engine = psutil.Process(user.state.link.engine.pid)
    family = [engine, *engine.children()]
    user.quit()
    assert not psutil.wait_procs(family, timeout=30)[1]
    with Session.open(job.file) as session:
        assert "last" in session.classes.names()


def test_a_deleted_cache_is_made_again_unasked_and_lost_examples_are_named(newcomer, job):
    job.start().close()
    shutil.rmtree(job.cache)
    shutil.rmtree(job.support / "fir")
    user = newcomer.launch(job.file)
    assert len(user.having("suggested")) + len(user.having("unknown")) == 32
    assert "lost all their examples" in user.problem
    user.until(lambda: user.state.thumbnails.get(user.listed[0]))


def test_random_kills_lose_nothing_and_leave_nothing(job):
    with job.start() as session:
        session.settings.set_job("images")
    tally = torture(job.file, job.photos, rounds=3, seed=0)
    assert tally.kills == {"window": 1, "engine": 1, "worker": 1}
    assert tally.faults == []


def test_a_label_is_saved_while_a_slow_method_is_still_learning(user):
    engine, image = psutil.Process(user.state.link.engine.pid), user.listed[0]
    user.click(image)
    user.state.send(Settings.use_method("mask-graph"))
    user.until(lambda: user.state.saved and user.state.link.tasks and started_children(engine))
    workers = started_children(engine)
    for worker in workers:
        worker.suspend()
    user.press("3")
    user.until(lambda: user.state.saved)
    assert user.label(image) == ("confirmed", "flower")
    assert (user.state.snapshot.method, user.state.snapshot.answering) == ("mask-graph", "auto")
    for worker in workers:
        worker.kill()
