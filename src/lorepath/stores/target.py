"""Choosing a store from a file path, a URL or MemoryGraph's environment variables."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from lorepath.base.patterns import regex
from lorepath.base.text import UNSTORABLE, quoted
from lorepath.errors import ValidationError
from lorepath.settings import SWITCH, variable
from lorepath.stores import backends
from lorepath.stores.backends import BACKENDS, LACKING, SQLITE, Backend

# Require two or more characters in a scheme, so that `C://notes` is not taken for a URL.
_URL = regex(r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]+)://(?P<rest>.*)", re.DOTALL)
_ADDRESS = regex(
    r"(?P<host>\[[0-9A-Fa-f:.]+\]|[\w.-]*)(?::(?P<port>\d{1,5}))?(?:/(?P<name>[^/?#]*)/?)?"
)
# In `sqlite:///~/notes.db` and `sqlite:///C:/notes.db`, the third slash is not part of the path.
_SLASH_BEFORE_ROOT = regex(r"^/(?=~|[A-Za-z]:)")
# In a Redis URL, /0 is the database number, not a graph's name.
_REDIS_DATABASE = regex(r"/0(?=(\?[^@]*)?$)")
_HIGHEST_PORT = 65_535
_ALIASES = {
    alias: scheme
    for backend in BACKENDS.values()
    if backend.server
    for alias, scheme in backend.server.aliases.items()
}


@dataclass(frozen=True, slots=True)
class Target:
    """A store's location: its back end, and its file or server. `str()` omits the password."""

    backend: Backend
    # For an embedded back end.
    path: Path = Path()
    # For a server. `name` is the database or graph, if one was named.
    scheme: str = ""
    host: str = ""
    port: int = 0
    name: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    # False if the user accepts a server that can lose acknowledged writes in a crash.
    durable: bool = True
    # Whether this is the default store, in the user's data folder.
    default: bool = False

    def __str__(self) -> str:
        if self.backend is SQLITE:
            return str(self.path)
        if self.backend.server is None:
            return f"{self.backend.name}:///{self.path.as_posix().lstrip('/')}"
        address = f"{self.host}:{self.port}"
        if self.user:
            address = f"{self.user}@{address}"
        if self.name:
            address = f"{address}/{self.name}"
        if not self.durable:
            address = f"{address}?durable=false"
        return f"{self.scheme}://{address}"

    def is_at(self, place: str) -> bool:
        """Return whether `place`, the `str()` of a target, names this store."""
        return any(place == str(replace(self, durable=durable)) for durable in (True, False))


def choose(
    target: str | os.PathLike[str] | Target | None = None, backend: str | None = None
) -> Target:
    """Resolve the store to use from `target`, else from `backend`, else from the environment."""
    if isinstance(target, Target):
        return target
    if isinstance(target, os.PathLike):
        return Target(SQLITE, _file(os.fspath(target)))
    if target is not None:
        return parse(target)
    if backend is None and (configured := variable("LOREPATH_DB")):
        return parse(configured)
    return of_backend(backend or variable("MEMORY_BACKEND") or SQLITE.name)


def parse(text: str) -> Target:
    """Parse a back end's name, a URL or the path of a SQLite file."""
    text = text.strip()
    name, _, query = text.partition("?")
    if name.lower() in (*BACKENDS, *LACKING, "auto"):
        return _with_query(of_backend(name), query)
    url = _URL.fullmatch(text)
    if not url:
        return Target(SQLITE, _file(text))
    scheme = url["scheme"].lower()
    if scheme in _ALIASES:
        return parse(f"{_ALIASES[scheme]}://{_REDIS_DATABASE.sub('', url['rest'])}")
    backend = _backend_of(scheme)
    if backend.server is None:
        return Target(backend, _file(_SLASH_BEFORE_ROOT.sub("", url["rest"])))
    return _server(backend, scheme, url["rest"])


def of_backend(name: str) -> Target:
    """Return the target that MemoryGraph's environment variables configure for this back end."""
    backend = _named(name)
    place = backend.configured_place()
    if place is None:
        return _default()
    return at(backend.name, place)


