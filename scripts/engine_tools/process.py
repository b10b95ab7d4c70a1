"""Detached processes that a later run of the script can recognise and kill."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .console import EngineError

EXIT_TIMEOUT_SECONDS = 30

# Positions in /proc/PID/stat, counted from the field after the program's name.
_STATE, _THREADS, _START_TIME = 0, 17, 19


@dataclass(frozen=True)
class Process:
    """A pid, and the boot and moment at which it began: pids alone are reused."""

    pid: int
    birth: str | None

    @classmethod
    def spawn(cls, command: Sequence[str], *, env: Mapping[str, str], log: Path) -> Self:
        """It holds none of the caller's pipes, so that `$(...)` does not wait for it."""
        with log.open("ab") as output:
            child = subprocess.Popen(
                command,
                cwd=log.parent,
                env={**os.environ, **env},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        return cls(child.pid, _birth(child.pid))

    def is_running(self) -> bool:
        return self.birth is not None and _birth(self.pid) == self.birth

    def kill(self) -> None:
        """SIGKILL the process and its forks, and wait until it has let go of its port and files."""
        if not self.is_running():
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        deadline = time.monotonic() + EXIT_TIMEOUT_SECONDS
        while self.is_running():
            if time.monotonic() > deadline:
                raise EngineError(
                    f"process {self.pid} is still there {EXIT_TIMEOUT_SECONDS} s after SIGKILL"
                )
            time.sleep(0.02)


def _birth(pid: int) -> str | None:
    """Say when the process began, or None if it has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    # The first thread shows as a zombie while the others still hold the process's files.
    if fields[_STATE] in "ZX" and int(fields[_THREADS]) <= 1:
        return None
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return f"{boot}/{fields[_START_TIME]}"
