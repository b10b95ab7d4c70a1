"""Where the data is: a file path or a URL, or what MemoryGraph's variables say."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from lorepath.errors import ValidationError
from lorepath.settings import variable
from lorepath.text import UNSTORABLE, quoted

BACKENDS = ("sqlite", "neo4j", "memgraph", "falkordb", "falkordblite")
LACKING = ("turso", "ladybugdb", "cloud")
DEFAULT_GRAPH = "memorygraph"

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://(.*)", re.DOTALL)
_ADDRESS = re.compile(r"(?P<host>\[[0-9A-Fa-f:.]+\]|[\w.-]*)(?::(?P<port>\d{1,5}))?(?:/(?P<name>[^/?#]*)/?)?")
_SCHEMES = {
    f"{scheme}{security}": backend
    for scheme, backend in [("neo4j", "neo4j"), ("bolt", "neo4j"), ("memgraph", "memgraph")]
    for security in ("", "+s", "+ssc")
} | {"falkordb": "falkordb", "falkordb+s": "falkordb"}
_CREDENTIALS = {
    "neo4j": (("MEMORY_NEO4J_USER", "NEO4J_USER"), ("MEMORY_NEO4J_PASSWORD", "NEO4J_PASSWORD")),
    "memgraph": (("MEMORY_MEMGRAPH_USER",), ("MEMORY_MEMGRAPH_PASSWORD",)),
    "falkordb": ((), ("MEMORY_FALKORDB_PASSWORD", "FALKORDB_PASSWORD")),
}


@dataclass(frozen=True, slots=True)
class Target:
    backend: str
    # For the two embedded back ends.
    path: Path = Path()
    # For servers. `name` is the database or graph, if one was named.
    scheme: str = ""
    host: str = ""
    port: int = 0
    name: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    # Nothing chose this target: it is the store in the user's data folder.
    default: bool = False

    def __str__(self) -> str:
        if self.backend == "sqlite":
            return str(self.path)
        if self.backend == "falkordblite":
            return f"falkordblite:///{self.path.as_posix().lstrip('/')}"
        user, name = f"{self.user}@" if self.user else "", f"/{self.name}" if self.name else ""
        return f"{self.scheme}://{user}{self.host}:{self.port}{name}"


def choose(target: str | os.PathLike[str] | None = None, backend: str | None = None) -> Target:
    """The given target, else the given back end, else what the environment says, else the default."""
    if isinstance(target, os.PathLike):
        return Target("sqlite", _file(os.fspath(target)))
    if target is not None:
        return parse(target)
    if backend is None and (configured := variable("LOREPATH_DB")):
        return parse(configured)
    return of_backend(backend or variable("MEMORY_BACKEND") or "sqlite")


def parse(text: str) -> Target:
    text = text.strip()
    if text.lower() in (*BACKENDS, *LACKING, "auto"):
        return of_backend(text)
    url = _URL.fullmatch(text)
    if not url:
        return Target("sqlite", _file(text))
    scheme, rest = url[1].lower(), url[2]
    if scheme in ("sqlite", "falkordblite"):
        return Target(scheme, _file(re.sub(r"^/(?=~|[A-Za-z]:)", "", rest)))
    if scheme not in _SCHEMES:
        raise ValidationError(
            f"Lorepath has no back end for {scheme}:// addresses. Give a file path, or a URL that begins "
            "with neo4j://, bolt://, memgraph://, falkordb:// or falkordblite://."
        )
    return _server(_SCHEMES[scheme], scheme, rest)


def of_backend(name: str) -> Target:
    """Where MemoryGraph's variables put the data of this back end."""
    name = name.strip().lower()
    if name == "auto":
        neo4j, memgraph = variable(*_CREDENTIALS["neo4j"][1]), variable("MEMORY_MEMGRAPH_URI")
        name = "neo4j" if neo4j else "memgraph" if memgraph else "sqlite"
    if name == "sqlite":
        path = variable("MEMORY_SQLITE_PATH")
        return Target(name, _file(path)) if path else _default()
    if name == "falkordblite":
        path = variable("MEMORY_FALKORDBLITE_PATH", "FALKORDBLITE_PATH")
        return Target(name, _file(path or "~/.memorygraph/falkordblite.db"))
    if name == "falkordb":
        host = variable("MEMORY_FALKORDB_HOST", "FALKORDB_HOST") or "localhost"
        return _server(name, name, f"{host}:{variable('MEMORY_FALKORDB_PORT', 'FALKORDB_PORT') or 6379}")
    if name in ("neo4j", "memgraph"):
        names = ("MEMORY_NEO4J_URI", "NEO4J_URI") if name == "neo4j" else ("MEMORY_MEMGRAPH_URI",)
        return at(name, variable(*names) or "bolt://localhost:7687")
    if name in LACKING:
        raise ValidationError(
            f"Lorepath has no {name} back end. To bring the data over, run `memorygraph export --format json "
            "--output memories.json` with your present settings, unset MEMORY_BACKEND, and then run "
            "`lorepath import memories.json`."
        )
    raise ValidationError(f"Unknown back end {quoted(name)}. Choose one of {', '.join(BACKENDS)}.")


def at(backend: str, place: str) -> Target:
    """A back end at a path or URI, which is how MemoryGraph's variables and flags name a store."""
    backend = backend.strip().lower()
    if backend in ("sqlite", "falkordblite"):
        return Target(backend, _file(place))
    if backend not in BACKENDS:
        return of_backend(backend)
    scheme, separator, rest = place.strip().partition("://")
    security = "".join(scheme.lower().partition("+")[1:]) if separator else ""
    if backend == "neo4j":
        return parse(place if separator else f"bolt://{place}")
    return parse(f"{backend}{security}://{rest if separator else place}")


def _default() -> Target:
    import platformdirs

    folder = platformdirs.user_data_path("lorepath", appauthor=False)
    return Target("sqlite", folder / "lorepath.db", default=True)


def _file(text: str) -> Path:
    if not text.strip() or "\0" in text or UNSTORABLE.search(text):
        raise ValidationError(f"{quoted(text)} is not a usable path for a store.")
    if text == ":memory:":
        raise ValidationError("A store is always a file. For a throw-away one, give a path in a temporary folder.")
    return Path(os.path.abspath(os.path.expanduser(text)))


def _server(backend: str, scheme: str, rest: str) -> Target:
    from urllib.parse import unquote

    # Splitting at the last @ lets a password hold @, / or # unescaped. Errors repeat no part of the URL.
    credentials, _, address = rest.rpartition("@")
    found = _ADDRESS.fullmatch(address)
    if not found or not 0 < int(found["port"] or 1) < 65536 or UNSTORABLE.search(rest):
        raise ValidationError(f"That {scheme}:// URL is malformed. Write {scheme}://user:password@host:port/name.")
    user, _, password = credentials.partition(":")
    users, passwords = _CREDENTIALS[backend]
    target = Target(
        backend,
        scheme=scheme,
        host=found["host"] or "localhost",
        port=int(found["port"] or (6379 if backend == "falkordb" else 7687)),
        name=unquote(found["name"] or "") or None,
        user=unquote(user) or variable(*users),
        password=unquote(password) or variable(*passwords),
    )
    if backend == "neo4j":
        return replace(target, name=target.name or variable("MEMORY_NEO4J_DATABASE"), user=target.user or "neo4j")
    return replace(target, name=target.name or DEFAULT_GRAPH) if backend == "falkordb" else target
