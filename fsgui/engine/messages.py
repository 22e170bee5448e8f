"""What the window and the engine say to each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fsosr.progress import Progress
from fsosr.session.operations.operation import Call
from fsosr.session.snapshot import Files, Snapshot


@dataclass(frozen=True)
class Open:
    """The first message to an engine."""

    path: Path
    create: bool
    device: str


@dataclass(frozen=True)
class Run:
    """Carry out a call. Its steps are taken between other calls, and its jobs run in a worker.

    If the operation writes, its outcome is sent at once. During a scan, any other outcome is sent with the
    next snapshot.
    """

    id: int
    call: Call[Any]


@dataclass(frozen=True)
class Pause:
    id: int
    paused: bool


@dataclass(frozen=True)
class Cancel:
    id: int


@dataclass(frozen=True)
class Quit:
    """Carry out the calls sent so far, drop long work, and close the session."""


Request = Run | Pause | Cancel | Quit


@dataclass(frozen=True)
class Changed:
    """The session's new state. `files` is None if they are as last sent."""

    snapshot: Snapshot
    files: Files | None


@dataclass(frozen=True)
class Began:
    """The engine started long work of its own accord. The ids of such work are negative."""

    id: int
    title: str


@dataclass(frozen=True)
class Advanced:
    id: int
    progress: Progress
    pausable: bool


@dataclass(frozen=True)
class Ended:
    """A call's outcome. What it changed is on disk, and the `Changed` that shows it came first."""

    id: int
    result: Any = None
    error: str = ""
    cancelled: bool = False


@dataclass(frozen=True)
class Refused:
    """The session could not be opened."""

    reason: str


@dataclass(frozen=True)
class Stopped:
    """The engine's process is gone."""


Event = Changed | Began | Advanced | Ended | Refused | Stopped
