"""Finding, adding and removing Lorepath's entry in a client's MCP server config."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote

from lorepath.agents.setup import commands, variables
from lorepath.agents.setup.clients import WORKSPACE, Client
from lorepath.agents.setup.commands import Call
from lorepath.agents.setup.documents import Document
from lorepath.errors import ValidationError
from lorepath.settings import variable
from lorepath.stores import target as targets
from lorepath.stores.target import Target

NAME = "lorepath"


class Server(NamedTuple):
    """The settings of the MCP server's entry that the hooks must match."""

    name: str
    # None for the default store, which needs no --db.
    store: Target | None
    # Whether this run of `setup` specified the store, which then replaces any earlier one.
    is_store_new: bool
    project: str | None
    env: Mapping[str, Any]


def ours(client: Client, document: Document) -> dict[str, Call]:
    """Return the server entries that run Lorepath, keyed by name."""
    entries = document.get([client.servers_key], dict)
    return {name: call for name, entry in entries.items() if (call := _call(entry))}


def add(client: Client, document: Document, program: list[str], db: str | None) -> Server:
    """Add or update Lorepath's entry. An existing name is kept, since permissions refer to it."""
    calls = ours(client, document)
    name = _managed(calls)
    keys = [client.servers_key, name]
    if name not in calls and document.has(keys):
        raise ValidationError(
            f"It already has a server named {NAME}, which is a URL or another program."
        )
    arguments = list(calls[name].arguments) if name in calls else []
    if "serve" not in arguments:
        arguments.insert(0, "serve")
    env = dict(document.get([*keys, client.env_key], dict))
    store = None if db else _store_of(arguments, env)
    if store is None:
        store = _chosen_store(db)
        if store or db:
            arguments = _name_store(store, arguments, env)
    project, arguments = _with_project(client, arguments, env)
    old = {key: part for key, part in document.get(keys, dict).items() if key != client.env_key}
    entry = old | _launch(client, [*program, *arguments])
    if client.variables == "listed":
        entry["env_vars"] = variables.listed(document.get([*keys, "env_vars"], list), env)
    env |= {
        name: text for name, text in variables.for_env(client, store).items() if not env.get(name)
    }
    if env or (document.has([*keys, client.env_key]) and not db):
        entry[client.env_key] = env
    for key, value in client.defaults.items():
        document.put_default(key, value)
    document.put(keys, entry)
    return Server(name, store, bool(db), project, env)


def written_by_setup(client: Client, document: Document) -> list[str]:
    """Return the names of the entries that have the form that `setup` writes."""
    return [
        name
        for name, call in ours(client, document).items()
        if call.is_by_full_path
        and "serve" in call.arguments
        and document.get([client.servers_key, name], dict).get("type") == client.server_type
    ]


def remove(client: Client, document: Document, names: Iterable[str]) -> None:
    for name in names:
        document.remove([client.servers_key, name])
    for key, value in client.defaults.items():
        document.remove_default(key, value)


def restore(client: Client, document: Document, original: Document) -> None:
    """Put back the entry that `setup` updated, or remove the one that it added."""
    calls, earlier = ours(client, document), ours(client, original)
    written = written_by_setup(client, document)
    if (name := _managed(calls)) in earlier and name in written:
        document.put_back([client.servers_key, name], original)
    added = [name for name in calls if name not in earlier and name in (NAME, *written)]
    remove(client, document, added)


def _managed(calls: Mapping[str, Call]) -> str:
    """Return the name of the one entry that `setup` writes."""
    return NAME if NAME in calls else next(iter(calls), NAME)


def _call(entry: Any) -> Call | None:
    if not isinstance(entry, dict):
        return None
    command, arguments = entry.get("command"), entry.get("args", [])
    if isinstance(command, list):
        return commands.recognize(command)
    return commands.recognize([command, *arguments]) if isinstance(arguments, list) else None


def _launch(client: Client, words: list[str]) -> dict[str, Any]:
    typed = {"type": client.server_type} if client.server_type else {}
    if client.joins_arguments:
        return {**typed, "command": words}
    return {**typed, "command": words[0], "args": words[1:]}


def _with_project(
    client: Client, arguments: list[str], env: dict[str, Any]
) -> tuple[str | None, list[str]]:
    """Return an entry's fixed project, if any, and its arguments with the client's default one."""
    if not client.project:
        arguments = _without_workspace(arguments, env)
    project = commands.take(arguments, "--project")[0] or env.get("LOREPATH_PROJECT")
    if client.project and not project:
        arguments = [*arguments, "--project", client.project]
    fixed_project = project if project and "${" not in str(project) else None
    return fixed_project, arguments


def _without_workspace(arguments: list[str], env: dict[str, Any]) -> list[str]:
    """Drop a project of ${workspaceFolder}, and return the new arguments. Mutates `env`.

    VS Code refuses it in an empty or multi-root window. The server asks for the roots instead.
    """
    if env.get("LOREPATH_PROJECT") == WORKSPACE:
        del env["LOREPATH_PROJECT"]
    project, others = commands.take(arguments, "--project")
    return others if project == WORKSPACE else arguments


def _store_of(arguments: list[str], env: Mapping[str, Any]) -> Target | None:
    """Return the store set by an existing entry's arguments or environment, or None."""
    db, backend = (commands.take(arguments, option)[0] for option in ("--db", "--backend"))
    if not (db or backend or any(env.get(name) for name in variables.STORE)):
        return None
    values = {name: text for name, text in env.items() if text != variables.reference(name)}
    with _environment(dict.fromkeys(variables.STORE, "") | values):
        return targets.choose(db, backend)


def _chosen_store(db: str | None) -> Target | None:
    store = targets.choose(db)
    # Some clients don't pass XDG_DATA_HOME to a server, so name the store explicitly if it is set.
    return None if store.default and not variable("XDG_DATA_HOME") else store


def _name_store(store: Target | None, arguments: list[str], env: dict[str, Any]) -> list[str]:
    """Point an entry at `store` only. Mutates `env`, and returns the new arguments."""
    for option in ("--db", "--backend"):
        arguments = commands.take(arguments, option)[1]
    for name in variables.STORE:
        env.pop(name, None)
    if store is None:
        return arguments
    names = store.backend.server.password_variables if store.backend.server else ()
    if not store.password or store.password == variable(*names):
        return [*arguments, "--db", str(store)]
    # The password is from the URL. It goes in `env`, since any user can read a command line.
    credentials = f"{quote(store.user or '', safe='')}:{quote(store.password, safe='')}"
    place = str(store).partition("://")[2].rpartition("@")[2]
    env["LOREPATH_DB"] = f"{store.scheme}://{credentials}@{place}"
    return arguments


@contextmanager
def _environment(env: Mapping[str, Any]) -> Iterator[None]:
    """Temporarily set environment variables, as the client does when it starts the server."""
    before = dict(os.environ)
    try:
        os.environ.update({name: str(value) for name, value in env.items()})
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
