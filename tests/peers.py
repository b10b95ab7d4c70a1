"""Other products, each installed from its package into a cached environment of its own."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lorepath-peers"
# Tests give themselves a new home folder, but installers need the settings in the real one.
_ENVIRONMENT = dict(os.environ)


def memorygraph_python(*extra_packages):
    return python_with("memorygraphmcp==0.12.4", "mcp<2", *extra_packages)


def memorygraph(*extra_packages):
    return str(Path(memorygraph_python(*extra_packages)).with_name("memorygraph"))


def python_with(*packages):
    def install(folder):
        _run(sys.executable, "-m", "venv", folder)
        _run(_python(folder), "-m", "pip", "install", "--quiet", *packages)

    return str(_python(_installed(packages, install)))


def node_program(package, name):
    def install(folder):
        _run(
            shutil.which("npm") or "npm",
            "install",
            "--silent",
            "--no-audit",
            "--no-fund",
            "--prefix",
            folder,
            package,
        )

    return str(_installed([package], install) / "node_modules" / ".bin" / name)


def _installed(packages, install):
    folder = CACHE / hashlib.sha256(" ".join([sys.version, *packages]).encode()).hexdigest()[:12]
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "ready").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            (folder / "ready").write_text(" ".join(packages))
    return folder


def _python(folder):
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _run(*command):
    subprocess.run(command, check=True, env=_ENVIRONMENT, stdout=sys.__stderr__)