def at(name: str, place: str) -> Target:
    """Return the target for a back end's name and a path or URI, as MemoryGraph configures them."""
    backend = BACKENDS.get(name.strip().lower())
    if backend is None:
        return of_backend(name)
    if backend.server is None:
        return Target(backend, _file(place))
    own_scheme = backend.server.schemes[0]
    scheme, separator, rest = place.strip().partition("://")
    if not separator:
        return parse(f"{own_scheme}://{place}")
    if not backend.server.borrows_scheme or scheme.lower() in backend.server.aliases:
        return parse(place)
    _, plus, security = scheme.partition("+")
    return parse(f"{own_scheme}{plus}{security}://{rest}")


def _named(name: str) -> Backend:
    name = name.strip().lower()
    if name == "auto":
        return backends.automatic()
    if name in LACKING:
        raise ValidationError(
            f"Lorepath has no {name} back end. To bring the data over, run `memorygraph export "
            "--format json --output memories.json` with your present settings, unset "
            "MEMORY_BACKEND, and then run `lorepath import memories.json`."
        )
    if name not in BACKENDS:
        raise ValidationError(
            f"Unknown back end {quoted(name)}. Choose one of {', '.join(BACKENDS)}."
        )
    return BACKENDS[name]


def _backend_of(scheme: str) -> Backend:
    protocol, plus, security = scheme.partition("+")
    for backend in BACKENDS.values():
        server = backend.server
        if server is None and scheme == backend.name:
            return backend
        if server and protocol in server.schemes and plus + security in server.security:
            return backend
    raise ValidationError(
        f"Lorepath has no back end for {scheme}:// addresses. Give a file path, or a URL that "
        "begins with neo4j://, bolt://, memgraph://, falkordb:// or falkordblite://."
    )


def data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("lorepath", appauthor=False)


def _default() -> Target:
    return Target(SQLITE, data_folder() / "lorepath.db", default=True)


def _file(text: str) -> Path:
    if not text.strip() or UNSTORABLE.search(text):
        raise ValidationError(f"{quoted(text)} is not a usable path for a store.")
    if text == ":memory:":
        raise ValidationError(
            "A store is always a file. For a throw-away one, give a path in a temporary folder."
        )
    if "?durable=" in text.lower():
        raise _always_durable()
    return Path(os.path.abspath(os.path.expanduser(text)))


def _always_durable() -> ValidationError:
    return ValidationError(
        "Only a server's target takes ?durable=false. A store in a file is always durable."
    )


def _with_query(target: Target, query: str) -> Target:
    """Apply the part of a target that follows its question mark."""
    if not query:
        return target
    if target.backend.server is None:
        raise _always_durable()
    name, _, value = query.lower().partition("=")
    if name != "durable" or value not in SWITCH:
        # It may be part of a password, so the error does not quote it.
        raise ValidationError("A target's only parameter is ?durable=false or ?durable=true.")
    return replace(target, durable=SWITCH[value])


def _server(backend: Backend, scheme: str, rest: str) -> Target:
    from urllib.parse import unquote

    server = backend.server
    assert server is not None
    # Splitting at the last @ lets a password hold @, /, ? or # unescaped.
    credentials, _, place = rest.rpartition("@")
    place, _, query = place.partition("?")
    address = _ADDRESS.fullmatch(place)
    port = int(address["port"] or server.port) if address else 0
    if not address or not 0 < port <= _HIGHEST_PORT or UNSTORABLE.search(rest):
        # Any part of the URL may be the password, so the error does not quote it.
        raise ValidationError(
            f"That {scheme}:// URL is malformed. Write {scheme}://user:password@host:port/name."
        )
    user, _, password = credentials.partition(":")
    name = unquote(address["name"] or "")
    target = Target(
        backend,
        scheme=scheme,
        host=address["host"] or "localhost",
        port=port,
        name=name or variable(*server.name_variables) or server.default_name,
        user=unquote(user) or variable(*server.user_variables) or server.default_user,
        password=unquote(password) or variable(*server.password_variables),
    )
    return _with_query(target, query)
