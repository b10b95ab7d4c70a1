"""Signal handlers that close the store before exit, so that no SQLite WAL file is left behind."""

import os
import signal
from collections.abc import Callable
from types import FrameType
from typing import NoReturn

from lorepath.base import files

INTERRUPTED = 130
_STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"]


class Terminated(BaseException):
    """Raised on SIGTERM or SIGHUP to unwind the stack, like `KeyboardInterrupt`."""

    def __init__(self, number: int) -> None:
        self.number = number


def unwind_on_termination() -> None:
    def unwind(number: int, frame: FrameType | None) -> None:
        raise Terminated(number)

    _handle(["SIGTERM", "SIGHUP"], unwind)


def close_on_signal(close: Callable[[], None]) -> None:
    """Call `close` and exit on a signal. A server can't unwind, as a thread blocks on input."""

    def close_and_exit(number: int, frame: FrameType | None) -> None:
        # Ignore further signals, so that `close` is not re-entered.
        _handle(_STOP_SIGNALS, lambda *_: None)
        try:
            close()
        finally:
            exit_by_signal(number)

    _handle(_STOP_SIGNALS, close_and_exit)


def exit_by_signal(number: int) -> NoReturn:
    """Exit by re-raising the signal, so that a supervisor sees a stop. SIGINT exits with 130."""
    files.remove_temporary_folders()
    if number != signal.SIGINT:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    os._exit(INTERRUPTED if number == signal.SIGINT else 128 + number)


def _handle(names: list[str], handler: Callable[[int, FrameType | None], None]) -> None:
    """Install a handler for those signals that the system has. An ignored SIGHUP stays ignored."""
    for name in names:
        number = getattr(signal, name, None)
        if number is None or (name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN):
            continue
        signal.signal(number, handler)
