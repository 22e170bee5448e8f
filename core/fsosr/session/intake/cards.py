"""Copying a camera's card into a survey: to a new folder, checked, and without replacing any file."""

import os
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.export.staging import draft_of, move
from fsosr.images.find import is_litter
from fsosr.images.identity import digest_at
from fsosr.progress import OnProgress, tracked
from fsosr.session.reports import CardReport


@dataclass(frozen=True)
class CardCopy:
    """`home` is the station's folder. `known` has the hashes of the survey's files that are still there."""

    card: Path
    home: Path
    known: Collection[str]

    def __call__(self, on_progress: OnProgress) -> CardReport:
        """Every file is copied, whatever its kind, since the card is about to be wiped."""
        try:
            files = list(_files(self.card))
            if not files:
                raise UserError(f"{self.card} holds no files; choose the card's own folder.")
            new = self._new(files, on_progress)
            return CardReport(self._copy(new, on_progress) if new else None, len(new), len(files) - len(new))
        except OSError as error:
            raise UserError(
                f"The card was not copied ({error.strerror}: {error.filename}); "
                "keep it as it is, check that both drives are connected and have room, and try again."
            ) from error

    def _new(self, files: list[Path], on_progress: OnProgress) -> dict[Path, str]:
        """The card's files that the survey lacks, each with its hash.

        The station's folder is searched too, as it may hold files that are no images or were never scanned.
        """
        at_home: dict[tuple[str, int], list[Path]] = {}
        for file in _files(self.home) if self.home.is_dir() else ():
            at_home.setdefault((file.name, file.stat().st_size), []).append(file)
        new = {}
        for file in tracked("Reading the card", files, on_progress, len(files)):
            if not (digest := digest_at(file)):
                raise UserError(
                    f"{file} cannot be read, so the card was not copied; put it in again and retry."
                )
            namesakes = at_home.get((file.name, file.stat().st_size), ())
            if digest not in self.known and digest not in map(digest_at, namesakes):
                new[file] = digest
        return new

    def _copy(self, files: dict[Path, str], on_progress: OnProgress) -> Path:
        names = (f"{date.today()}" + (f" ({number})" if number > 1 else "") for number in count(1))
        destination = next(self.home / name for name in names if not os.path.lexists(self.home / name))
        with draft_of(destination) as draft:
            for file, digest in tracked("Copying the card", files.items(), on_progress, len(files)):
                copy = draft / file.relative_to(self.card)
                copy.parent.mkdir(parents=True, exist_ok=True)
                with file.open("rb") as original, copy.open("xb") as written:
                    shutil.copyfileobj(original, written)
                    written.flush()
                    os.fsync(written.fileno())
                os.utime(copy, ns=(file.stat().st_atime_ns, file.stat().st_mtime_ns))
                if digest_at(copy) != digest:
                    raise UserError(
                        f"{file} read differently the second time, so the card was not copied; retry."
                    )
            move(draft, destination)
        return destination


def _files(folder: Path) -> Iterator[Path]:
    """All the files below a folder, but for links and for what operating systems leave on a drive."""
    for path in sorted(folder.iterdir()):
        if not (is_litter(path.name) or path.is_symlink()):
            yield from _files(path) if path.is_dir() else [path] * path.is_file()
