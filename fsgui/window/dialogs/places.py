"""The system's dialogs for choosing files and folders. Each gives nothing if it is cancelled."""

import itertools
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

SUFFIX = ".fsgui"
SESSIONS = f"fsgui sessions (*{SUFFIX})"


def free_path(folder: Path, stem: str, suffix: str) -> Path:
    """A path in the folder that nothing has yet, with a number after the stem if it needs one."""
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    paths = (folder / f"{name}{suffix}" for name in itertools.chain([stem], numbered))
    return next(path for path in paths if not path.exists())


def choose_folder(parent: QWidget, title: str, start: Path | None = None) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, str(start or ""))
    return Path(chosen) if chosen else None


def choose_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(parent, title, "", f"{kinds};;All files (*)")
    return Path(chosen) if chosen else None


def choose_images(parent: QWidget, title: str) -> list[Path]:
    from fsosr.images.formats import IMAGE_SUFFIXES

    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(IMAGE_SUFFIXES))
    hidden = QFileDialog.Option.HideNameFilterDetails
    chosen, _ = QFileDialog.getOpenFileNames(
        parent, title, "", f"Images ({patterns});;All files (*)", options=hidden
    )
    return list(map(Path, chosen))


def choose_new_session(parent: QWidget, title: str, proposal: Path) -> Path | None:
    # No session is ever replaced, so the dialog must not offer to.
    never = QFileDialog.Option.DontConfirmOverwrite
    proposal = free_path(proposal.parent, proposal.stem, SUFFIX)
    chosen, _ = QFileDialog.getSaveFileName(parent, title, str(proposal), SESSIONS, options=never)
    return Path(chosen.removesuffix(SUFFIX) + SUFFIX) if chosen else None


def choose_report_file(parent: QWidget, proposal: Path) -> Path | None:
    kinds = "Web page (*.html);;JSON (*.json)"
    chosen, _ = QFileDialog.getSaveFileName(parent, "Save the quality report", str(proposal), kinds)
    return Path(chosen) if chosen else None
