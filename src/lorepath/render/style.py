"""What differs between text for a model, for a terminal and for a pipe."""

from typing import NamedTuple

from lorepath.model import Node
from lorepath.text import one_line, printable


class Style(NamedTuple):
    """Each field is a template with one `{}`."""

    strong: str = "{}"
    faint: str = "{}"
    accent: str = "{}"
    # How the reader spells an argument: `cursor="..."` in a tool call, `--cursor ...` in a shell.
    flags: bool = True

    def argument(self, name: str, value: str | int) -> str:
        if self.flags:
            return f"--{name.replace('_', '-')} {value}"
        return f'{name}="{value}"' if isinstance(value, str) else f"{name}={value}"

    def id(self, id: str) -> str:
        return self.faint.format(f"(ID: {line(id, 300)})")

    def named(self, node: Node, most: int = 100) -> str:
        return f"{line(node.name, most)} {self.id(node.id)}"


PLAIN = Style()
TERMINAL = Style("\x1b[1m{}\x1b[0m", "\x1b[2m{}\x1b[0m", "\x1b[36m{}\x1b[0m")
MODEL = Style(strong="**{}**", flags=False)


def line(text: str, most: int) -> str:
    """Stored text, fit to stand inside one line of ours."""
    if len(text) <= most and text.isprintable():
        return text
    return one_line(printable(one_line(text, most)), most)
