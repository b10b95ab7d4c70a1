"""The life cycle that all servers share, and the record that carries it between runs."""

import json
import secrets
import shutil
import socket
import time
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import ClassVar

from .console import EngineError, say
from .process import Process

HOST = "127.0.0.1"
START_TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Record:
    port: int
    password: str
    process: Process | None = None


class Server(ABC):
    """One server, whose record, data and log all live in `folder`."""

    name: ClassVar[str]

    def __init__(self, state: Path) -> None:
        self.folder = state / self.name
        self.log = self.folder / "server.log"
        self._record_file = self.folder / "server.json"

    @abstractmethod
    def install(self) -> Path:
        """Return the cache folder that holds the server's code, filling it if need be."""

    @abstractmethod
    def spawn(self, record: Record) -> Process: ...

    @abstractmethod
    def answers(self, record: Record) -> bool: ...

    @abstractmethod
    def target(self, record: Record) -> str:
        """Return the address in the form that Lorepath takes."""

    def create(self) -> None:
        """Replace any earlier server by an empty one, not yet started."""
        self.remove()
        if self.folder.exists():
            raise EngineError(
                f"{self.folder} was not made by this script; move it, or use another folder"
            )
        self.folder.mkdir(parents=True, mode=0o700)
        self._save(Record(_free_port(), secrets.token_hex(12)))

    def start(self) -> str:
        """Start the server unless it is running, wait until it answers, and return its target."""
        record = self._load()
        process = record.process
        if process is None or not process.is_running():
            say(f"starting {self.name} on port {record.port}")
            process = self.spawn(record)
            self._save(replace(record, process=process))
        self._wait(record, process)
        return self.target(record)

    def kill(self) -> None:
        if process := self._load().process:
            process.kill()

    def remove(self) -> None:
        # The state folder is the user's choice, so only a folder that holds a record is ours to
        # delete.
        if self._record_file.exists():
            self.kill()
            shutil.rmtree(self.folder)
            say(f"removed {self.name}")

    def _wait(self, record: Record, process: Process) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while process.is_running():
            if self.answers(record):
                return
            if time.monotonic() > deadline:
                process.kill()
                raise self._failure(f"did not answer within {START_TIMEOUT_SECONDS} s")
            time.sleep(0.05)
        raise self._failure("exited while starting")

    def _failure(self, what: str) -> EngineError:
        tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-40:])
        return EngineError(f"{self.name} {what}. The end of {self.log}:\n{tail}")

    def _load(self) -> Record:
        if not self._record_file.exists():
            raise EngineError(
                f"no {self.name} in {self.folder.parent}; run `scripts/engines up {self.name}`"
            )
        saved = json.loads(self._record_file.read_text())
        process = Process(**saved["process"]) if saved["process"] else None
        return Record(saved["port"], saved["password"], process)

    def _save(self, record: Record) -> None:
        draft = self._record_file.with_suffix(".new")
        draft.write_text(json.dumps(asdict(record)))
        draft.replace(self._record_file)


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        port: int = probe.getsockname()[1]
    return port
