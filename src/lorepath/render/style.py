"""The `Reply` type, text helpers, and the output styles for a model, a terminal and a pipe."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from lorepath.base import times
from lorepath.base.text import one_line, printable, sentences
from lorepath.model import STALE, Hit, Memory, Node

_ID_SHOWN = 300
_HEADING_SHOWN = 80
_DAYS_IN = {"year": 365, "month": 30, "week": 7, "day": 1}


class Style(NamedTuple):
    # Format strings for bold, dim and coloured text, each with one `{}`.
    strong_form: str = "{}"
    faint_form: str = "{}"
    accent_form: str = "{}"
    # Whether to show arguments as flags (`--cursor ...`) or as in a tool call (`cursor="..."`).
    flags: bool = True
    # For a model that gets the text without the JSON: short rows, and a capped reply length.
    lean: bool = False
    # The characters that a page should fit in, if that is fewer than usual.
    room: int | None = None
    # What to show in place of some ids.
    short_ids: Mapping[str, str] = {}

    def strong(self, text: str) -> str:
        return self.strong_form.format(text)

    def faint(self, text: str) -> str:
        return self.faint_form.format(text)

    def accent(self, text: str) -> str:
        return self.accent_form.format(text)

    def argument_name(self, name: str) -> str:
        return f"--{name.replace('_', '-')}" if self.flags else name

    def argument(self, name: str, value: str | int) -> str:
        """Format an argument and its value as a command-line flag or a tool argument."""
        if self.flags:
            return f"{self.argument_name(name)} {value}"
        if isinstance(value, str):
            return f'{name}="{value}"'
        return f"{name}={value}"

    def id(self, id: str) -> str:
        return self.faint(f"(ID: {shown_id(self.short_ids.get(id, id))})")

    def named(self, node: Node, most: int = 100) -> str:
        return f"{line(node.name, most)} {self.id(node.id)}"


PLAIN = Style()
TERMINAL = Style(
    strong_form="\x1b[1m{}\x1b[0m", faint_form="\x1b[2m{}\x1b[0m", accent_form="\x1b[36m{}\x1b[0m"
)
MODEL = Style(strong_form="**{}**", flags=False)
LEAN = MODEL._replace(lean=True)


def line(text: str, most: int) -> str:
    """Return the text as one printable line of at most `most` characters."""
    if len(text) <= most and text.isprintable():
        return text
    # Truncate twice, since escaping unprintable characters makes the text longer.
    return one_line(printable(one_line(text, most)), most)


def shown_id(id: str) -> str:
    """Escape and truncate an id for printing, since an imported id can be any text."""
    return line(id, _ID_SHOWN)


def stale(reasons: list[str] | None, most: int = 1_000) -> list[str]:
    """Return a list with the warning line for a stale memory, or [] if there are no reasons."""
    return [f"{STALE} {line(' '.join(reasons), most)}"] if reasons else []


def warnings(hit: Hit, style: Style, width: int) -> list[str]:
    """Return warning lines if the memory is superseded or stale."""
    lines = stale(hit.stale, 2 * width)
    if hit.superseded_by:
        lines.insert(0, f"Superseded by: {style.named(hit.superseded_by, width // 3)}")
    return lines


def solved(solutions: list[Node] | None, style: Style, most: int = 100) -> list[str]:
    """Return a list with the line that names a problem's first solution, or [] if it has none."""
    if not solutions:
        return []
    others = ", and more" if len(solutions) > 1 else ""
    return [f"Solved by: {style.named(solutions[0], most)}{others}"]


def status_of(memory: Hit | Memory) -> str | None:
    """Return the status to show. A solution closes a problem even if that is marked open."""
    return None if memory.solved_by and memory.status == "open" else memory.status


def section(hit: Hit, width: int) -> list[str]:
    """Return a list with the line that names a row's section, long enough to pass to `get`."""
    return [f"Section: {line(hit.section, max(_HEADING_SHOWN, 2 * width))}"] if hit.section else []


def age(moment: datetime) -> str:
    """Format the time since `moment`, as in `3 months old`."""
    days = (times.today() - times.day_of(moment)).days
    for unit, length in _DAYS_IN.items():
        if days >= 2 * length:
            return f"{days // length} {unit}s old"
    return "1 day old" if days == 1 else "from today"


def paragraphs(*texts: str | None) -> str:
    """Join the non-empty texts with blank lines."""
    return "\n\n".join(filter(None, texts))


class Reply(NamedTuple):
    text: str
    data: dict[str, Any]

    def noting(self, *hints: str | None) -> "Reply":
        """Return the reply with `hints` added to the JSON's `note`, for JSON-only clients."""
        note = sentences(self.data.get("note"), *hints)
        if note is None:
            return self
        return self._replace(data=self.data | {"note": note})
