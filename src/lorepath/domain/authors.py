"""Who is making a change."""

import getpass

from lorepath.base.text import one_line, printable
from lorepath.settings import variable

_LONGEST = 100


def of_process(client: str = "") -> str:
    """`LOREPATH_AUTHOR`, or else the system's user with the name that a client gives itself.

    That name stands in brackets after the user's, so it can't pass for anyone's own.
    """
    if chosen := variable("LOREPATH_AUTHOR"):
        return name(chosen)
    user = name(_system_user())
    return f"{user} ({name(client)})" if client.strip() else user


def name(text: str) -> str:
    return printable(one_line(text, _LONGEST))


def _system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        # As in a container whose user has only a number.
        return "unknown"
