"""A real window that works without pause, for `kills` to interrupt.

It labels, fills in fields, draws boxes, finishes pictures, moves a station and adds cards, while it scans,
fits and trains the detector. Its diary says "asked FACT VALUE" for each change, and "saved" whenever the
window shows that. While the file of `retraining_order` exists it retrains, and says "retraining STAGE".
"""

import os
import random
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import TextIO

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from fsgui.window.shell.launch import open_window
from fsosr.progress import Progress
from fsosr.results import Status
from fsosr.scenes.stations import Deployment
from fsosr.session.operations.labelling import Labelling
from fsosr.session.operations.library import Library
from fsosr.session.operations.objects import Objects
from fsosr.session.operations.retraining import Retraining
from fsosr.session.operations.review import Review
from fsosr.session.operations.stations import Stations
from fsosr.session.reports import Retrained, TunedBackbone
from fsosr.session.snapshot import CODE

ADOPTING = 101
"""The stage of a retraining that follows its 100 per cent."""
_REJECTED, _STATION = "-", "north"
_LABELLED, _BOXED = range(30), range(30, 34)
"""The ids of the pictures that get labels and fields, and of those that get boxes."""
_BOX_PLACES = 5
_FILES_ON_A_CARD = 2


def retraining_order(diary: Path) -> Path:
    return diary.with_name("retrain")


def facts_in(path: Path) -> dict[str, str]:
    """What the session file holds, under the diary's names."""
    from fsosr import Session

    with Session.open(path, read_only=True) as session:
        snapshot, files = session.snapshot(), session.files()
        deployments = session.stations.deployments()
    names = {info.id: info.name for info in snapshot.classes}
    facts: dict[str, object] = {f"latitude-{each.station}": each.latitude for each in deployments}
    facts |= {f"count-{item}": fields["count"] for item, fields in snapshot.fields.items()}
    facts |= Counter(Path(name).name.partition("_")[0] for name in set(files.relative) if "/card-" in name)
    for row, item in enumerate(snapshot.ids):
        facts[f"finished-{files.image[row]}"] = snapshot.finished[row]
        if snapshot.status[row] in (CODE[Status.CONFIRMED], CODE[Status.REJECTED]):
            name = names.get(snapshot.label[row], _REJECTED)
            place = round(files.box[row, 0] * _BOX_PLACES) if files.is_object[row] else None
            facts[f"label-{item}" if place is None else f"box-{files.image[row]}-{place}"] = name
    return {fact: str(value) for fact, value in facts.items()}


class _Worker:
    def __init__(self, session: Path, photos: Path, diary: Path, notes: TextIO) -> None:
        self._window, self._parent = open_window(session), os.getppid()
        self._photos, self._diary, self._notes = photos, diary, notes
        self._originals = sorted(photos.glob("*-*.jpg"))

    def act(self) -> None:
        if os.getppid() != self._parent:
            os._exit(1)
        state = self._state = self._window.sessions.state
        if state is None or not state.is_open:
            return
        if self._window.workspace.status.saved.text() == "Saved":
            print("saved", state.link.engine.pid, file=self._notes)
        elif random.random() < 0.8:
            return
        retrains = retraining_order(self._diary).exists()
        if not retrains and not state.calls_of(Stations.add_card):
            changes = [self._label, self._count, self._draw, self._finish, self._locate, self._add_card]
            self._scan_and_compare()
            random.choices(changes, [20, 5, 1, 1, 1, 1])[0]()
            return
        # The engine serves the newest call first, so a long one would wait for ever behind all those.
        if random.random() < 0.02:
            self._label()
        if retrains and not state.calls_of(Retraining.retrain, Retraining.adopt):
            state.send(Retraining.retrain(), done=self._adopt).advanced.connect(self._report)

    def _ask(self, fact: str, value: object) -> None:
        print("asked", fact, value, file=self._notes)

    def _label(self) -> None:
        state, labelling = self._state, self._window.workspace.labelling
        image = random.choice(_LABELLED)
        name = random.choice([_REJECTED, *(info.name for info in state.snapshot.classes)])
        self._ask(f"label-{image}", name)
        state.open_image("To label", [image], image)
        if name == _REJECTED:
            labelling.reject()
        else:
            labelling.assign(name)
        state.selection.clear()

    def _count(self) -> None:
        image, count = random.choice(_LABELLED), random.randrange(1, 100)
        self._ask(f"count-{image}", count)
        self._state.send(Labelling.set_fields([image], {"count": count}))

    def _draw(self) -> None:
        image, place = random.choice(_BOXED), random.randrange(_BOX_PLACES)
        name = self._state.snapshot.classes[place % 2].name
        self._ask(f"box-{image}-{place}", name)
        box = place / _BOX_PLACES, 0.3, (place + 0.9) / _BOX_PLACES, 0.5
        self._state.send(Objects.draw(image, box, name))

    def _finish(self) -> None:
        image, finished = random.choice(_BOXED), random.random() < 0.5
        self._ask(f"finished-{image}", finished)
        self._state.send(Objects.finish([image], finished))

    def _locate(self) -> None:
        latitude = float(random.randrange(1, 90))
        self._ask(f"latitude-{_STATION}", latitude)
        self._state.send(Stations.set([Deployment(_STATION, latitude=latitude, longitude=0)]))

    def _add_card(self) -> None:
        """A card is tried again until the window says that it was added. Only then is it wiped."""

        def wipe(_: object) -> None:
            self._ask(min(card.iterdir()).name.partition("_")[0], _FILES_ON_A_CARD)
            card.rename(card.with_name(f"wiped-{random.getrandbits(64)}"))

        if not (card := self._diary.with_name("card")).exists():
            name = f"card-{random.getrandbits(64)}"
            (draft := card.with_name(name)).mkdir()
            for number in range(_FILES_ON_A_CARD):
                picture = random.choice(self._originals).read_bytes()
                (draft / f"{name}_{number}.jpg").write_bytes(picture + random.randbytes(8))
            draft.rename(card)
        self._state.send(Stations.add_card(card, _STATION), done=wipe)

    def _scan_and_compare(self) -> None:
        if not self._state.calls_of(Library.scan) and random.random() < 0.1:
            shutil.copy(random.choice(self._originals), self._photos / f"{random.getrandbits(64)}.jpg")
            self._window.workspace.library.scan(self._photos)
        if not self._state.calls_of(Review.duplicates):
            self._state.send(Review.duplicates())

    def _report(self, progress: Progress) -> None:
        if progress.total == 100:
            print("retraining", progress.done, file=self._notes)

    def _adopt(self, retrained: Retrained | TunedBackbone) -> None:
        print("retraining", ADOPTING, file=self._notes)
        self._state.send(Retraining.adopt(retrained))


def main(session: Path, photos: Path, diary: Path) -> None:
    application = QApplication([])
    with diary.open("a", buffering=1) as notes:
        worker = _Worker(session, photos, diary, notes)
        print("launched", file=notes)
        clock = QTimer(interval=30)
        clock.timeout.connect(worker.act)
        clock.start()
        application.exec()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
