"""What a tool declares about itself."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lorepath import stopping
from lorepath.graph import Graph
from lorepath.mcp.arguments import Arguments, Schema
from lorepath.messages import Spelling, respelling
from lorepath.render.replies import Reply

Effect = Literal["reads", "adds", "alters"]
# Each lane has threads of its own, so that long searches and waiting writes starve no other call.
Lane = Literal["reads", "paths", "writes"]


class Call(NamedTuple):
    graph: Graph
    # Under the library's names.
    arguments: Arguments


Run = Callable[[Call], Reply]


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    takes: Schema
    gives: Schema
    run: Run
    effect: Effect
    lane: Lane
    profile: Literal["core", "extended"] = "core"
    # The tool's name for each argument that the library calls something else.
    renamed: Spelling = field(default_factory=dict)
    # MemoryGraph's words for a memory that is not found, where it had some of its own.
    not_found: str = ""

    def call(self, graph: Graph, arguments: Arguments, cancelled: threading.Event) -> Reply:
        """Arguments come, and errors go, with the tool's own names. `cancelled` stops it."""
        for_library = dict(arguments)
        for library_name, own_name in self.renamed.items():
            if own_name in for_library:
                for_library[library_name] = for_library.pop(own_name)
        with respelling(self.renamed), stopping.when(cancelled):
            return self.run(Call(graph, for_library))
