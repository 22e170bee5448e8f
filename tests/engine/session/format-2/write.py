"""Writes `project.tar.xz`: sessions of format 2, their drawn images, and what version 0.3.0 said of them.

It needs that version's code and tests. Run it from the root of a checkout of commit f8df97f:

    PYTHONPATH=.:core:assets python path/to/write.py

Beside each `NAME.fsgui` is a `NAME.json` with these keys:

- `now`: the classes, results and objects as the session opens.
- `undo`, `redo`: the same after each step, each with the step's title. Both lists start from `now`.
- `later`: the results of a frozen scan of the folder `later_folder`, which the session has not seen.
"""

import json
import os
import shutil
import tarfile
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from fsgui.demo import draw_sample, kind_of
from fsosr import Session
from tests.engine.cards import draw_card
from tests.engine.slides import KINDS, Slides, fractions
from tests.second_network import draw_colours, write_stand_in

FIELDS = (
    *("status", "label", "best_class", "confidence", "unknown_score", "note", "subject_score", "box"),
    *("camera", "event", "is_background", "object_id"),
)


def draw_images(root, sample):
    pictures = {
        kind: [path for path in sorted(sample.images.iterdir()) if kind_of(path) == kind]
        for kind in (*KINDS, "snail")
    }
    for kind, paths in pictures.items():
        folders = {"photos": paths[:4], "later": paths[4:6]}
        folders[f"support/{kind}"] = paths[6:9] if kind in KINDS else []
        for folder, chosen in folders.items():
            for path in chosen:
                (root / folder).mkdir(parents=True, exist_ok=True)
                Image.open(path).resize((112, 112)).save(root / folder / path.name)
    Slides(root / "slides", 8).draw({kind: paths * 2 for kind, paths in pictures.items()})
    draw_card(root / "card" / "north", pictures)
    draw_card(root / "later-card" / "north", {"fir": pictures["fish"][6:], "fish": pictures["snail"]})
    draw_colours(root / "colours", 4)
    draw_colours(root / "later-colours", 6)
    for path in sorted((root / "later-colours").iterdir())[:16]:
        path.unlink()
    # A frame that is alone in its event shows no motion, so it is judged by its patch distance.
    for number in (4, 5, 13, 14):
        (root / "later-card" / "north" / f"IMG_{number:04}.JPG").unlink()
    # A low quality keeps the archive small, and another one keeps the later card from holding copies.
    for path in [*root.glob("slides/images/*"), *root.glob("*card/north/*")]:
        with Image.open(path) as picture:
            picture.load()
        picture.save(path, quality=45 if "later-card" in path.parts else 50, exif=picture.getexif())


def id_of(session, path):
    ids = session.snapshot().ids.tolist()
    return ids[session.paths(ids).index(path)]


def objects_of(session, path):
    return [result.object_id for result in session.objects.results() if result.relative == path.name]


def start(session, root):
    session.add_support(root / "support")
    session.scan(root / "photos")
    session.settle()
    return sorted((root / "photos").glob("*-snail.jpg"))


def leave_a_redo(session):
    session.classes.add("undone")
    session.undo()


def boxes(session, root):
    """Slides 0 to 2 had labels before MegaDetector's boxes came, and 5 and 6 before one was drawn."""
    slides = Slides(root / "slides", 8)
    session.settings.use_method("prototype")
    session.add_support(root / "support")
    session.scan(slides.images)
    session.confirm([slides.path(0)], "elk")
    session.confirm([slides.path(5)], "deer")
    session.settings.set_threshold(1)
    session.accept([slides.path(1), slides.path(6)])
    session.settings.set_threshold(None)
    session.reject([slides.path(2)])
    detections = [[(0, "3", 0.21)], [(0, "1", 0.9), (1, "2", 0.8)], [(2, "1", 0.6)], [], [], [], []]
    session.import_boxes(slides.megadetector([*detections, [(0, "1", 0.9), (3, "2", 0.7)]]))

    def keep_slides_3_and_4(content):
        content["images"] = content["images"][3:5]
        content["annotations"] = content["annotations"][12:20]

    session.import_boxes(slides.coco(4, keep_slides_3_and_4), unlabelled=["thing"])
    session.confirm([session.objects.draw(slides.path(5), fractions(0))], "fox")
    session.objects.draw(slides.path(6), fractions(1))
    first, second, *_ = objects_of(session, slides.path(3))
    session.objects.move(first, (0.1, 0.05, 0.4, 0.5))
    session.objects.remove([second])
    first, second, *_ = objects_of(session, slides.path(4))
    session.settings.set_threshold(1)
    session.accept([first])
    session.settings.set_threshold(None)
    session.reject([second])
    for slide in (3, 5):
        shutil.copy(slides.path(slide), slides.images / f"copy of slide{slide}.jpg")
    session.scan(slides.images)
    session.objects.remove(objects_of(session, slides.path(6)))
    session.objects.draw(slides.path(7), fractions(1))
    session.undo()
    session.undo()


