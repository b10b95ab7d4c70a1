"""Running git for a sync: without the user's hooks, and without waiting for ever on a remote."""

import logging
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress

from lorepath.base.secrets import masked
from lorepath.base.text import printable
from lorepath.errors import LorepathError
from lorepath.repository import git
from lorepath.repository.git import Repository

Done = subprocess.CompletedProcess[bytes]

# A remote's silence is reported after the first, and ends the command after the second. On a
# terminal there is no limit, since git may be waiting for a password, and Ctrl-C stops it.
SECONDS_UNTIL_NOTICE = 10.0
SECONDS_OF_SILENCE = 60.0
# Stop git from running the user's hooks or starting maintenance on their repository.
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=0",
)
_PROGRESS = re.compile(r"(?:remote: )?(?:\w+ (?:objects|deltas):|Total \d|Delta compression)")
_LONGEST_MESSAGE = 3_000


def run(
    repository: Repository,
    *arguments: str,
    input: bytes = b"",
    settings: Sequence[str] = (),
    remote: str | None = None,
    background: Mapping[str, str] | None = None,
) -> Done:
    """Run git. For a command that uses the network, `remote` names the other side in messages.

    `background` is the environment for an automatic sync. Git then stays in this process's group,
    which is ended as a whole.
    """
    options = [word for setting in (*_SETTINGS, *settings) for word in ("-c", setting)]
    command = [str(git.program()), "-C", str(repository.top), *options, *arguments]
    # In a partial clone, git would otherwise connect to the remote for each missing file.
    environment = dict(background or git.environment()) | {"GIT_NO_LAZY_FETCH": "1"}
    if remote is None:
        return subprocess.run(command, input=input, capture_output=True, env=environment)
    is_unattended = bool(background) or not _has_terminal()
    has_own_group = is_unattended and not background
    with tempfile.TemporaryFile() as given:
        given.write(input)
        given.seek(0)
        process = subprocess.Popen(
            command,
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=has_own_group,
        )
    with process:
        try:
            output, errors = _wait(process, remote, gives_up=is_unattended)
        except BaseException:
            # Git's own children, such as ssh, outlive it unless the whole group is ended.
            if has_own_group and hasattr(os, "killpg"):
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
            process.terminate()
            raise
    return Done(command, process.returncode, output, errors)


def complaint(done: Done) -> str:
    """Return what git and the host said of a failure, without their progress reports."""
    lines = re.split(r"[\r\n]+", done.stderr.decode("utf-8", "replace"))
    text = "\n".join(line.rstrip() for line in lines if not _PROGRESS.match(line))
    return printable(masked(text).strip()[:_LONGEST_MESSAGE])


def _wait(
    process: "subprocess.Popen[bytes]", remote: str, *, gives_up: bool
) -> tuple[bytes, bytes]:
    heard, silence = 0, 0.0
    while True:
        try:
            return process.communicate(timeout=SECONDS_UNTIL_NOTICE)
        except subprocess.TimeoutExpired as waiting:
            so_far = len(waiting.stdout or b"") + len(waiting.stderr or b"")
        # On Windows, the output so far is unknown, so a slow transfer would seem silent.
        is_alive = so_far > heard or (os.name == "nt" and "--progress" in process.args)  # type: ignore[operator]
        heard, silence = so_far, 0 if is_alive else silence + SECONDS_UNTIL_NOTICE
        if silence == SECONDS_UNTIL_NOTICE:
            logging.getLogger("lorepath").warning("Still waiting for %s to answer.", remote)
        if gives_up and silence >= SECONDS_OF_SILENCE:
            raise LorepathError(
                f"The sync was stopped, since {remote} said nothing for {silence:g} seconds. "
                "Check the network, and sync again."
            )


def _has_terminal() -> bool:
    """Return whether git could ask for a password, which it does past any redirection."""
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
    except OSError:
        return os.isatty(0)
    return True
