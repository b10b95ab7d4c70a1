"""Finding, adding and removing Lorepath's entries in a client's hook config."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lorepath.agents.setup import commands
from lorepath.agents.setup.clients import Hooks
from lorepath.agents.setup.commands import Call
from lorepath.agents.setup.documents import Document
from lorepath.agents.setup.servers import Server

_OUR_MATCHER = re.compile(r"\^\([^()]+\)\$")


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


def add(form: Hooks, document: Document, words: list[str], server: str) -> None:
    """Ensure exactly one Lorepath hook on each required event, and none on any other."""
    events = {**form.events, form.stop: None}
    command = _command(form, words)
    matchers = {event: _matcher(pattern, server) for event, pattern in events.items()}
    for key, value in form.header.items():
        document.put_default(key, value)
    # Update only `lorepath hook` in place: an old `brief` hook's matcher may be too narrow.
    kept = {
        hook.keys[1]: hook
        for hook in ours(document)
        if hook.keys[1] in events and "hook" in hook.call.arguments
    }
    for event, matcher in matchers.items():
        if event in kept and not _update(document, kept[event], command, matcher):
            del kept[event]
    replaced = [hook for hook in ours(document) if hook.keys not in [k.keys for k in kept.values()]]
    for event, matcher in matchers.items():
        if event not in kept:
            end = len(document.get(["hooks", event], list))
            document.put(["hooks", event, end], _entry(form, command, matcher))
    # These go last, so that an event keeps its place in the file.
    for hook in reversed(replaced):
        _remove(document, hook)


def written_by_setup(document: Document) -> list[Found]:
    """Return the hooks that have the form that `setup` writes."""
    return [
        hook
        for hook in ours(document)
        if hook.call.is_by_full_path and hook.call.arguments[:2] == ["hook", "--client"]
    ]


def remove(form: Hooks, document: Document, found: list[Found]) -> None:
    for hook in reversed(found):
        _remove(document, hook)
    if found:
        _remove_header(form, document)


def restore(form: Hooks, document: Document, original: Document) -> None:
    """Remove the hooks that `setup` wrote, and put back those that it updated or replaced."""
    had_any = bool(written_by_setup(document))
    events = dict.fromkeys(hook.keys[1] for hook in (*ours(original), *ours(document)))
    for event in events:
        keys = ["hooks", event]
        earlier = [hook for hook in ours(original) if hook.keys[1] == event]
        if original.get(keys, list) == document.get(keys, list):
            continue
        if earlier and _other_hooks(document, event) in (
            _other_hooks(original, event),
            _other_hooks(original, event, earlier),
        ):
            document.put_back(keys, original)
            continue
        for hook in reversed(_with_hook_command(document)):
            if hook.keys[1] == event:
                _remove(document, hook)
        for hook in earlier:
            _put_back(document, original, hook)
    if had_any:
        _remove_header(form, document)


def _with_hook_command(document: Document) -> list[Found]:
    return [hook for hook in ours(document) if "hook" in hook.call.arguments]


def _other_hooks(document: Document, event: str | int, skipped: list[Found] | None = None) -> Any:
    """Return an event's hooks and group settings. `skipped` defaults to `lorepath hook`."""
    places = [hook.keys for hook in skipped or _with_hook_command(document)]
    return [
        (_group_settings(document, keys), hook)
        for keys, hook in _every_hook(document)
        if keys[1] == event and keys not in places and "hooks" not in hook
    ]


def _group_settings(document: Document, keys: list[str | int]) -> dict[str, Any] | None:
    if keys[-2] != "hooks":
        return None
    return {key: part for key, part in document.get(keys[:-2], dict).items() if key != "hooks"}


def _put_back(document: Document, original: Document, hook: Found) -> None:
    """Add one of the original's hooks to the end of its event, unless it is there."""
    entry, keys = original.get(hook.keys, dict), hook.keys[:2]
    if any(document.get(one.keys, dict) == entry for one in ours(document) if one.keys[:2] == keys):
        return
    group = _group_settings(original, hook.keys)
    end = len(document.get(keys, list))
    document.put([*keys, end], entry if group is None else group | {"hooks": [entry]})


def _remove_header(form: Hooks, document: Document) -> None:
    if not document.original:
        return
    # Hooks that the user has added since still need the header.
    if any(_every_hook(document.original)) or not any(_every_hook(document)):
        for key, value in form.header.items():
            document.remove_default(key, value)


def _command(form: Hooks, words: list[str]) -> dict[str, Any]:
    if form.takes_arguments and commands.is_windows():
        return {"command": words[0], "args": words[1:]}
    return {"command": commands.join(words, powershell=form.powershell)}


def _matcher(pattern: str | None, server: str) -> str | None:
    # Clients differ in how they rewrite punctuation in a server's name, so match any character.
    return pattern and pattern.format(server=re.sub(r"\W", ".", server))


def _entry(form: Hooks, command: dict[str, Any], matcher: str | None) -> dict[str, Any]:
    hook = {**form.fields, **command}
    if not form.grouped:
        return hook
    return {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}


def _update(document: Document, hook: Found, command: dict[str, Any], matcher: str | None) -> bool:
    """Update a hook in place. Return False if that would change when another hook runs."""
    if matcher and hook.keys[-2] == "hooks":
        group = document.get(hook.keys[:-2], dict)
        widened = _widened(group.get("matcher"), matcher)
        if widened != group.get("matcher"):
            if len(group["hooks"]) > 1:
                return False
            document.put([*hook.keys[:-2], "matcher"], widened)
    old = {key: part for key, part in document.get(hook.keys, dict).items() if key != "args"}
    document.put(hook.keys, old | command)
    return True


def _widened(old: object, new: str) -> object:
    """Add the tools that a matcher of ours lacks. One in any other form is the user's choice."""
    if not (isinstance(old, str) and _OUR_MATCHER.fullmatch(old)):
        return old
    tools = dict.fromkeys(tool for matcher in (old, new) for tool in matcher[2:-2].split("|"))
    return f"^({'|'.join(tools)})$"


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
