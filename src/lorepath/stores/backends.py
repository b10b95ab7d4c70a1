"""The table of back ends: how each is named and opened, and what it can do."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from lorepath.settings import variable

DEFAULT_GRAPH = "memorygraph"

_BOLT_SECURITY = ("", "+s", "+ssc")
_LOCAL_BOLT = "bolt://localhost:7687"


class Server(NamedTuple):
    """How a back end's server is addressed, and what fills in the parts that a URL leaves out."""

    # The URL schemes. The first is assumed for an address that has none.
    schemes: tuple[str, ...]
    # The endings that a scheme may have, which ask for TLS.
    security: tuple[str, ...]
    port: int
    password_variables: tuple[str, ...]
    user_variables: tuple[str, ...] = ()
    default_user: str | None = None
    # The name of the database or graph.
    name_variables: tuple[str, ...] = ()
    default_name: str | None = None
    # Whether MemoryGraph's address for it has another product's scheme, such as bolt:// for
    # Memgraph, which is then replaced by its own.
    borrows_scheme: bool = False
    # Our scheme for each one that the vendor and its clients use.
    aliases: Mapping[str, str] = MappingProxyType({})


class Backend(NamedTuple):
    name: str
    # `module:function`, which is imported only when it is needed. The function takes a `Target`,
    # `read_only` and `write_timeout`, and returns a `Store`.
    opener: str
    # The path or address that MemoryGraph's variables give. None is Lorepath's own default file.
    configured_place: Callable[[], str | None]
    # None for an embedded back end, whose target is a file.
    server: Server | None = None
    # What the driver needs besides the extra of the same name, as the end of an error message.
    needs: str = ""

    # Whether a job that fails, or is killed, leaves nothing behind.
    rolls_back_jobs: bool = False
    # The back end whose file `Store.copy_to` writes. None if the engine has no way of its own.
    copies_as: str | None = None
    # Whether MemoryGraph's data is in a file of another layout, which is copied to one beside it.
    # Otherwise it is in the same graph, and is taken over in place.
    takes_over_by_copy: bool = False
    # How deep a search by `Store.neighbours` goes before `Store.route` is the quicker way.
    route_depth: int = 0


def _falkordb_address() -> str:
    host = variable("MEMORY_FALKORDB_HOST", "FALKORDB_HOST") or "localhost"
    port = variable("MEMORY_FALKORDB_PORT", "FALKORDB_PORT") or 6379
    return f"{host}:{port}"


def _falkordblite_path() -> str:
    path = variable("MEMORY_FALKORDBLITE_PATH", "FALKORDBLITE_PATH")
    return path or "~/.memorygraph/falkordblite.db"


SQLITE = Backend(
    name="sqlite",
    opener="lorepath.stores.sqlite:SqliteStore",
    configured_place=lambda: variable("MEMORY_SQLITE_PATH"),
    rolls_back_jobs=True,
    copies_as="sqlite",
    takes_over_by_copy=True,
    route_depth=24,
)
NEO4J = Backend(
    name="neo4j",
    opener="lorepath.stores.cypher.bolt:open_neo4j",
    configured_place=lambda: variable("MEMORY_NEO4J_URI", "NEO4J_URI") or _LOCAL_BOLT,
    server=Server(
        schemes=("bolt", "neo4j"),
        security=_BOLT_SECURITY,
        port=7687,
        password_variables=("MEMORY_NEO4J_PASSWORD", "NEO4J_PASSWORD"),
        user_variables=("MEMORY_NEO4J_USER", "NEO4J_USER", "NEO4J_USERNAME"),
        default_user="neo4j",
        name_variables=("MEMORY_NEO4J_DATABASE", "NEO4J_DATABASE"),
    ),
)
MEMGRAPH = Backend(
    name="memgraph",
    opener="lorepath.stores.cypher.memgraph:open_memgraph",
    configured_place=lambda: variable("MEMORY_MEMGRAPH_URI") or _LOCAL_BOLT,
    server=Server(
        schemes=("memgraph",),
        security=_BOLT_SECURITY,
        port=7687,
        password_variables=("MEMORY_MEMGRAPH_PASSWORD",),
        user_variables=("MEMORY_MEMGRAPH_USER",),
        borrows_scheme=True,
    ),
)
FALKORDB = Backend(
    name="falkordb",
    opener="lorepath.stores.cypher.falkordb:open_falkordb",
    configured_place=_falkordb_address,
    server=Server(
        schemes=("falkordb",),
        security=("", "+s"),
        port=6379,
        password_variables=("MEMORY_FALKORDB_PASSWORD", "FALKORDB_PASSWORD"),
        default_name=DEFAULT_GRAPH,
        aliases={
            "falkor": "falkordb",
            "falkors": "falkordb+s",
            "redis": "falkordb",
            "rediss": "falkordb+s",
        },
        borrows_scheme=True,
    ),
)
FALKORDBLITE = Backend(
    name="falkordblite",
    opener="lorepath.stores.cypher.falkordblite:open_falkordblite",
    configured_place=_falkordblite_path,
    needs=", which needs Python 3.12 or newer on Linux or macOS",
    copies_as="falkordblite",
)

BACKENDS = {backend.name: backend for backend in (SQLITE, NEO4J, MEMGRAPH, FALKORDB, FALKORDBLITE)}
# MemoryGraph's back ends that Lorepath does not have.
LACKING = ("turso", "ladybugdb", "cloud")


def automatic() -> Backend:
    """The back end that MemoryGraph's `auto` would take."""
    assert NEO4J.server is not None
    if variable(*NEO4J.server.password_variables):
        return NEO4J
    if variable("MEMORY_MEMGRAPH_URI"):
        return MEMGRAPH
    return SQLITE
