"""Writing to the user: answers on stdout, everything else on stderr, colour only on a terminal."""

import io
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TextIO

import click

from lorepath.errors import CycleError, LorepathError, NotFoundError
from lorepath.model import Progress
from lorepath.render.style import PLAIN, TERMINAL, Style
from lorepath.text import printable

# Valid inside JSON strings, but able to steer a terminal or to end a line.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def prepare_streams() -> None:
    """A character that the console's encoding lacks is shown as an escape."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def style() -> Style:
    return TERMINAL if _colourful(sys.stdout) else PLAIN


def answer(text: str, data: dict[str, Any], as_json: bool) -> None:
    if as_json:
        text = json.dumps(data, indent=2, ensure_ascii="utf" not in (sys.stdout.encoding or "").lower())
        text = _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    say(text)


def say(text: str | bytes) -> None:
    try:
        click.echo(text)
    except BrokenPipeError:
        # The reader has all it wants. With stdout pointed at nothing, the flush at exit stays quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def fail(error: Exception) -> NoReturn:
    message = str(error)
    if isinstance(error, CycleError):
        message += "\nFrom the command line: lorepath unlink FROM TYPE TO"
    elif isinstance(error, NotFoundError):
        message += "\nTo look for it: lorepath search WORDS"
    elif isinstance(error, MemoryError):
        message = "There is not enough memory for this. Close other programs, or work on a smaller part."
    elif isinstance(error, OSError):
        message = f"{error.filename or 'Reading or writing'} failed: {error.strerror}."
    elif not isinstance(error, LorepathError):
        message = f"{error!r}. This is a fault in Lorepath; `lorepath --log-level DEBUG ...` shows where."
    label = click.style("Error:", fg="red", bold=True) if _colourful(sys.stderr) else "Error:"
    click.echo(f"{label} {printable(message)}", err=True)
    sys.exit(1)


@contextmanager
def progress(verbose: bool = False) -> Iterator[Progress]:
    """A bar on a terminal. Elsewhere nothing, or if `verbose` a line for each stage."""
    stages: dict[str, Any] = {}
    if not sys.stderr.isatty():

        def name_stage(stage: str, done: int, total: int | None) -> None:
            if verbose and stage not in stages:
                tell(stages.setdefault(stage, f"{stage}..."))

        yield name_stage
        return

    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}"),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def advance(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage, total=total)
            bars.update(stages[stage], completed=done, total=total)

        yield advance


def _colourful(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
