"""Finding, adding and removing Lorepath's entries in a client's hook config."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lorepath.agents.setup import commands
from lorepath.agents.setup.clients import Hooks
from lorepath.agents.setup.commands import Call
from lorepath.agents.setup.documents import Document
from lorepath.agents.setup.servers import Server


class Found(NamedTuple):
    """A hook that runs Lorepath. `keys` is its path in the file: "hooks", the event, the index."""

    keys: list[str | int]
    call: Call


def ours(document: Document) -> list[Found]:
    """Return Lorepath's hooks in file order: `lorepath hook`, and `brief` at session start."""
    found = []
    for keys, hook in _every_hook(document):
        line = hook.get("command")
        if not isinstance(line, str):
            continue
        arguments = hook.get("args")
        words = [line, *arguments] if isinstance(arguments, list) else commands.split(line)
        call = commands.recognize(words)
        if call and _is_managed(call, str(keys[1])):
            found.append(Found(keys, call))
    return found


def arguments_for(client: str, document: Document, server: Server, *, reminder: bool) -> list[str]:
    """Build the hook's arguments. Existing --db and --project stay unless the server sets them."""
    arguments = ["hook", "--client", client]
    earlier = [word for hook in ours(document) for word in hook.call.arguments]
    if server.is_store_new:
        earlier = commands.take(earlier, "--db")[1]
    for option, of_server in (("--db", server.store), ("--project", server.project)):
        value = of_server or commands.take(earlier, option)[0]
        # Drop an old value with a $VARIABLE: it needs a shell, and the hook finds its own project.
        if of_server or (value and "$" not in str(value)):
            arguments += [option, str(value)]
    return arguments if reminder else [*arguments, "--no-reminder"]


def add(form: Hooks, document: Document, words: list[str], server: str, *, reminder: bool) -> None:
    """Ensure exactly one Lorepath hook on each required event, and none on any other."""
    events = {**form.events, form.stop: None} if reminder else form.events
    line = commands.join(words, powershell=form.powershell)
    for key, value in form.header.items():
        if not document.has([key]):
            document.put([key], value)
    # Update only `lorepath hook` in place: an old `brief` hook's matcher may be too narrow.
    kept = {
        hook.keys[1]: hook
        for hook in ours(document)
        if hook.keys[1] in events and "hook" in hook.call.arguments
    }
    for hook in kept.values():
        old = {key: part for key, part in document.get(hook.keys, dict).items() if key != "args"}
        document.put(hook.keys, old | {"command": line})
    for hook in reversed(ours(document)):
        if hook.keys[1] not in kept or kept[hook.keys[1]].keys != hook.keys:
            _remove(document, hook)
    for event, matcher in events.items():
        if event not in kept:
            end = len(document.get(["hooks", event], list))
            document.put(["hooks", event, end], _entry(form, line, matcher, server))


def remove(document: Document) -> None:
    for hook in reversed(ours(document)):
        _remove(document, hook)


def _entry(form: Hooks, line: str, matcher: str | None, server: str) -> dict[str, Any]:
    hook = {**form.fields, "command": line}
    if not form.grouped:
        return hook
    if matcher is None:
        return {"hooks": [hook]}
    # Clients differ in how they rewrite punctuation in a server's name, so match any character.
    return {"matcher": matcher.format(server=re.sub(r"\W", ".", server)), "hooks": [hook]}


def _remove(document: Document, hook: Found) -> None:
    """Remove a hook, and its group too if that has no other hook."""
    is_alone = hook.keys[-2] == "hooks" and len(document.get(hook.keys[:-1], list)) == 1
    document.remove(hook.keys[:-2] if is_alone else hook.keys)


def _is_managed(call: Call, event: str) -> bool:
    """Return whether `setup` may update or remove this hook. The user owns any other."""
    command = commands.take(call.arguments, "--db")[1][:1]
    return command == ["hook"] or (command == ["brief"] and event.lower() == "sessionstart")


def _every_hook(document: Document) -> Iterator[tuple[list[str | int], dict[str, Any]]]:
    for event, entries in document.get(["hooks"], dict).items():
        for n, entry in _objects(entries):
            yield ["hooks", event, n], entry
            for m, hook in _objects(entry.get("hooks")):
                yield ["hooks", event, n, "hooks", m], hook


def _objects(items: Any) -> list[tuple[int, dict[str, Any]]]:
    """Return the (index, dict) pairs of a list, or [] if `items` is not a list."""
    if not isinstance(items, list):
        return []
    return [(n, item) for n, item in enumerate(items) if isinstance(item, dict)]
