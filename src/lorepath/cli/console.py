"""Console output: results on stdout, everything else on stderr, and colour only on a terminal."""

import io
import json
import os
import re
import sys
from typing import Any, NoReturn, TextIO

import click

from lorepath.base.secrets import masked
from lorepath.base.text import masked_json, printable
from lorepath.errors import CycleError, LorepathError, NotFoundError
from lorepath.model import PaginatedResult
from lorepath.render import drawings
from lorepath.render.style import PLAIN, TERMINAL, Style

# Characters that are valid in JSON strings, but can control a terminal or break a line.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# What this command has said on stderr. A store's warning may also be the reason for its error.
_told: set[str] = set()


def prepare_streams() -> None:
    """Make stdout and stderr escape the characters that the console's encoding lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def style() -> Style:
    return TERMINAL if _is_colourful(sys.stdout) else PLAIN


def answer(text: str, data: dict[str, Any], as_json: bool, *, reveal: bool = False) -> None:
    """Print a result: `data` as JSON if `as_json` is set, otherwise `text`. Secrets are masked."""
    if as_json:
        _write(_json(data if reveal else masked_json(data)))
    else:
        _write(text if reveal else masked(text))


def draw(drawing: drawings.Drawing, language: str) -> None:
    """Print a drawing in UTF-8, which DOT and Mermaid need whatever the console's encoding."""
    _write(masked(drawings.LANGUAGES[language](drawing)).encode())


def draw_page(drawing: drawings.Drawing, language: str, page: PaginatedResult[Any]) -> None:
    draw(drawing, language)
    if page.has_more:
        tell(f"This draws {len(page.results)} of {page.total_count}. Raise --limit for more.")


def say(text: str) -> None:
    _write(masked(text))


def _write(text: str | bytes) -> None:
    try:
        click.echo(text)
    except BrokenPipeError:
        # The reader closed the pipe. Point stdout at the null device, so the exit flush is quiet.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def tell(message: str) -> None:
    _told.add(message)
    click.echo(printable(masked(message)), err=True)


def fail(error: Exception) -> NoReturn:
    label = "Error:"
    if _is_colourful(sys.stderr):
        label = click.style(label, fg="red", bold=True)
    click.echo(f"{label} {printable(masked(_explained(error)))}", err=True)
    sys.exit(1)


def _explained(error: Exception) -> str:
    if str(error) in _told:
        return "Nothing was written, for the reason above."
    if isinstance(error, CycleError) and len(error.cycle) > 1:
        return f"{error}\nFrom the command line: lorepath unlink FROM TYPE TO"
    if isinstance(error, NotFoundError):
        return f"{error}\nTo look for it: lorepath search WORDS"
    if isinstance(error, LorepathError):
        return str(error)
    if isinstance(error, MemoryError):
        return (
            "There is not enough memory for this. Close other programs, or work on a smaller part."
        )
    if isinstance(error, OSError):
        return f"{error.filename or 'Reading or writing'} failed: {error.strerror}."
    return f"{error!r}. This is a fault in Lorepath; `lorepath --log-level DEBUG ...` shows where."


def _json(data: dict[str, Any]) -> str:
    takes_unicode = "utf" in (sys.stdout.encoding or "").lower()
    text = json.dumps(data, indent=2, ensure_ascii=not takes_unicode)
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _is_colourful(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
