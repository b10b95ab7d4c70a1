"""An overview's six lists: the first few rows of each, or a page of one."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from heapq import nsmallest
from typing import Any, NamedTuple

from lorepath.algorithms.overview import missing
from lorepath.algorithms.overview.network import Network
from lorepath.algorithms.overview.themes import Themes
from lorepath.model import PaginatedResult
from lorepath.results import OVERVIEW_LISTS, Overview
from lorepath.search.paging import Pager
from lorepath.stores.protocol import Store

_THEMES_SHOWN = 12
_ROWS_SHOWN = 5


class _Position(NamedTuple):
    """A row's sort key: up to three measures, and then memory keys to break ties."""

    first: int
    second: int
    third: int
    memory: int
    other: int = 0


class _Rows(NamedTuple):
    items: Collection[Any]
    position: Callable[[Any], _Position]
    # Makes the rows of the items that are shown.
    described: Callable[[Sequence[Any]], list[Any]]

    def first(self, count: int) -> list[Any]:
        return self.described(nsmallest(count, self.items, key=self.position))


class Lists:
    def __init__(self, store: Store, network: Network) -> None:
        self._store, self._network = store, network

    def overview(self) -> Overview:
        lists = {name: self._rows(name) for name in OVERVIEW_LISTS}
        first: dict[str, Any] = {
            name: rows.first(_THEMES_SHOWN if name == "themes" else _ROWS_SHOWN)
            for name, rows in lists.items()
        }
        return Overview(
            memories=len(self._network.texts),
            relationships=self._network.links,
            totals={name: len(rows.items) for name, rows in lists.items()},
            joins=self._themes.joins(len(first["themes"])),
            **first,
        )

    def page(self, name: str, pager: Pager) -> PaginatedResult[Any]:
        rows = self._rows(name, with_members=True)
        taken = pager.take(rows.items, _Position, rows.position)
        return pager.page(rows.described(taken.items), taken.positions, taken.total)

    @cached_property
    def _themes(self) -> Themes:
        return Themes(self._network)

    def _rows(self, name: str, *, with_members: bool = False) -> _Rows:
        network = self._network
        match name:
            case "themes":
                return _Rows(
                    range(len(self._themes.members)),
                    lambda at: _Position(*self._themes.rank(self._themes.members[at])),
                    lambda some: [self._themes.theme(at, with_members=with_members) for at in some],
                )
            case "hubs":
                hubs = {key: count for key, count in network.degrees.items() if count > 1}
                return self._by_count(hubs)
            case "bridges":
                return _Rows(
                    self._themes.best_crossings().values(),
                    lambda one: _Position(-one.strength, one.own + one.other, 0, one.key),
                    lambda some: list(map(self._themes.bridge, some)),
                )
            case "orphans":
                return _Rows(
                    network.texts.keys() - network.linked - network.placeholders.keys(),
                    lambda key: _Position(int(self._is_untitled(key)), 0, 0, -key),
                    lambda some: list(map(network.entry, some)),
                )
            case "unwritten":
                counts = {key: len(network.referrers[key]) for key in network.placeholders}
                return self._by_count(counts)
        return _Rows(
            missing.candidates(self._store, network),
            lambda one: _Position._make((*one.rank, one.source, one.target)),
            lambda some: missing.described(network, some),
        )

    def _is_untitled(self, key: int) -> bool:
        return self._network.texts[key].memory.title.startswith(("(untitled", "(empty "))

    def _by_count(self, counts: dict[int, int]) -> _Rows:
        return _Rows(
            counts,
            lambda key: _Position(-counts[key], 0, 0, key),
            lambda some: [self._network.entry(key, counts[key]) for key in some],
        )
