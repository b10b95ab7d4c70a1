"""Earlier releases of Lorepath, taken from git history and run as they were."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

# The commit that released each format before today's.
COMMITS = {1: "f2d522e", 2: "def814e", 3: "c0bbefe"}

_CHECKOUT = Path(__file__).resolve().parents[1]


class Release:
    def __init__(self, format, folder):
        self.format = format
        command = ["git", "-C", _CHECKOUT, "archive", COMMITS[format], "src"]
        try:
            archive = subprocess.run(command, capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            pytest.skip(f"needs git, and the commit {COMMITS[format]} in the checkout's history")
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        self._variables = {
            # The checkout comes second, for the tests' own helpers.
            "PYTHONPATH": os.pathsep.join([str(folder / "src"), str(_CHECKOUT)]),
            "PYTHONIOENCODING": "utf-8",
            # Compiling the release takes longer than most of the programs.
            "PYTHONDONTWRITEBYTECODE": "",
        }

    def start(self, program, *arguments):
        """A Python program in which `lorepath` is this release, with pipes to and from it."""
        return subprocess.Popen(
            [sys.executable, "-c", program, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env={**os.environ, **self._variables},
        )

    def run(self, program, *arguments):
        """What the program printed."""
        with self.start(program, *arguments) as process:
            output, _ = process.communicate()
        assert process.returncode == 0
        return output
