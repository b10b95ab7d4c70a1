"""The hook's entry point. It has a short timeout and fails silently, so it never blocks a user."""

import json
import os
import sys
import threading
from itertools import pairwise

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
        from lorepath.errors import LorepathError

        # Log the message only for these errors: others might contain text from a prompt.
        is_ours = isinstance(error, LorepathError | OSError)
        _give_up(str(error) if is_ours else f"{type(error).__name__}.")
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
    from lorepath.errors import ValidationError

    words = [part for word in arguments for part in _parts(word)]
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

    from lorepath.agents.hooks import answers
    from lorepath.maintenance.opening import open_as_it_is
    from lorepath.repository import naming
    from lorepath.stores import target

    project = naming.of_event(options.get("--project"), event.folder)
    handle = open_as_it_is(target.choose(options.get("--db")))
    opened = answers.Opened(handle, options.get("--project"), project) if handle else None
    try:
        if opened and event.kind in ("start", "stop"):
            from lorepath.agents.hooks.syncing import sync_in_background

            sync_in_background(opened.graph(), options.get("--db"), is_start=event.kind == "start")
        text = answers.text_for(event, opened, reminds="--no-reminder" not in words)
    finally:
        if handle:
            handle.close()
    if opened and event.kind == "start" and naming.checkout(event.folder):
        answers.refresh_mirror(event.folder, options.get("--db"))
    return json.dumps(events.answer(event, text)) if text else None


def _parts(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]
