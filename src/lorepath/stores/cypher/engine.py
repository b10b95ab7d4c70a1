"""What the Cypher store needs from a server: a way to run statements, and the few that differ between them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from lorepath.errors import StoreError
from lorepath.stores.target import Target

Parameters = dict[str, Any]
# The one node that holds the store's format, key sequence and settings. Every write changes it.
STATE = "(s:Lorepath {name: 'store'})"
CREATE_STATE = f"MERGE {STATE} ON CREATE SET s.sequence = 0"
# The properties that each label is looked up by.
INDEXES = {"Memory": ("id", "_key", "_fingerprint", "_stamp"), "LorepathLink": ("id",)}
TEXT_INDEX = "lorepath_tokens"
LONGEST_QUERY_SECONDS = 600


class Conflict(Exception):
    """Nothing was written, and the write can be planned again."""


class Dialect(NamedTuple):
    # Binds `m` to each memory that has a token of the query `$tokens`; there are at most `$most`.
    search: str
    # What stands between two tokens, either of which will do.
    either: str
    # With `a` and `b` bound, binds `p` to a shortest path from a to b along one type.
    route: str
    # A pattern as a condition.
    exists: str = "{}"
    # The start of a text. It must not cut a character in two.
    start: str = "left({}, $chars)"


class Statement(NamedTuple):
    """Clauses that write, run once for each of the rows as `r`."""

    clauses: str
    rows: list[Any]


class Engine(Protocol):
    target: Target
    dialect: Dialect

    def close(self) -> None: ...

    def read(self, query: str, parameters: Parameters) -> list[list[Any]]:
        """Some servers drop rows past a limit without a word, so a query collects its answer into one."""

    def prepare(self) -> None:
        """Make the indexes and then the state node, unless they are there. Other clients may be doing so too."""

    def await_indexes(self) -> None:
        """Return once a full-text search will find all that is stored."""

    def turn(self, attempt: int) -> AbstractContextManager[object]:
        """One attempt at a write: its reads, then `apply`. May raise `Conflict`."""

    def apply(self, statements: Sequence[Statement], seen: int) -> None:
        """Run all the statements or none; none, with `Conflict`, unless the sequence still stands at `seen`."""

    def version(self) -> str: ...

    def cautions(self) -> list[str]:
        """The server's settings under which it could lose an acknowledged write."""

    def scrub(self) -> None:
        """Remove erased memories from the server's files, where those are ours."""


def unreachable(target: Target, cause: object) -> StoreError:
    return StoreError(
        f"Can't reach {target.backend} at {target} ({_first_line(cause)}). "
        "Check that the server is running, and its host and port."
    )


def refused(target: Target, variable: str) -> StoreError:
    return StoreError(
        f"{target.backend} at {target} refused the user name or password. Give them in the URL, as "
        f"{target.scheme}://user:password@host:port, or set {variable}."
    )


def in_doubt(target: Target) -> StoreError:
    return StoreError(
        f"The connection to {target} was lost during a write, which was made whole or not at all. "
        "Look before you repeat it."
    )


def failed(target: Target, cause: object) -> StoreError:
    return StoreError(f"{target.backend} at {target} answered with an error: {_first_line(cause)}")


def _first_line(cause: object) -> str:
    return str(cause).partition("\n")[0][:300]
