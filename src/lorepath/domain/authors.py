"""The author name that is recorded with each change."""

import getpass

from lorepath.base.secrets import masked
from lorepath.base.text import caseless, one_line, printable
from lorepath.settings import variable

_LONGEST = 100


def of_process(client: str = "") -> str:
    """Return `LOREPATH_AUTHOR` if it is set, or else the system's user name.

    A client's self-reported name is appended as `user (client)`, so it can't impersonate a user.
    """
    if chosen := variable("LOREPATH_AUTHOR"):
        return name(chosen)
    user = name(_system_user())
    return f"{user} ({name(client)})" if client.strip() else user


def name(text: str) -> str:
    return printable(one_line(masked(text), _LONGEST))


def is_same_user(one: str, other: str) -> bool:
    """Return whether two authors are one user, either as `user` or as `user (agent)`."""
    return caseless(one).partition(" (")[0] == caseless(other).partition(" (")[0]


def _system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        # For example, in a container whose user id has no name.
        return "unknown"
