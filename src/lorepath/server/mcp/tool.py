"""The declaration of an MCP tool, and how one is called."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lorepath import limits
from lorepath.base import cancellation
from lorepath.base.messages import Spelling, respelling
from lorepath.graph import Graph
from lorepath.render.style import Reply, Style
from lorepath.server.mcp import schemas
from lorepath.server.mcp.arguments import Arguments, Schema

Effect = Literal["reads", "adds", "alters"]
# A lane is a thread pool. Separate pools keep long searches and waiting writes from starving reads.
Lane = Literal["reads", "paths", "writes"]


class Call(NamedTuple):
    graph: Graph
    # The arguments, under the library's names.
    arguments: Arguments
    style: Style


class PageSize(NamedTuple):
    rows: int
    characters: int


Run = Callable[[Call], Reply]

# Rows differ in length, so request slightly fewer than would fit on average.
_MARGIN = 0.95
_NO_ROOM = "But no more fit in one reply. Narrow the search with via or exclude."


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    title: str
    description: str
    takes: Schema
    gives: Schema
    run: Run
    effect: Effect
    own_lane: Lane | None = None
    profile: Literal["core", "extended"] = "core"
    # The tool's name for each argument that the library calls something else.
    renamed: Spelling = field(default_factory=dict)
    # The prefix of this tool's not-found error, where MemoryGraph had a specific one.
    not_found: str = ""
    # To keep the core profile's tool list short, its schemas describe only the arguments in
    # `hints`, and omit those in `unlisted`. A call may still pass them.
    hints: Mapping[str, str] = field(default_factory=dict)
    unlisted: Collection[str] = ()
    # The most that a lean reply holds when the caller gives no `limit`.
    lean_page: PageSize | None = None

    @property
    def takes_in_short(self) -> Schema:
        """The input schema as the default profile lists it. A call is still read by `takes`."""
        listed = {
            name: schemas.shortened(schema, self.hints.get(name))
            for name, schema in self.takes["properties"].items()
            if name not in self.unlisted
        }
        return self.takes | {"properties": listed}

    @property
    def lane(self) -> Lane:
        return self.own_lane or ("reads" if self.effect == "reads" else "writes")

    def call(
        self, graph: Graph, arguments: Arguments, style: Style, cancelled: threading.Event
    ) -> Reply:
        """Run the tool until done or `cancelled`. Arguments and errors use the tool's own names."""
        for_library = dict(arguments)
        for library_name, own_name in self.renamed.items():
            if own_name in for_library:
                for_library[library_name] = for_library.pop(own_name)
        with respelling(self.renamed), cancellation.when(cancelled):
            call = Call(graph, for_library, style)
            return self._within_length(call) if style.lean else self.run(call)

    def _within_length(self, call: Call) -> Reply:
        """Run the tool, retrying a long list with a lower limit so that its cursor stays valid."""
        most = limits.LEAN_TEXT
        if self.lean_page and "limit" not in call.arguments:
            most = self.lean_page.characters
            arguments = call.arguments | {"limit": self.lean_page.rows}
            call = Call(call.graph, arguments, call.style._replace(room=most))
        reply = self.run(call)
        is_cut = False
        while len(reply.text) > most and (rows := _rows_in(reply)) > 1:
            fitting = int(rows * _MARGIN * most / len(reply.text))
            reply = self.run(call._replace(arguments=call.arguments | {"limit": max(1, fitting)}))
            is_cut = True
        if is_cut and "paths" in reply.data:
            return reply._replace(text=f"{reply.text}\n{_NO_ROOM}")
        return reply


def _rows_in(reply: Reply) -> int:
    lists = (reply.data.get(name) for name in ("results", "paths", "impliedPaths"))
    return len(next(filter(None, lists), ()))
