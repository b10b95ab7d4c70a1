"""The table of back ends: how each is named and opened, and what it can do."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from lorepath.settings import variable

DEFAULT_GRAPH = "memorygraph"

_BOLT_SECURITY = ("", "+s", "+ssc")
_LOCAL_BOLT = "bolt://localhost:7687"


class Server(NamedTuple):
    """How a back end's server is addressed, with defaults for the parts that a URL omits."""

    # The URL schemes. The first is assumed for an address that has none.
    schemes: tuple[str, ...]
    # The allowed scheme suffixes, such as `+s`, which turn on TLS.
    security: tuple[str, ...]
    port: int
    password_variables: tuple[str, ...]
    user_variables: tuple[str, ...] = ()
    default_user: str | None = None
    # Environment variables that name the database or graph.
    name_variables: tuple[str, ...] = ()
    default_name: str | None = None
    # Whether MemoryGraph configures this server with another product's URL scheme, such as bolt://
    # for Memgraph. That scheme is then replaced with the first of `schemes`.
    borrows_scheme: bool = False
    # Maps the URL schemes of the vendor's own clients to ours.
    aliases: Mapping[str, str] = MappingProxyType({})


class Backend(NamedTuple):
    name: str
    # `module:function`, which is imported only when it is needed. The function takes a `Target`,
    # `read_only` and `write_timeout`, and returns a `Store`.
    opener: str
    # Returns the path or address set by MemoryGraph's environment variables, or None to use
    # Lorepath's default file.
    configured_place: Callable[[], str | None]
    # None for an embedded back end, whose target is a file.
    server: Server | None = None
    # The driver's requirements besides the pip extra, appended to the "not installed" error.
    needs: str = ""

    # Whether a job is one transaction, which is rolled back if it fails or is killed.
    rolls_back_jobs: bool = False
    # The back end that can open the file written by `Store.copy_to`. None if that is unsupported.
    copies_as: str | None = None
    # Whether MemoryGraph's data is imported from its file into a separate Lorepath file. Otherwise
    # both programs use the same graph, and the data is converted in place.
    takes_over_by_copy: bool = False
    # The search depth beyond which `Store.route` is faster than repeated `Store.neighbours` calls.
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
    opener="lorepath.stores.cypher.memgraph:open_neo4j_or_memgraph",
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
# MemoryGraph's back ends that Lorepath does not support.
LACKING = ("turso", "ladybugdb", "cloud")


def automatic() -> Backend:
    """Return the back end that MemoryGraph's `auto` setting would choose."""
    assert NEO4J.server is not None
    if variable(*NEO4J.server.password_variables):
        return NEO4J
    if variable("MEMORY_MEMGRAPH_URI"):
        return MEMGRAPH
    return SQLITE
