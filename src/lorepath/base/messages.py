"""Messages that mention argument names, which differ between front ends.

The library says `max_depth` where an MCP tool says `maxDepth`. A message stores argument names as
separate parts, so that renaming them never alters any user text that the message quotes.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from lorepath.errors import LorepathError

# Maps the library's argument names to a front end's, where they differ.
Spelling = Mapping[str, str]


class Argument(str):
    """The name of one of the library's arguments, as a part of a `Message`."""


class Message(str):
    """A string that keeps the parts it was joined from, so `Argument` parts can be renamed."""

    parts: list[str]

    def __new__(cls, *parts: str) -> Self:
        message = super().__new__(cls, "".join(parts))
        message.parts = []
        for part in parts:
            if isinstance(part, Message):
                message.parts += part.parts
            else:
                message.parts.append(part)
        return message


def argument_list(names: list[str]) -> Message:
    """A message that lists argument names, separated by commas."""
    parts: list[str] = []
    for name in names:
        parts += [", ", Argument(name)]
    return Message(*parts[1:])


def respelled(text: str, spelling: Spelling) -> str:
    """Return the text with its argument names replaced by the front end's."""
    if not isinstance(text, Message):
        return text
    return "".join(
        spelling.get(part, part) if isinstance(part, Argument) else part for part in text.parts
    )


@contextmanager
def respelling(spelling: Spelling) -> Iterator[None]:
    """Rewrite errors raised in this block to use the front end's argument names."""
    try:
        yield
    except LorepathError as error:
        error.args = tuple(respelled(text, spelling) for text in error.args)
        raise
