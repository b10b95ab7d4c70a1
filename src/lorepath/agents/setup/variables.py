"""Passing Lorepath's environment variables through the clients that would drop them."""

import re
from collections.abc import Mapping
from typing import Any

from lorepath.agents.setup.clients import Client
from lorepath.settings import variable
from lorepath.stores.backends import BACKENDS
from lorepath.stores.target import Target

# Between them, these three lists name all that a stdio server reads. A test keeps them complete.
SETTINGS = (
    "LOREPATH_AUTHOR",
    "LOREPATH_MODEL",
    "LOREPATH_PATH_MAX_NODES",
    "LOREPATH_PATH_TIMEOUT",
    "LOREPATH_PROJECT",
    "LOREPATH_READ_TIMEOUT",
    "LOREPATH_REPLIES",
    "LOREPATH_SECRETS",
    "LOREPATH_SEMANTIC",
    "LOREPATH_STRICT_CYCLES",
    "LOREPATH_WRITE_TIMEOUT",
    "MEMORY_ALLOW_CYCLES",
    "MEMORY_LOG_LEVEL",
    "MEMORY_TOOL_PROFILE",
    # Read by libraries, to find the data folder, the embedding model and the time zone.
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_HUB_OFFLINE",
    "TZ",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
)
STORE = ("LOREPATH_DB", "MEMORY_BACKEND", "MEMORY_SQLITE_PATH")
_CONNECTION = (
    "FALKORDBLITE_PATH",
    "FALKORDB_HOST",
    "FALKORDB_PORT",
    "MEMORY_FALKORDBLITE_PATH",
    "MEMORY_FALKORDB_HOST",
    "MEMORY_FALKORDB_PORT",
    "MEMORY_MEMGRAPH_URI",
    "MEMORY_NEO4J_URI",
    "NEO4J_URI",
    *(
        name
        for backend in BACKENDS.values()
        if (server := backend.server)
        for name in (*server.user_variables, *server.password_variables, *server.name_variables)
    ),
)
_SENSITIVE = re.compile("AUTH|CERT|CRED|KEY|PASSW|PRIVATE|SECRET|TOKEN")


def listed(own: list[Any], env: Mapping[str, Any]) -> list[Any]:
    """Return the names for a client to pass on: those in `own`, and then ours."""
    # An inherited variable must not outrank the store that the entry's `env` selects.
    store = () if any(env.get(name) for name in STORE) else STORE
    return own + [name for name in (*SETTINGS, *store, *_CONNECTION) if name not in own]


def for_env(client: Client, store: Target | None) -> dict[str, str]:
    """Return what an entry's `env` needs for the server to get our settings. Never a password."""
    if client.variables == "values":
        return {name: value for name in SETTINGS if (value := variable(name))}
    if client.variables == "references":
        server = store.backend.server if store else None
        names = (*SETTINGS, *(server.password_variables if server else ()))
        return {name: reference(name) for name in names if _SENSITIVE.search(name)}
    return {}


def reference(name: str) -> str:
    """Return a reference that expands to nothing if the variable is unset, unlike `$NAME`."""
    return f"${{{name}:-}}"
