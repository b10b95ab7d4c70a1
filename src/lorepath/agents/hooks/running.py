"""The hook's entry point. It has a short timeout and fails silently, so it never blocks a user."""

import json
import os
import sys
import threading
from itertools import pairwise
from typing import TYPE_CHECKING

from lorepath.errors import ValidationError, loggable

if TYPE_CHECKING:
    from lorepath.agents.hooks.events import Event

_SECONDS = 1.8
_OPTIONS = ("--client", "--db", "--project")


def main(arguments: list[str]) -> None:
    """Handle the event on standard input, and always exit with status 0."""
    watchdog = threading.Timer(_SECONDS, _give_up, ["it took too long."])
    watchdog.daemon = True
    watchdog.start()
    try:
        answer = _answer(arguments)
        watchdog.cancel()
        if answer:
            sys.stdout.write(answer)
            sys.stdout.flush()
    except BaseException as error:  # noqa: BLE001 (no failure may reach the client)
        _give_up(loggable(error))
    # Skip the interpreter's normal shutdown, which would only keep the user waiting.
    os._exit(0)


def _give_up(reason: str) -> None:
    try:
        from lorepath.agents.hooks import state

        state.note_failure(reason)
    finally:
        os._exit(0)


def _answer(arguments: list[str]) -> str | None:
    from lorepath.agents.hooks import events

    words = [part for word in arguments for part in _split_option(word)]
    options = {name: value for name, value in pairwise(words) if name in _OPTIONS}
    client = options.get("--client", events.CLIENTS[0])
    try:
        given = json.loads(sys.stdin.buffer.read())
    except ValueError:
        given = None
    if not isinstance(given, dict) or client not in events.CLIENTS:
        raise ValidationError("its input was not a JSON object, or its --client is unknown.")
    event = events.read(given, client)
    if event.is_idle:
        return None
    db, project = options.get("--db"), options.get("--project")
    text = _handle(event, db, project, reminds="--no-reminder" not in words)
    return json.dumps(events.answer(event, text)) if text else None


def _handle(
    event: "Event", db: str | None, project_option: str | None, *, reminds: bool
) -> str | None:
    """Open the store, start any background work, and return the text for the model."""
    from lorepath.agents.hooks import answers, background
    from lorepath.maintenance.opening import open_as_it_is
    from lorepath.repository import naming
    from lorepath.stores import target

    project = naming.of_event(project_option, event.folder)
    handle = open_as_it_is(target.choose(db))
    if handle is None:
        return answers.text_for(event, None, reminds=reminds)
    opened = answers.Opened(handle, project_option, project)
    try:
        if event.kind in ("start", "stop"):
            background.sync_in_background(opened.graph(), db, is_start=event.kind == "start")
        text = answers.text_for(event, opened, reminds=reminds)
    finally:
        handle.close()
    if event.kind == "start" and naming.checkout(event.folder):
        background.refresh_mirror(event.folder, db)
    return text


def _split_option(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]
