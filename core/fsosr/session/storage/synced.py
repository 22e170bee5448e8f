"""Sessions in a folder that OneDrive, Dropbox or the like copies to other computers.

Such a service would upload gigabytes of cache after every scan, and a lock on a file does not travel with it.
"""

import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

from fsosr.errors import UserError

# macOS keeps iCloud Drive in Mobile Documents, and every other service in CloudStorage.
_SYNCED_FOLDER = re.compile(
    r"OneDrive( - .+)?|(.+ )?Dropbox( \(.+\))?|Google Drive|My Drive|Shared drives|iCloudDrive|Nextcloud"
    r"|Mobile Documents|CloudStorage"
)


def cache_folder(session: Path) -> Path:
    """It lies beside the session file, unless it would be synced there and has yet to be made."""
    session = session.resolve()
    beside = Path(f"{session}-cache")
    if beside.exists() or not _is_synced(session):
        return beside
    name = f"{session.stem}-{xxh3_64_hexdigest(bytes(session))}"
    return user_cache_path("fsgui", appauthor=False) / "sessions" / name


@contextmanager
def claimed(session: Path) -> Iterator[None]:
    """Tell the other computers that this one has the session open, by a file that is synced with it."""
    if not _is_synced(session):
        yield
        return
    claim, computer = Path(f"{session}.open"), platform.node()
    # The caller holds this computer's lock, so a claim in its own name is left over from a crash.
    if claim.exists() and (owner := claim.read_text("utf-8")) not in ("", computer):
        raise UserError(
            f"{session.name} is open on the computer “{owner}”; close it there and let the folder sync. "
            f"If it is not open there, delete {claim.name}."
        )
    claim.write_text(computer, "utf-8")
    try:
        yield
    finally:
        claim.unlink(missing_ok=True)


def _is_synced(session: Path) -> bool:
    return any(map(_SYNCED_FOLDER.fullmatch, session.parent.parts))
