"""Reading memories by key or id, and selecting them by a filter."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Ref

Handler = TypeVar("Handler")
Group = Literal["type", "project"]


class Filter(Mapping[str, Any]):
    """Conditions on memories, by name, all of which must hold. With none it is false.

    The names are those in `queries.filters.Filters`. Three of them have been worked out further:

    - `project_path`: has this `path` in its context, or was given one of these `names`;
    - `fields`: has all of these among its `tag_keys`;
    - `files`: has one of these texts in its `file_lines`.

    Four more only the library sets:

    - `projects`: has one of these project keys, where `global` is that of a memory without one;
    - `still_holds`: is not superseded;
    - `updated_after`: was last edited after this time;
    - `watermark`: has no higher key.

    A list is a tuple here, and a time is in microseconds. None and () are no condition.
    """

    def __init__(self, **conditions: object) -> None:
        # In order of name, so that equal filters look the same to a cursor.
        self._conditions = {
            name: value
            for name, value in sorted(conditions.items())
            if value is not None and value != ()
        }

    def __getitem__(self, name: str) -> Any:
        return self._conditions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._conditions)

    def __len__(self) -> int:
        return len(self._conditions)

    def __repr__(self) -> str:
        return f"Filter({self._conditions!r})"

    def replace(self, **conditions: object) -> "Filter":
        """This filter, with these conditions in place of its own of the same names."""
        return Filter(**(self._conditions | conditions))

    def handled_by(self, handlers: Mapping[str, Handler]) -> Iterator[tuple[Handler, Any]]:
        """Each condition's value with a store's handler for it.

        A condition that is passed over would widen the answer unseen, so it is an error.
        """
        for name, value in self._conditions.items():
            if name not in handlers:
                raise NotImplementedError(f"This store does not handle the filter {name}.")
            yield handlers[name], value


EVERY_MEMORY = Filter()


class SortKey(NamedTuple):
    """A memory's place in a list. Lists run from the highest to the lowest."""

    importance: float
    created: int
    key: int


class MemoryReads(Protocol):
    def find(self, ids: Collection[str]) -> dict[str, Ref]:
        """The memories that have these ids, deleted ones too."""

    def with_id_prefix(self, prefix: str, limit: int) -> list[Ref]:
        """Memories whose id begins with these hexadecimal digits and dashes, deleted ones too."""

    def refs(self, keys: Collection[int]) -> dict[int, Ref]:
        """The memories that have these keys, deleted ones too."""

    def memories(
        self, keys: Collection[int], *, chars: int | None = None
    ) -> dict[int, MemoryRecord]:
        """The records, deleted ones too. `chars` cuts the content, and may drop the context."""

    def fingerprinted(self, fingerprints: range, limit: int) -> list[int]:
        """The keys of memories that have one of these fingerprints."""

    def scan(
        self, after: int, limit: int, *, origin: str | None = None, deleted: bool = False
    ) -> list[int]:
        """The next `limit` keys above `after`, ascending.

        They are those of all memories, deleted or not; with `origin`, of the live ones from there;
        with `deleted`, of the deleted ones.
        """

    def narrow(self, keys: Collection[int], where: Filter) -> list[int]:
        """The subset of the keys whose memories pass the filter."""

    def sort_keys(
        self, keys: Collection[int], limit: int, before: SortKey | None = None
    ) -> list[SortKey]:
        """The highest sort keys of these memories that are lower than `before`, falling."""

    def browse(
        self, where: Filter, limit: int, *, offset: int = 0, before: SortKey | None = None
    ) -> list[SortKey]:
        """The highest sort keys lower than `before` among the memories that pass, falling."""

    def keys(self, where: Filter) -> Sequence[int]:
        """The keys of all the memories that pass."""

    def newest(self, where: Filter, limit: int) -> list[int]:
        """The keys of the memories that pass, the last created first."""

    def project_keys(self, among: Collection[int] | None = None) -> list[str]:
        """The distinct project keys: of all memories, or at least of these."""

    def count(self, where: Filter) -> int:
        """How many memories pass."""

    def count_by(self, group: Group, where: Filter) -> dict[str, int]:
        """How many memories pass, for each type or for each project key and `global`."""
