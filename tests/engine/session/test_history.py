"""Random actions, undo, redo and reopening, against a plain model."""

import shutil
from contextlib import nullcontext

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from fsosr import Session, UserError

NAMES = st.sampled_from(["cat", "Cat", "a/b", "=1+1", "<b>é</b>"])
ROWS = st.sets(st.integers(0, 7), min_size=1, max_size=4)


def test_the_session_agrees_with_a_plain_model(job):
    blank = job.file.with_name("blank.fsgui")
    with Session.open(job.file, create=True) as session:
        session.settings.use_method("prototype")
        session.scan(job.photos)
        session.save_copy(blank)
    paths = sorted(job.photos.iterdir())[:8]

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.session = Session.open(shutil.copy(blank, job.file))
            self.classes, self.labels = [], {}
            self.past, self.future = [], []

        def teardown(self):
            self.session.close()

        def step(self, classes, labels):
            if (classes, labels) != (self.classes, self.labels):
                self.past, self.future = [*self.past, (self.classes, self.labels)], []
                self.classes, self.labels = classes, labels

        def without(self, name):
            return [other for other in self.classes if other != name]

        def relabelled(self, old, new):
            return {
                path: (status, new if name == old else name) for path, (status, name) in self.labels.items()
            }

        @rule(rows=ROWS, name=NAMES)
        def confirm(self, rows, name):
            self.session.confirm([paths[row] for row in rows], name)
            classes = self.classes if name in self.classes else [*self.classes, name]
            self.step(classes, self.labels | {paths[row]: ("confirmed", name) for row in rows})

        @rule(rows=ROWS)
        def reject(self, rows):
            self.session.reject([paths[row] for row in rows])
            self.step(self.classes, self.labels | {paths[row]: ("rejected", "") for row in rows})

        @rule(rows=ROWS)
        def accept(self, rows):
            chosen = [paths[row] for row in rows]
            results = [r for r in self.session.results() if r.path in chosen and r.best_class]
            self.session.accept(chosen)
            self.step(self.classes, {r.path: ("accepted", r.best_class) for r in results} | self.labels)

        @rule(rows=ROWS)
        def unlabel(self, rows):
            chosen = [paths[row] for row in rows]
            self.session.unlabel(chosen)
            self.step(
                self.classes, {path: label for path, label in self.labels.items() if path not in chosen}
            )

        @rule(name=NAMES, new=NAMES)
        def rename(self, name, new):
            allowed = name in self.classes and new not in self.without(name)
            with nullcontext() if allowed else pytest.raises(UserError):
                self.session.classes.rename(name, new)
                self.step(
                    [new if each == name else each for each in self.classes], self.relabelled(name, new)
                )

        @rule(name=NAMES, into=NAMES)
        def merge(self, name, into):
            with (
                nullcontext()
                if name in self.classes and into in self.without(name)
                else pytest.raises(UserError)
            ):
                self.session.classes.merge(name, into)
                self.step(self.without(name), self.relabelled(name, into))

        @rule(name=NAMES)
        def delete(self, name):
            with nullcontext() if name in self.classes else pytest.raises(UserError):
                self.session.classes.delete(name)
                self.step(
                    self.without(name), {p: label for p, label in self.labels.items() if label[1] != name}
                )

        @rule()
        def undo(self):
            if self.past:
                assert self.session.undo()
                self.future.append((self.classes, self.labels))
                self.classes, self.labels = self.past.pop()

        @rule()
        def redo(self):
            assert self.session.redo() == bool(self.future)
            if self.future:
                self.past.append((self.classes, self.labels))
                self.classes, self.labels = self.future.pop()

        @rule()
        def reopen(self):
            self.session.close()
            self.session = Session.open(job.file)

        @rule()
        def rescan(self):
            self.session.scan(job.photos)

        @invariant()
        def agrees(self):
            own = [r for r in self.session.results() if r.status in ("confirmed", "accepted", "rejected")]
            assert {result.path: (result.status, result.label) for result in own} == self.labels
            assert self.session.classes.names() == self.classes

    run_state_machine_as_test(Machine, settings=settings(max_examples=15, stateful_step_count=30))
