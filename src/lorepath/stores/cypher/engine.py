"""The `Engine` protocol that adapts each graph server, its Cypher dialect and shared errors."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lorepath.errors import StoreError
from lorepath.stores.errors import ReadOnlyError
from lorepath.stores.target import Target
from lorepath.version import FORMAT

Parameters = dict[str, Any]
# The node with the store's format, key sequence and unfinished jobs. Every write changes it.
STATE = "(s:Lorepath {name: 'store'})"
CREATE_STATE = f"MERGE {STATE} ON CREATE SET s.sequence = 0, s.format = {FORMAT}"
# The properties that each label is looked up by.
INDEXES = {
    "Memory": ("id", "_key", "_fingerprint", "_stamp", "_created", "importance"),
    "LorepathLink": ("id",),
    "LorepathMeta": ("id", "kind"),
    "LorepathRevision": ("memory",),
}
TEXT_INDEX = "lorepath_tokens"
LONGEST_QUERY_SECONDS = 600
CONNECT_SECONDS = 10

_QUOTED_CHARACTERS = 300


class Conflict(Exception):
    """A write conflicted with another. Nothing was written, so it can be planned again."""


class Dialect(NamedTuple):
    # Binds `m` to each memory that matches the full-text query `$tokens`, up to `$most` of them.
    search: str
    # The OR operator of a full-text query.
    either: str
    # With `a` and `b` bound, binds `p` to a shortest path from a to b along one type.
    route: str
    # The template that makes a pattern into a condition.
    exists: str = "{}"
    # The keywords between the match of `m` by its key and a condition on `m`.
    then_where: str = "WITH m WHERE"
    # The keywords between the match of `m` by a range and a further condition on `m`.
    and_where: str = "WITH m WHERE"
    # The template for the first `$chars` characters of a text. It must not split a character.
    start: str = "left({}, $chars)"


class Statement(NamedTuple):
    """A write statement. Its clauses run once for each of `rows`, which is bound to `r`."""

    clauses: str
    rows: list[Any]

    @classmethod
    def once(cls, clauses: str) -> "Statement":
        return cls(clauses, [0])


class Engine(Protocol):
    target: Target
    dialect: Dialect

    def close(self) -> None:
        """Close the connection to the server."""

    def read(self, query: str, parameters: Parameters) -> list[list[Any]]:
        """Run a read. Queries collect their result into one row, as some servers cap the rows."""

    def prepare(self) -> None:
        """Create the indexes and then the state node, unless they exist.

        Other clients may be doing the same concurrently.
        """

    def drop_text_index(self) -> None:
        """Drop the full-text index, if it exists, so that `prepare` rebuilds it."""

    def await_indexes(self) -> None:
        """Wait until the full-text index covers all stored data."""

    def write_lock(self, attempt: int) -> AbstractContextManager[object]:
        """Serialize one attempt at a write: its reads, then `apply`. May raise `Conflict`."""

    def apply(self, statements: Sequence[Statement], seen: int) -> None:
        """Run all the statements or none. Raises `Conflict` if the sequence is past `seen`."""

    def version(self) -> str:
        """Return the server's version."""

    def durability_fix(self) -> str | None:
        """Return what to do if the server says that a crash would lose acknowledged writes."""
        return None

    def cautions(self) -> list[str]:
        """Return warnings about lesser risks to a write, which don't stop Lorepath from writing."""
        return []

    def scrub(self) -> None:
        """Remove erased memories from the server's files, if Lorepath manages those files."""

    def copy_to(self, path: Path) -> None:
        """Copy the server's file, for a back end that has `copies_as`."""
        raise StoreError(
            f"Can't copy the files of {_server(self.target)}: the server manages them."
        )


def unreachable(target: Target, cause: object) -> StoreError:
    return StoreError(
        f"Can't reach {_server(target)} ({_first_line(cause)}). "
        "Check that the server is running, and its host and port."
    )


def refused(target: Target) -> StoreError:
    advice = f"Give them in the URL, as {target.scheme}://user:password@host:port"
    if server := target.backend.server:
        advice += f", or set {server.password_variables[0]}"
    return StoreError(f"{_server(target)} refused the user name or password. {advice}.")


def in_doubt(target: Target) -> StoreError:
    return StoreError(
        f"The connection to {target} was lost during a write, which was applied fully or not at "
        "all. Check whether it was applied before you retry."
    )


def failed(target: Target, cause: object) -> StoreError:
    return StoreError(f"{_server(target)} answered with an error: {_first_line(cause)}")


def forbidden(target: Target, cause: object) -> StoreError:
    """Return the error for a write by a read-only user, or to a read-only server."""
    return ReadOnlyError(*failed(target, cause).args)


def not_durable(target: Target, fix: str) -> StoreError:
    return ReadOnlyError(
        f"{_server(target)} would lose acknowledged writes in a crash, so Lorepath only reads "
        f"from it. {fix} To accept the risk instead, name the store as "
        f'"{replace(target, durable=False)}".'
    )


def _server(target: Target) -> str:
    return f"{target.backend.name} at {target}"


def _first_line(cause: object) -> str:
    line, _, _ = str(cause).partition("\n")
    return line[:_QUOTED_CHARACTERS]
