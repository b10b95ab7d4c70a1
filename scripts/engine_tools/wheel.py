"""The falkordblite wheel, and how to run its server on a glibc older than it was built for."""

import platform
import shlex
import sys
from pathlib import Path

from . import cache
from .console import EngineError

VERSION = "0.11.0"
NEEDED_GLIBC = (2, 38)
SYSROOT_GLIBC = "2.39"

# For each processor: conda-forge's package of glibc, and the name of the loader in it.
SYSROOTS = {
    "x86_64": ("sysroot_linux-64", "ld-linux-x86-64.so.2"),
    "aarch64": ("sysroot_linux-aarch64", "ld-linux-aarch64.so.1"),
}


def download(folder: Path, *, python_version: str, python: str | Path = sys.executable) -> Path:
    """Fetch the wheel for `python_version` with the pip of `python`, even if it won't run here."""
    if platform.machine() not in SYSROOTS:
        raise EngineError(f"falkordblite has no wheel for {platform.machine()}")
    tags = (
        "--python-version",
        python_version,
        "--platform",
        f"manylinux_2_38_{platform.machine()}",
    )
    options = ("--quiet", "--no-deps", "--only-binary", ":all:", "--dest", folder)
    cache.run(python, "-m", "pip", "download", *options, *tags, f"falkordblite=={VERSION}")
    return next(folder.glob("falkordblite-*.whl"))


def newer_loader() -> Path | None:
    """Return conda-forge's loader, installing it if need be, or None if the system's will do."""
    library, version = platform.libc_ver()
    if library != "glibc":
        raise EngineError("the server in the falkordblite wheel needs glibc")
    if tuple(map(int, version.split(".")[:2])) >= NEEDED_GLIBC:
        return None
    package, loader = SYSROOTS[platform.machine()]
    prefix = cache.installed(
        f"glibc-{SYSROOT_GLIBC}",
        lambda folder: cache.conda_create(folder, f"{package}={SYSROOT_GLIBC}"),
    )
    return prefix / f"{platform.machine()}-conda-linux-gnu" / "sysroot" / "lib64" / loader


def make_runnable(binaries: Path) -> None:
    """Make `binaries/redis-server` start on this system, by a wrapper in its place if need be."""
    server = binaries / "redis-server"
    # Redis refuses to load a module that is not executable, and unzipping drops the mode.
    for file in (server, binaries / "falkordb.so"):
        file.chmod(0o755)
    if loader := newer_loader():
        real = server.rename(binaries / "redis-server.real")
        command = shlex.join(map(str, (loader, "--library-path", loader.parent, real)))
        server.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        server.chmod(0o755)
