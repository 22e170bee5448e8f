"""Random labels, undo, changes to files, copies of the project and reopening, against a plain model."""

import itertools
import shutil
from contextlib import nullcontext

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from fsosr import Session, UserError

NAMES = st.sampled_from(["cat", "Cat", "a/b", "=1+1", "<b>é</b>"])
PICTURES = 5
FILES = st.sampled_from(["a.jpg", "b.jpg", "c.jpg", "sub/a.jpg", "sub/é.jpg", "z.jpg"])
CHOICES = st.lists(st.integers(0, 5), min_size=1, max_size=3)
OWN = ("confirmed", "accepted", "rejected")


def test_the_session_agrees_with_a_plain_model(job, tmp_path):
    pictures = [path.read_bytes() for path in sorted(job.photos.iterdir())[:PICTURES]]
    folders = (tmp_path / f"project {number}" for number in itertools.count())

    class Machine(RuleBasedStateMachine):
        """In the model a label belongs to a picture, whichever files hold that picture, if any do."""

        def __init__(self):
            super().__init__()
            self.home = next(folders)
            shutil.copytree(job.cache, self.home / "job.fsgui-cache")
            (self.home / "photos" / "sub").mkdir(parents=True)
            self.session = Session.open(self.home / "job.fsgui", create=True)
            self.files, self.classes, self.labels = {}, [], {}
            self.past, self.future = [], []
            for picture, name in enumerate(["a.jpg", "b.jpg", "sub/a.jpg"]):
                self.write(name, picture)

        def teardown(self):
            self.session.close()

        def path(self, name):
            return self.home / "photos" / name

        def chosen(self, choices):
            names = sorted(self.files)
            names = {names[choice % len(names)] for choice in choices}
            return [self.path(name) for name in names], {self.files[name] for name in names}

        def step(self, action, classes, labels):
            """An action that changes nothing to be seen may still be a step: it can label a new copy."""
            before = self.session.snapshot()
            action()
            if (classes, labels) != (self.classes, self.labels) or self.session.snapshot() is not before:
                self.past, self.future = [*self.past, (self.classes, self.labels)], []
                self.classes, self.labels = classes, labels

        def without(self, name):
            return [other for other in self.classes if other != name]

        def relabelled(self, old, new):
            return {
                key: (status, new if name == old else name) for key, (status, name) in self.labels.items()
            }

        # Labels and classes

        @rule(choices=CHOICES, name=NAMES)
        def confirm(self, choices, name):
            paths, keys = self.chosen(choices)
            classes = self.classes if name in self.classes else [*self.classes, name]
            labels = self.labels | dict.fromkeys(keys, ("confirmed", name))
            self.step(lambda: self.session.confirm(paths, name), classes, labels)

        @rule(choices=CHOICES)
        def reject(self, choices):
            paths, keys = self.chosen(choices)
            labels = self.labels | dict.fromkeys(keys, ("rejected", ""))
            self.step(lambda: self.session.reject(paths), self.classes, labels)

        @rule(choices=CHOICES)
        def accept(self, choices):
            paths, _ = self.chosen(choices)
            results = [r for r in self.session.results(self.path("")) if r.path in paths and r.best_class]
            labels = {self.files[r.relative]: ("accepted", r.best_class) for r in results} | self.labels
            self.step(lambda: self.session.accept(paths), self.classes, labels)

        @rule(choices=CHOICES)
        def unlabel(self, choices):
            paths, keys = self.chosen(choices)
            labels = {key: label for key, label in self.labels.items() if key not in keys}
            self.step(lambda: self.session.unlabel(paths), self.classes, labels)

        @rule(name=NAMES, new=NAMES)
        def rename(self, name, new):
            allowed = name in self.classes and new not in self.without(name)
            classes = [new if each == name else each for each in self.classes]
            with nullcontext() if allowed else pytest.raises(UserError):
                self.step(lambda: self.session.classes.rename(name, new), classes, self.relabelled(name, new))

        @rule(name=NAMES, into=NAMES)
        def merge(self, name, into):
            allowed, labels = name in self.classes and into in self.without(name), self.relabelled(name, into)
            with nullcontext() if allowed else pytest.raises(UserError):
                self.step(lambda: self.session.classes.merge(name, into), self.without(name), labels)

        @rule(name=NAMES)
        def delete(self, name):
            labels = {key: label for key, label in self.labels.items() if label[1] != name}
            with nullcontext() if name in self.classes else pytest.raises(UserError):
                self.step(lambda: self.session.classes.delete(name), self.without(name), labels)

        @rule()
        def undo(self):
            assert self.session.undo() == bool(self.past)
            if self.past:
                self.future.append((self.classes, self.labels))
                self.classes, self.labels = self.past.pop()

        @rule()
        def redo(self):
            assert self.session.redo() == bool(self.future)
            if self.future:
                self.past.append((self.classes, self.labels))
                self.classes, self.labels = self.future.pop()

        # Files

        @rule(name=FILES, picture=st.integers(0, PICTURES - 1))
        def write(self, name, picture):
            """A new picture, a copy of one, or one in place of another."""
            self.path(name).write_bytes(pictures[picture])
            self.files[name] = picture
            self.rescan()

        @precondition(lambda self: len(self.files) > 1)
        @rule(choice=st.integers(0, 5), new=st.none() | FILES)
        def move_or_delete(self, choice, new):
            name = sorted(self.files)[choice % len(self.files)]
            picture = self.files.pop(name)
            if new:
                self.path(name).replace(self.path(new))
                self.files[new] = picture
            else:
                self.path(name).unlink()
            self.rescan()

        @rule(choices=CHOICES)
        def edit_metadata(self, choices):
            for path in self.chosen(choices)[0]:
                data = path.read_bytes()
                path.write_bytes(data[:2] + b"\xff\xfe\x00\x09keyword" + data[2:])
            self.rescan()

        @rule()
        def rescan(self):
            self.session.scan(self.path(""))

        @rule(how=st.sampled_from(["in place", "copied", "moved"]))
        def reopen(self, how):
            self.session.close()
            if how == "copied":
                self.home = shutil.copytree(self.home, next(folders), copy_function=shutil.copy)
            elif how == "moved":
                self.home = self.home.rename(next(folders))
            self.session = Session.open(self.home / "job.fsgui")

        @invariant()
        def agrees(self):
            results = self.session.results()
            present = [
                (r.path, (r.status, r.label) if r.status in OWN else None) for r in results if not r.missing
            ]
            assert sorted(present, key=str) == sorted(
                ((self.path(name), self.labels.get(picture)) for name, picture in self.files.items()), key=str
            )
            lost = {label for picture, label in self.labels.items() if picture not in self.files.values()}
            assert {(result.status, result.label) for result in results if result.missing} == lost
            assert self.session.classes.names() == self.classes

    run_state_machine_as_test(Machine, settings=settings(max_examples=10, stateful_step_count=30))
