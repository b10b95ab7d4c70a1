"""Messages that name arguments, which each front end spells in its own way.

The library says `max_depth` where a tool says `maxDepth`. A message keeps the names apart from
its other words, so that respelling them never touches a user's text that it quotes.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from lorepath.errors import LorepathError

# A front end's name for each argument of the library that it spells differently.
Spelling = Mapping[str, str]


class Argument(str):
    """The name of one of the library's arguments, as a part of a `Message`."""


class Message(str):
    """Text that remembers the parts that it was joined from."""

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
    """The text with a front end's names for the arguments in it."""
    if not isinstance(text, Message):
        return text
    return "".join(
        spelling.get(part, part) if isinstance(part, Argument) else part for part in text.parts
    )


@contextmanager
def respelling(spelling: Spelling) -> Iterator[None]:
    """Errors that leave this block name their arguments as the front end does."""
    try:
        yield
    except LorepathError as error:
        error.args = tuple(respelled(text, spelling) for text in error.args)
        raise
