"""Unpacks Debian or Ubuntu packages into a folder. It needs no root, and leaves the system as it is."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path


def unpack(packages: Iterable[str], folder: Path) -> None:
    """The packages from the system's own sources, with whatever they need that is not installed."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("lists", "archives"):
            Path(scratch, name, "partial").mkdir(parents=True)
        # Read after the system's settings, whose hooks would act on the system.
        settings = Path(scratch, "apt.conf")
        settings.write_text(
            f'Dir::State::Lists "{scratch}/lists"; Dir::Cache "{scratch}";\n'
            'Debug::NoLocking "true"; APT::Sandbox::User "root"; APT::Install-Recommends "false";\n'
            "#clear APT::Update::Pre-Invoke;\n"
            "#clear APT::Update::Post-Invoke;\n"
            "#clear APT::Update::Post-Invoke-Success;\n"
        )
        apt = ["apt-get", "-qq", "--config-file", str(settings)]
        # One source that is out of reach fails the update, though the others may have all that we need.
        subprocess.run([*apt, "update"], stdout=sys.stderr, check=False)
        subprocess.run(
            [*apt, "install", "--download-only", "--reinstall", *packages], stdout=sys.stderr, check=True
        )
        for archive in Path(scratch, "archives").glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", archive, folder], check=True)
