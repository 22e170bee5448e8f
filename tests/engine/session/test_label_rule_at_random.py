"""Random labels, boxes, events, fields, imports, exports and hand-overs, held to the label rule.

Each action names the items that a person acted on. Whatever else it changes must obey the rule.
"""

import itertools
import json
import re
import shutil
from contextlib import contextmanager

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from fsosr import Session, UserError
from fsosr.exchange.registry import FORMATS
from fsosr.labels import Rank
from fsosr.scenes.stations import Deployment
from tests.engine.cards import FRAMES
from tests.engine.session.said import Item, Said, ids_of, said

EVENTS = 2
PLACES = (0.0, 0.0, 0.3, 0.4), (0.35, 0.0, 0.65, 0.4), (0.7, 0.5, 1.0, 0.9)
COPY = "copy.JPG"
SETS = "folders", "ultralytics", "huggingface", "fiftyone", "label-studio", "cvat", "crops", "xmp"
TABLES = "csv", "objects", "events", "camtrap-dp"
OF_BOXES = "coco", "yolo", "megadetector"
NAMES = "deer", "fox", "empty", "'=q"
ABOUT = {
    "project": {"title": "Woods", "samplingDesign": "targeted"},
    "contributors": [{"title": "Ana"}],
    "species": dict.fromkeys(NAMES, "Animalia"),
}

picks = st.integers(0, 30)
names = st.sampled_from(NAMES)
places = st.sampled_from(PLACES)
fields = st.dictionaries(st.sampled_from(["count", "note"]), st.sampled_from([None, 2, "=x"]), min_size=1)
actions = st.one_of(
    st.tuples(st.sampled_from(["confirm", "accept", "confirm_event", "accept_event"]), picks, names),
    st.tuples(st.sampled_from(["reject", "unlabel", "reject_event", "unlabel_event", "remove"]), picks),
    st.tuples(st.sampled_from(["draw", "draw", "move"]), picks, places),
    st.tuples(st.just("set_fields"), picks, fields),
)


def check_rule(before, after, seen=(), taken_back=(), background="empty"):
    """A person has answered the `seen` items, and may have `taken_back` the unseen labels of some files.

    A label may pass between a picture and one of its boxes, or to a box that was moved, but is not lost.
    """
    for file in {item.file for item in before.keys() | after.keys()}:
        old, new = ({item: view[item] for item in view if item.file == file} for view in (before, after))
        passed_on = [each for item, each in new.items() if old.get(item) != each]
        for item, each in old.items():
            if item in seen or each.rank is Rank.SUGGESTED or (file in taken_back and each.rank > 1):
                continue
            heirs = [new[item]] if item in new else []
            heirs += passed_on if item not in new or item.box is None else []
            heirs += list(new.values()) if item.box is None and item not in new else []
            is_kept = any(heir.rank <= each.rank and heir.label == each.label for heir in heirs)
            is_outranked = each.rank > 1 and any(heir.rank <= each.rank for heir in heirs)
            is_disproved = each.label == background and item.box is None and any(box for _, box in new)
            assert is_kept or is_outranked or is_disproved, (item, old, new)
        answers = [each.label for each in old.values() if each.rank is Rank.ANSWERED]
        for item, each in new.items():
            if each.rank is Rank.ANSWERED and item not in seen and old.get(item, Said())[:2] != each[:2]:
                has_passed = each.label in answers and (Item(file) in old) != (Item(file) in new)
                has_moved = any(old[gone][:2] == each[:2] for gone in old.keys() - new.keys())
                assert has_passed or has_moved, (item, old, new)


@contextmanager
def unless_empty():
    """A format refuses a session that has nothing for it."""
    try:
        yield
    except UserError as error:
        if not re.search("nothing to export|the session has none|finished|no labels to take", str(error)):
            raise


