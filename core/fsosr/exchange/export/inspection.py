"""The page that ends a batch of parts: its yield, its defects by kind, and their pictures."""

import io
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from fsosr.errors import UserError
from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.pictures import read_each
from fsosr.exchange.export.pipeline import OneFile
from fsosr.exchange.pages import render_page
from fsosr.exchange.summaries import by_image
from fsosr.images.boxes import cut_out
from fsosr.images.overlay import SUBJECT_COLOUR
from fsosr.images.region import Region
from fsosr.labels import Rank
from fsosr.results import Result, Status
from fsosr.subjects.close_look import crop_around
from fsosr.wording import tallied

MOST_PICTURES = 60
"""Of each kind of defect, so that the page can still be sent by mail."""
_SIDE = 220
_CONTEXT = 2
_PASSED, _UNDECIDED, _DEFECTIVE = range(3)


class Yield(NamedTuple):
    """Numbers of parts. An `undecided` one did not pass, and has at most a suggested defect."""

    passed: int
    defective: int
    undecided: int

    @classmethod
    def of(cls, parts: Collection[list[Result]]) -> "Yield":
        """Each part is the results of one picture. It passes only if all of them do."""
        counts = Counter(max(map(_outcome, results)) for results in parts)
        return cls(*(counts[outcome] for outcome in (_PASSED, _DEFECTIVE, _UNDECIDED)))

    @property
    def parts(self) -> int:
        return sum(self)

    def __str__(self) -> str:
        """A range while some parts are undecided. It is rounded down, so that 100% means every part."""
        ends = (1000 * passed // self.parts / 10 for passed in (self.passed, self.passed + self.undecided))
        return " to ".join(f"{end:g}%" for end in dict.fromkeys(ends))


def _outcome(result: Result) -> int:
    if result.is_background:
        return _PASSED
    return _UNDECIDED if result.status in (Status.UNKNOWN, Status.SUGGESTED) else _DEFECTIVE


class InspectionPage(OneFile):
    """One HTML file with its pictures inside. It counts every scanned part by the label that it has now."""

    def select(self, manifest: Manifest) -> None:
        if not manifest.request.background:
            raise UserError("A yield needs a class of good parts; add one named “good”.")
        for index, result in list(manifest.results.items()):
            if not result.scanned:
                manifest.leave_out(index, "examples")
            elif result.status is Status.UNREADABLE:
                manifest.leave_out_unlabelled(index)

    def write(self, manifest: Manifest, draft: Path) -> None:
        manifest.require_some()
        results = dict(manifest.results)
        parts = [[results[index] for index in indices] for indices in by_image(results)]
        batches, kinds = defaultdict(list), defaultdict(list)
        for part in parts:
            batches[part[0].root].append(part)
        for index in sorted(results, key=lambda index: -(results[index].subject_score or 0)):
            if not results[index].is_background:
                kinds[_kind(results[index])].append(index)

        shown = {index: results[index] for indices in kinds.values() for index in indices[:MOST_PICTURES]}
        # A part whose file has gone still counts, so reading must not take it out of the export's tally.
        reading = Manifest(manifest.request, manifest.on_progress)
        private = set(manifest.request.private)
        drawn = {index: result for index, result in shown.items() if not (result.missing or index in private)}
        decoded = read_each(reading, "Drawing the defects", lambda source: source.picture(), drawn)
        pictures = {index: _pictures(picture, result) for index, result, picture in decoded}
        page = render_page(
            "export/inspection.html",
            whole=(whole := Yield.of(parts)),
            batches={root: Yield.of(each) for root, each in batches.items()},
            passed_unseen=sum(
                all(each.is_background and each.rank is not Rank.ANSWERED for each in part) for part in parts
            ),
            kinds=sorted(kinds.items(), key=lambda kind: -len(kind[1])),
            seen={
                name: sum(results[index].rank is Rank.ANSWERED for index in each)
                for name, each in kinds.items()
            },
            left_out=tallied(manifest.report().left_out),
            results=results,
            pictures=pictures,
            private=private,
            most=MOST_PICTURES,
        )
        draft.write_text(page, "utf-8", "backslashreplace")
        manifest.notes.append(f"The yield is {whole}.")


def _kind(result: Result) -> str:
    return result.label or (
        "(flagged, not answered)" if result.status is Status.UNKNOWN else "(no class fits)"
    )


def _pictures(picture: Image.Image, result: Result) -> list[bytes]:
    """The whole part with the defect's box, and that place enlarged, as small JPEGs."""
    whole = picture.copy()
    whole.thumbnail((_SIDE, _SIDE))
    if not result.box:
        return [_as_jpeg(whole)]
    box = Region(*result.box)
    ImageDraw.Draw(whole).rectangle(box.box(*whole.size), outline=SUBJECT_COLOUR)
    place = cut_out(picture, crop_around(box, *picture.size, _CONTEXT))
    place.thumbnail((_SIDE, _SIDE))
    return [_as_jpeg(whole), _as_jpeg(place)]


def _as_jpeg(picture: Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), "JPEG", quality=85)
    return buffer.getvalue()
