"""The detached process of an automatic sync: its locks, time limit and clean-up.

Per project, one process syncs and at most one waits. Any other exits at once, since the waiting one
will see its changes too. The locks are SQLite's, so the system releases them if a process dies.
"""

import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

from lorepath.errors import loggable
from lorepath.exchange.sync.automatic import Activity
from lorepath.stores import target

_SECONDS_TO_END = 0.5
# How long past the time limit a process waits for the running one.
_SPARE_SECONDS = 10


def main(store: str, project: str, folder: str, limit: str) -> None:
    """`store` only identifies the lock files. `LOREPATH_DB` selects the store to open."""
    activity, seconds = Activity(store, project), float(limit)
    waiting = _lock(activity.file("waiting.lock"), _SECONDS_TO_END)
    running = waiting and _lock(activity.file("running.lock"), seconds + _SPARE_SECONDS)
    if not (waiting and running):
        return
    waiting.close()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    sync = _Sync(folder, activity)
    try:
        sync.start()
        sync.join(seconds)
        if sync.is_alive():
            activity.note_failure(f"It took over {seconds:g} seconds, and was stopped.")
        elif sync.failure:
            activity.note_failure(sync.failure)
    finally:
        try:
            activity.finish()
        finally:
            _end_with_children(is_syncing=sync.is_alive())


class _Sync(threading.Thread):
    def __init__(self, folder: str, activity: Activity) -> None:
        super().__init__(daemon=True)
        self._folder, self._activity = folder, activity
        self.failure: str | None = None

    def run(self) -> None:
        try:
            from lorepath.graph import hook

            hook.sync(target.choose(), self._folder, self._activity)
        except Exception as error:  # noqa: BLE001 (nobody would see a traceback)
            self.failure = loggable(error)


def _lock(path: Path, seconds: float) -> sqlite3.Connection | None:
    """Return a connection that holds the lock until it is closed. None if another process does."""
    connection = sqlite3.connect(path, timeout=seconds, isolation_level=None)
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        connection.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return None
    return connection


def _end_with_children(*, is_syncing: bool) -> None:
    """End this process, git and all that git has started."""
    if sys.platform == "win32":
        taskkill = Path(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([taskkill, "/F", "/T", "/PID", str(os.getpid())])
    elif os.getpgrp() == os.getpid():
        if is_syncing:
            # Git removes its lock files on this signal.
            signal.signal(signal.SIGTERM, lambda *_: None)
            os.killpg(os.getpid(), signal.SIGTERM)
            time.sleep(_SECONDS_TO_END)
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])