def events(session, root):
    """The six events of three frames each show a fir, a fish, nothing, a fish, nothing and a fir."""
    frames = sorted((root / "card" / "north").iterdir())
    session.scan(root / "card")
    session.events.confirm([frames[0]], "fir")
    session.events.confirm([frames[4]], "fish")
    session.confirm(frames[6:9], "empty")
    session.settle()
    session.events.reject([frames[9]])
    session.subjects.correct_box(id_of(session, frames[0]), (0.02, 0.4, 0.33, 0.8))
    session.subjects.correct_box(id_of(session, frames[16]), (0.33, 0.4, 0.64, 0.8))
    session.events.confirm([frames[15]], "fir")
    session.undo()


def names(session, root):
    """Undo reaches a frozen recogniser."""
    session.add_names({"red": "", "green": "", "type B7": "blue"})
    session.scan(root / "colours")
    session.settings.freeze()
    session.settings.freeze(False)
    session.confirm([root / "colours" / "000.png"], "red")
    leave_a_redo(session)


def tuned(session, root):
    snails = start(session, root)
    session.retraining.adopt(session.retraining.retrain())
    session.reject(snails[:1])
    leave_a_redo(session)


def frozen_whole(session, root):
    """Undo reaches an earlier frozen recogniser, which knows no snails."""
    snails = start(session, root)
    session.settings.freeze()
    session.settings.freeze(False)
    session.confirm(snails[:2], "snail")
    session.settings.freeze()
    session.confirm(snails[2:3], "snail")
    leave_a_redo(session)


def frozen_close(session, root):
    frames = sorted((root / "card" / "north").iterdir())
    session.scan(root / "card")
    session.confirm(frames[:9], ["fir"] * 3 + ["fish"] * 3 + ["empty"] * 3)
    session.subjects.correct_box(id_of(session, frames[0]), (0.02, 0.4, 0.33, 0.8))
    session.settle()
    session.settings.freeze()
    session.subjects.correct_box(id_of(session, frames[16]), (0.33, 0.4, 0.64, 0.8))
    leave_a_redo(session)


def frozen_sizes(session, root):
    """Its classes differ in the size of their objects."""
    slides = Slides(root / "slides", 8)
    session.settings.use_method("prototype")
    session.scan(slides.images)
    for slide in range(5):
        for name, side in (("small", 0.2 + 0.01 * slide), ("large", 0.7 + 0.02 * slide)):
            drawn = session.objects.draw(slides.path(slide), (0.05, 0.05, side, side))
            if slide < 3:
                session.confirm([drawn], name)
    session.settle()
    session.settings.freeze()
    leave_a_redo(session)


def frozen_pmal(session, root):
    session.settings.use_method("pmal")
    start(session, root)
    session.settings.freeze()
    leave_a_redo(session)


SESSIONS = {
    frozen_sizes: "later",
    boxes: "later",
    events: "later-card",
    names: "later-colours",
    tuned: "later",
    frozen_whole: "later",
    frozen_close: "later-card",
    frozen_pmal: "later",
}


def rows(results, root):
    return [
        {"path": (each.root / each.relative).relative_to(root).as_posix()}
        | {name: getattr(each, name) for name in FIELDS}
        for each in results
    ]


def answers(session, root):
    results, objects = rows(session.results(), root), rows(session.objects.results(), root)
    frozen = session.snapshot().frozen
    return {"classes": session.classes.names(), "frozen": frozen, "results": results, "objects": objects}


@contextmanager
def copy_of(file):
    copy = Path(shutil.copy(file, file.with_name("copy.fsgui")))
    shutil.copytree(f"{file}-cache", f"{copy}-cache")
    with Session.open(copy) as session:
        yield session
    copy.unlink()
    shutil.rmtree(f"{copy}-cache")


def record(file, later, root):
    recorded = {"undo": [], "redo": [], "later_folder": later}
    for way in ("undo", "redo"):
        with copy_of(file) as session:
            recorded["now"] = answers(session, root)
            while title := getattr(session.snapshot(), way):
                getattr(session, way)()
                recorded[way].append({"title": title} | answers(session, root))
    with Session.open(file, read_only=True) as session:
        session.hold()
        session.scan(root / later)
        recorded["later"] = rows(session.results(root / later), root)
    file.with_suffix(".json").write_text(json.dumps(recorded, indent=1))


def anonymous(member):
    is_kept = not member.name.endswith(("-cache", ".lock"))
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False) if is_kept else None


def main():
    with TemporaryDirectory() as place:
        (root := Path(place).resolve() / "project").mkdir()
        os.environ["FSGUI_SIGLIP"] = str(write_stand_in(Path(place) / "stand-in"))
        draw_images(root, draw_sample(Path(place) / "sample"))
        for work, later in SESSIONS.items():
            file = root / f"{work.__name__.replace('_', '-')}.fsgui"
            with Session.open(file, create=True) as session:
                work(session, root)
                session.results()
            record(file, later, root)
        with tarfile.open(Path(__file__).with_name("project.tar.xz"), "w:xz", preset=9) as archive:
            for path in sorted(root.iterdir()):
                archive.add(path, path.name, filter=anonymous)


if __name__ == "__main__":
    main()