class Person:
    """Acts on a session, and checks that each action does what it says and no more than the rule allows."""

    def __init__(self, session, copies, number=0):
        self.session, self.copies = session, copies
        # No two people draw a box on exactly the same pixels.
        self.slip = number * 1e-4

    def act(self, action):
        name, pick, *arguments = action
        before, ids = said(self.session), ids_of(self.session)
        items = sorted((item for item in ids if item.box or name not in ("move", "remove")), key=str)
        if items:
            item = items[pick % len(items)]
            getattr(self, name)(item, ids[item], before, *arguments)

    def with_copies(self, item):
        files = {item.file, *(file for pair in self.copies.items() if item.file in pair for file in pair)}
        return {item._replace(file=file) for file in files}

    def answered(self, item, before, expected, **allowed):
        after = said(self.session)
        if item in after:
            assert after[item] == expected
            seen = self.with_copies(item)
        else:
            # A picture that was an item beside its objects has passed its label to one of them, or has none.
            boxes = {each: after[each] for each in after if each.file == item.file}
            assert item.box is None
            assert expected.rank is Rank.SUGGESTED or expected[:2] in [each[:2] for each in boxes.values()]
            heirs = [box for box, each in boxes.items() if each[:2] == expected[:2]]
            seen = {copy for each in (item, *heirs) for copy in self.with_copies(each)}
        check_rule(before, after, seen, **allowed)

    def confirm(self, item, id_, before, name):
        self.session.labelling.confirm([id_], name)
        self.answered(item, before, Said(Rank.ANSWERED, name, before[item].fields))

    def confirm_event(self, item, id_, before, name):
        self.session.events.confirm([id_], name)
        self.answered(item, before, Said(Rank.ANSWERED, name, before[item].fields))

    def reject(self, item, id_, before):
        self.session.labelling.reject([id_])
        self.answered(item, before, Said(Rank.ANSWERED, "", before[item].fields))

    def reject_event(self, item, id_, before):
        self.session.events.reject([id_])
        self.answered(item, before, Said(Rank.ANSWERED, "", before[item].fields))

    def accept(self, item, id_, before, name, group="labelling"):
        self.session.settle()
        getattr(self.session, group).accept([id_], name)
        if before[item].rank is Rank.SUGGESTED:
            self.answered(item, before, Said(Rank.ACCEPTED, name, before[item].fields))
        else:
            assert said(self.session) == before

    def accept_event(self, item, id_, before, name):
        self.accept(item, id_, before, name, "events")

    def unlabel(self, item, id_, before):
        self.session.labelling.unlabel([id_])
        self.answered(item, before, Said(fields=before[item].fields))
        self.assert_nothing_came_back(before)

    def unlabel_event(self, item, id_, before):
        self.session.events.unlabel([id_])
        self.answered(item, before, Said(fields=before[item].fields), taken_back={file for file, _ in before})
        self.assert_nothing_came_back(before)

    def set_fields(self, item, id_, before, changes):
        self.session.labelling.set_fields([id_], changes)
        joined = dict(before[item].fields) | changes
        expected = before[item]._replace(fields=tuple(sorted(p for p in joined.items() if p[1] is not None)))
        changed = dict.fromkeys(self.with_copies(item), expected)
        is_left_to_its_boxes = expected == Said() and item not in said(self.session)
        assert said(self.session) == {
            key: each
            for key, each in (before | changed).items()
            if not (is_left_to_its_boxes and key in changed)
        }

    def draw(self, item, id_, before, place):
        if Item(item.file, place) in before:
            return
        self.session.objects.draw(id_, [edge + self.slip for edge in place])
        after = said(self.session)
        assert Item(item.file, place) in after
        check_rule(before, after)
        self.assert_nothing_came_back(before)

    def move(self, item, id_, before, place):
        if Item(item.file, place) in before:
            return
        self.session.objects.move(id_, [edge + self.slip for edge in place])
        moved = {each: each._replace(box=place) for each in self.with_copies(item)}
        assert said(self.session) == {moved.get(key, key): each for key, each in before.items()}

    def remove(self, item, id_, before):
        self.session.objects.remove([id_])
        after = said(self.session)
        assert item not in after
        pictures = {Item(each.file) for each in self.with_copies(item)}
        assert all(after.get(each, Said()) in (before.get(each, Said()), before[item]) for each in pictures)
        check_rule(before, after, self.with_copies(item) | pictures)

    def assert_nothing_came_back(self, before):
        earlier = {(item.file, *each[:2]) for item, each in before.items()}
        for item, each in said(self.session).items():
            assert each.rank is Rank.SUGGESTED or (item.file, *each[:2]) in earlier


