"""Supplies the libraries and the font that Qt's wheel expects of Linux, and that a bare system lacks."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape

import debian_packages

# Debian's package for each library that Qt links to. What these need in turn comes with them.
LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
FONT_PACKAGE = "fonts-dejavu-core"


def provide(folder: Path) -> dict[str, str]:
    """Unpack what is missing into `folder`, and return the environment variables that lead Qt there."""
    if sys.platform != "linux":
        return {}
    if missing := _missing_packages(folder):
        print(f"Fetching what Qt needs into {folder}: {' '.join(missing)}", file=sys.stderr)
        try:
            debian_packages.unpack(missing, folder)
        except (OSError, subprocess.CalledProcessError):
            # The commands work without them, so this is no reason to stop.
            print("That failed. For the window, install these or your system's equivalents.", file=sys.stderr)
    environment = {}
    if found := [str(path) for path in _library_folders(folder)]:
        environment["LD_LIBRARY_PATH"] = ":".join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), *found]))
    if _has_fonts(folder):
        environment["FONTCONFIG_FILE"] = str(_write_font_settings(folder))
    return environment


def _missing_packages(folder: Path) -> list[str]:
    needed = LIBRARIES | X11_LIBRARIES if os.environ.get("DISPLAY") else LIBRARIES
    missing = [
        package
        for library, package in needed.items()
        if not _loads(library) and not any((path / library).exists() for path in _library_folders(folder))
    ]
    return missing if _has_fonts(Path("/")) or _has_fonts(folder) else [*missing, FONT_PACKAGE]


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _library_folders(root: Path) -> list[Path]:
    return [*root.glob("usr/lib/*-linux-gnu"), *root.glob("lib/*-linux-gnu")]


def _has_fonts(root: Path) -> bool:
    return any(root.glob("usr/share/fonts/**/*.[ot]tf"))


def _write_font_settings(folder: Path) -> Path:
    settings, root = folder / "fonts.conf", escape(str(folder))
    settings.write_text(
        f"<fontconfig><dir>/usr/share/fonts</dir><dir>{root}/usr/share/fonts</dir>"
        f"<cachedir>{root}/font-cache</cachedir>"
        "<alias><family>sans-serif</family><prefer><family>DejaVu Sans</family></prefer></alias>"
        "<alias><family>Sans Serif</family><prefer><family>DejaVu Sans</family></prefer></alias>"
        "</fontconfig>",
        encoding="utf-8",
    )
    return settings
