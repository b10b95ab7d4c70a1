"""Progress and failures. Both go to stderr, because callers parse stdout."""

import sys


class EngineError(Exception):
    """A failure whose message is enough for the reader, with no traceback."""


def say(message: str) -> None:
    print(f"engines: {message}", file=sys.stderr, flush=True)