def test_every_change_obeys_the_label_rule(card, tmp_path):
    frames = sorted(card.photos.rglob("*.JPG"))[: EVENTS * FRAMES]
    numbers = itertools.count()
    (about := tmp_path / "about.json").write_text(json.dumps(ABOUT))

    def opened(file, create=False):
        """Every session uses the one cache, so each crop is read once in the whole test."""
        shutil.copytree(card.cache, f"{file}-cache", dirs_exist_ok=True)
        return Session.open(file, create=create)

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.home = tmp_path / f"project {next(numbers)}"
            (self.photos / "north").mkdir(parents=True)
            for frame in frames:
                shutil.copy(frame, self.photos / "north")
            self.user = Person(self.started("job.fsgui"), copies={})
            self.colleagues = itertools.count(1)

        def started(self, name):
            session = opened(self.home / name, create=True)
            session.settings.set_job("cameras")
            session.subjects.set_look("whole")
            session.scan(self.photos)
            session.stations.set([Deployment("north", "", 0, 0, utc_offset="+00:00")])
            return session

        def teardown(self):
            self.session.close()
            shutil.copytree(f"{self.session.path}-cache", card.cache, dirs_exist_ok=True)

        @property
        def session(self):
            return self.user.session

        @property
        def photos(self):
            return self.home / "photos"

        def new_path(self, name):
            return self.home / f"{next(numbers)} {name}"

        @contextmanager
        def one_step(self):
            """Whatever changes what is said is one step, which undo takes back and redo makes again."""
            before = said(self.session)
            yield before
            if (after := said(self.session)) != before:
                assert self.session.undo()
                assert said(self.session) == before
                assert self.session.redo()
                assert said(self.session) == after

        @rule(work=st.lists(actions, min_size=1, max_size=4))
        def work(self, work):
            for action in work:
                with self.one_step():
                    self.user.act(action)

        @rule(pick=picks)
        def copy_a_file(self, pick):
            if not self.user.copies:
                before, original = said(self.session), frames[pick % len(frames)]
                shutil.copy(original, self.photos / "north" / COPY)
                self.session.scan(self.photos)
                self.user.copies[COPY] = original.name
                assert {
                    item: each for item, each in said(self.session).items() if item.file != COPY
                } == before

        @rule()
        def reopen(self):
            before = said(self.session)
            self.session.close()
            self.user.session = Session.open(self.session.path)
            assert said(self.session) == before

        @rule(
            found=st.lists(st.tuples(picks, places, st.sampled_from("123")), max_size=4),
            confidence=st.sampled_from([0.21, 0.9]),
        )
        def import_a_detectors_boxes(self, found, confidence):
            images = [{"file": f"north/{frame.name}", "detections": []} for frame in frames]
            for pick, (left, top, right, bottom), category in found:
                box = {
                    "category": category,
                    "conf": confidence,
                    "bbox": [left, top, right - left, bottom - top],
                }
                images[pick % len(images)]["detections"].append(box)
            (source := self.new_path("md.json")).write_text(json.dumps({"info": {}, "images": images}))
            with self.one_step() as before:
                self.session.import_boxes(source)
                check_rule(before, after := said(self.session))
                self.session.import_boxes(source)
                assert said(self.session) == after

        @rule(
            pick=picks,
            name=st.sampled_from(["deer", "fox", "empty"]),
            status=st.sampled_from(["confirmed", "accepted"]),
            overwrite=st.booleans(),
        )
        def import_a_table(self, pick, name, status, overwrite):
            file = frames[pick % len(frames)].name
            (table := self.new_path("table.csv")).write_text(f"path,label,status\n{file},{name},{status}\n")
            with self.one_step() as before:
                plan = self.session.import_labels(table, overwrite=overwrite)
                after, files = said(self.session), {each.file for each in self.user.with_copies(Item(file))}
                rows = {item for item in before.keys() | after.keys() if item.file in files}
                answered = {item for item in rows if before.get(item, Said()).rank is Rank.ANSWERED}
                seen = set() if status == "accepted" else rows if overwrite else rows - answered
                check_rule(before, after, seen)
                if status == "confirmed" and (overwrite or not plan.disagreements):
                    assert (Rank.ANSWERED, name) in [after[item][:2] for item in rows & after.keys()]

        @rule(
            format=st.sampled_from([*SETS, *TABLES, *OF_BOXES]), include=st.sampled_from(["confirmed", "all"])
        )
        def export_and_import_again(self, format, include):
            """It changes nothing here, and a new session gets just the labels that the format holds."""
            before, path = said(self.session), self.new_path(f"export{FORMATS[format].suffix}")
            path = self.photos if format == "xmp" else path
            with unless_empty():
                self.session.export(path, format, include, about=about if format == "camtrap-dp" else None)
                self.import_everywhere(path, format, before)
            for sidecar in self.photos.rglob("*.xmp"):
                sidecar.unlink()

        def import_everywhere(self, path, format, before):
            with self.started(f"{next(numbers)}.fsgui") as new:
                for session in (self.session, new):
                    if format in OF_BOXES:
                        session.import_boxes(path)
                    else:
                        session.import_labels(path, overwrite=True)
                assert said(self.session) == before
                if format in (*SETS, "megadetector"):
                    assert said(new).items() >= {pair for pair in before.items() if pair[1].label}
                for item, each in said(new).items():
                    is_summed_up = item.box is None and item not in before
                    assert each.rank is Rank.SUGGESTED or is_summed_up or each[:2] == before[item][:2]

        @rule(work=st.lists(actions, min_size=1, max_size=4), overwrite=st.booleans())
        def hand_over_and_take_back(self, work, overwrite):
            folder = self.new_path("for Ana")
            self.session.share(list(ids_of(self.session).values()), folder, people=True)
            with opened(folder / f"{folder.name}.fsgui") as theirs, self.one_step() as before:
                assert said(theirs) == before
                ana = Person(theirs, self.user.copies, next(self.colleagues))
                for action in work:
                    ana.act(action)
                expected = said(theirs)
                theirs.close()
                self.session.import_labels(theirs.path, overwrite=overwrite)
                after = said(self.session)
                for item, each in expected.items():
                    is_disputed = not overwrite and any(
                        old.rank is Rank.ANSWERED and expected.get(key, Said())[:2] != old[:2]
                        for key, old in before.items()
                        if key.file == item.file
                    )
                    if not is_disputed and (each.rank is Rank.ANSWERED or item.box):
                        assert item in after
                        assert after[item].fields == each.fields
                        assert each.rank is not Rank.ANSWERED or after[item] == each
                changed = {
                    item for item in before.keys() | expected.keys() if before.get(item) != expected.get(item)
                }
                kept = {item for item, each in before.items() if each.rank is Rank.ANSWERED and not overwrite}
                check_rule(before, after, changed - kept)

        @invariant()
        def copies_agree(self):
            view = said(self.session)
            for pair in self.user.copies.items():
                first, second = (
                    {item.box: view[item] for item in view if item.file == file} for file in pair
                )
                assert first == second

    run_state_machine_as_test(Machine, settings=settings(max_examples=8, stateful_step_count=12))
