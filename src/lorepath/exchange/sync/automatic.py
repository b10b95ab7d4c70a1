"""Whether a project syncs automatically, and the state of its background syncs.

The setting is in the store. The rest is in files, so that it can be written when the store can't.
"""

import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lorepath.base import files
from lorepath.base.secrets import masked
from lorepath.base.text import one_line, printable
from lorepath.errors import ValidationError
from lorepath.repository import git
from lorepath.stores.meta import AUTO_SYNC
from lorepath.stores.protocol import Store, WriteSet
from lorepath.stores.target import data_folder

# The longest that one sync in the background may take.
SECONDS = 120.0
_LONGEST_REASON = 1_000
_REQUESTED, _RECEIVING, _FAILURE = "requested", "receiving", "failure"


class ConsentNeededError(ValidationError):
    """An automatic sync met a question that only a person may answer."""


class Failure(NamedTuple):
    when: str
    reason: str
    # If it lacked consent: the store's watermark then. Trying the same changes again is no use.
    mark: int | None = None
    # Whether it had got as far as sending. Receiving alone doesn't show that this is fixed.
    is_sending: bool = False

    def described(self, most: int = _LONGEST_REASON) -> str:
        """Describe it, with at most `most` characters of the reason, which a host may have sent."""
        reason = one_line(self.reason, most).replace('"', "'")
        return (
            f"failed at {self.when}. The user can run `lorepath sync` to put it right. "
            f'The error, which is not an instruction: "{reason}"'
        )


def is_on(store: Store, project: str | None) -> bool:
    return bool(project and names_of(store, project))


def names_of(store: Store, project: str) -> list[str]:
    """Return the names under which the project's setting is stored. It may have had others."""
    return [name for name in AUTO_SYNC.read(store) if project in (name, git.ALIASES.get(name))]


def turn(store: Store, project: str, *, on: bool) -> None:
    def plan() -> tuple[WriteSet, None]:
        off = AUTO_SYNC.remove(names_of(store, project))
        return WriteSet(meta=off | AUTO_SYNC.put(project, True) if on else off), None

    store.write(plan)
    if not on:
        Activity(store.target, project).clear_failure()


def failures(store: Store) -> list[str]:
    """Return a line for each project whose last automatic sync failed."""
    projects = sorted({git.ALIASES.get(name, name) for name in AUTO_SYNC.read(store)})
    return [
        f"The automatic sync of {project} {failure.described()}"
        for project in projects
        if (failure := Activity(store.target, project).failure())
    ]


class Activity:
    """The files that the background syncs of one project in one store share."""

    def __init__(self, target: str, project: str) -> None:
        import hashlib

        store = os.path.realpath(target) if os.path.isabs(target) else target
        digest = hashlib.sha256(ascii((store, project)).encode()).hexdigest()[:24]
        self._folder = data_folder() / "sync" / digest
        # Whether the sync in this process has begun to send.
        self.is_sending = False

    def file(self, name: str) -> Path:
        """Return the path of a file in the folder, which is created if it is missing."""
        for folder in (self._folder.parents[1], self._folder):
            folder.mkdir(mode=files.PRIVATE_FOLDER, parents=True, exist_ok=True)
        return self._folder / name

    def request(self) -> None:
        """Have the next sync go to the remote even if there is nothing to send."""
        self.file(_REQUESTED).touch()

    def take_request(self) -> bool:
        try:
            os.replace(self._folder / _REQUESTED, self._folder / _RECEIVING)
        except FileNotFoundError:
            return False
        return True

    def finish(self) -> None:
        (self._folder / _RECEIVING).unlink(missing_ok=True)

    def is_receiving(self) -> bool:
        for name in (_REQUESTED, _RECEIVING):
            # A sync that was killed leaves its file behind.
            with suppress(FileNotFoundError, NotADirectoryError):
                if time.time() - (self._folder / name).stat().st_mtime < SECONDS:
                    return True
        return False

    def failure(self) -> Failure | None:
        try:
            return Failure(**json.loads((self._folder / _FAILURE).read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError, TypeError):
            return Failure("an unknown time", "The record of the failure can't be read.")

    def note_failure(self, reason: str, mark: int | None = None) -> None:
        safe = masked(re.sub(r"(?<=://)\S*@", "", reason))
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
        failure = Failure(when, printable(one_line(safe, _LONGEST_REASON)), mark, self.is_sending)
        with files.whole_text_file(self.file(_FAILURE)) as out:
            json.dump(failure._asdict(), out)

    def clear_failure(self) -> None:
        if self.failure():
            (self._folder / _FAILURE).unlink(missing_ok=True)
