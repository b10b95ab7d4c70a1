"""Installations that every checkout shares, kept in the user's cache folder."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from .console import EngineError, say


def installed(name: str, install: Callable[[Path], None]) -> Path:
    """Return the cache's folder `name`, first calling `install` to create it if need be.

    Environments and wrappers hold their own absolute path, so they cannot be built aside and
    renamed. A marker written last tells a whole installation from an interrupted one.
    """
    root = (
        Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve()
        / "lorepath-engines"
    )
    root.mkdir(parents=True, exist_ok=True)
    folder = root / name
    marker = folder / ".complete"
    with (root / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not marker.exists():
            say(f"installing {folder}")
            if folder.exists():
                shutil.rmtree(folder)
            install(folder)
            marker.touch()
    return folder


def program(name: str | Path) -> str:
    found = shutil.which(name)
    if found is None:
        raise EngineError(f"{name} is needed but was not found; install it and put it on PATH")
    return found


def run(name: str | Path, *arguments: str | Path) -> None:
    """Run an installer with its output on stderr."""
    command = [program(name), *map(str, arguments)]
    status = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False
    ).returncode
    if status:
        raise EngineError(f"exit status {status} from: {' '.join(command)}")


def conda_create(prefix: Path, *packages: str) -> None:
    channel = ("--override-channels", "--channel", "conda-forge")
    run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, *packages)
