"""Keeping git, and the programs that it runs, from asking anything during an automatic sync."""

import os
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lorepath.base import files
from lorepath.base.text import quoted
from lorepath.errors import LorepathError
from lorepath.repository import git

# The keys of git's config that the functions below read.
CONFIG = r"^(core\.sshcommand|gpg\..*)$"
SETTINGS = ("core.askPass=", "credential.interactive=false")
_WAYS_TO_ASK = ("DISPLAY", "WAYLAND_DISPLAY", "GPG_TTY", "SSH_ASKPASS")
_NEVER_ASK = {
    "GIT_ASKPASS": "",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
}
# A connection that is kept for later would outlive the sync. One that is already open is used.
_SSH_OPTIONS = "-o BatchMode=yes -o ControlMaster=no -o ControlPersist=no"
_GPG_OPTIONS = "--batch --no-tty --no-autostart --pinentry-mode error"


def environment(config: Mapping[str, str]) -> dict[str, str]:
    """Return the environment for git. It keeps the user's own ssh command and credentials."""
    kept = {name: value for name, value in git.environment().items() if name not in _WAYS_TO_ASK}
    ssh = (
        kept.get("GIT_SSH_COMMAND")
        or config.get("core.sshcommand")
        or shlex.quote(kept.get("GIT_SSH") or "ssh")
    )
    # Another program, such as plink, has other options.
    with suppress(ValueError, IndexError):
        if _name(shlex.split(ssh)[0]) == "ssh":
            kept["GIT_SSH_COMMAND"] = f"{ssh} {_SSH_OPTIONS}"
    return kept | _NEVER_ASK


def signing_settings(config: Mapping[str, str], script: Path) -> list[str]:
    """Return the settings with which git signs without asking. May write the file `script`."""
    format = config.get("gpg.format", "openpgp")
    usual = {"openpgp": config.get("gpg.program", "gpg"), "ssh": "ssh-keygen"}.get(format, "gpgsm")
    program = config.get(f"gpg.{format}.program", usual)
    if _name(program) == "ssh-keygen":
        return []
    if _name(program) not in ("gpg", "gpg2", "gpgsm"):
        raise LorepathError(
            f"Nothing was sent, since commits are signed by {quoted(program)}, which may prompt."
        )
    # Git passes no options of ours to the program.
    with files.whole_text_file(script) as out:
        out.write(f'#!/bin/sh\nexec {shlex.quote(program)} {_GPG_OPTIONS} "$@"\n')
    script.chmod(0o700)
    return [f"gpg.{format}.program={script}"]


def _name(program: str) -> str:
    return os.path.basename(program).lower().removesuffix(".exe")
