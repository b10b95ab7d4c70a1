"""The commands that work on the whole store."""

import click

from lorepath.base.text import counted, printable
from lorepath.cli import options, progress
from lorepath.cli.console import answer, say, style
from lorepath.cli.options import choice, command, open_graph
from lorepath.errors import ValidationError
from lorepath.render import replies, reports
from lorepath.stores import target as targets
from lorepath.stores.backends import NEO4J, SQLITE
from lorepath.stores.target import Target


def _place(name: str, path: str | None, uri: str | None) -> Target:
    """Build a target from MemoryGraph-style flags: a back end's name, and a path or a URI."""
    if place := path or uri:
        return targets.at(name, place)
    return targets.parse(name)


def _origin(name: str | None, path: str | None, uri: str | None) -> Target:
    """Return the store that `migrate` copies from."""
    if not (name or path or uri):
        return options.target()
    implied = SQLITE if path else NEO4J
    origin = _place(name or implied.name, path, uri)
    # Opening a missing file would create an empty store, and silently copy nothing.
    if origin.backend is SQLITE and not origin.default and not origin.path.exists():
        raise ValidationError(f"There is no store at {origin} to copy.")
    return origin


@command(
    "lorepath migrate --to neo4j://neo4j@db.example:7687",
    "lorepath migrate --from falkordb --to local.db",
)
@click.option("--to", required=True, metavar="TARGET", help="A file, a URL, or a back end's name.")
@click.option("--to-path", type=options.PATH, help="The file, where --to names a back end.")
@click.option("--to-uri", help="The address, where --to names a back end.")
@click.option("--from", "source", metavar="TARGET", help="The store to copy. Default: as for --db.")
@click.option("--from-path", type=options.PATH, help="The file, where --from names a back end.")
@click.option("--from-uri", help="The address, where --from names a back end.")
@click.option("--dry-run", is_flag=True, help="Only count what would be copied.")
@click.option(
    "--no-verify", is_flag=True, help="Don't compare the copy with the source afterwards."
)
@click.option("--verbose", is_flag=True, help="Print each stage, even when not on a terminal.")
@click.option(
    "--skip-duplicates",
    is_flag=True,
    expose_value=False,
    help="Ignored: no row is ever copied twice.",
)
@options.db_and_json
def migrate(
    to: str,
    to_path: str | None,
    to_uri: str | None,
    source: str | None,
    from_path: str | None,
    from_uri: str | None,
    dry_run: bool,
    no_verify: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Copy everything to another back end, and verify it."""
    places = (to, to_path, to_uri, source, from_path, from_uri)
    if any(place is not None and not place.strip() for place in places):
        raise click.UsageError("A --from or --to option is empty. Name a store.")
    origin = _origin(source, from_path, from_uri)
    destination = _place(to, to_path, to_uri)
    graph = open_graph(origin)
    with progress.shown(verbose=verbose) as watch:
        report = graph.migrate(destination, dry_run=dry_run, verify=not no_verify, progress=watch)
    answer(reports.migrated(report), report.to_dict(), as_json)


@command("lorepath backup memories-2026-03-01.db")
@click.argument("path", type=options.PATH)
@options.db_and_json
def backup(path: str, as_json: bool) -> None:
    """Write a consistent backup, even while the store is in use."""
    graph = open_graph()
    with progress.shown() as watch:
        copy = graph.backup(path, progress=watch)
    text = f"Backed up to {copy}. It is a whole store: open it with --db, or import it."
    answer(printable(text), {"path": str(copy)}, as_json)


@command("lorepath rollback memories-2026-03-01.db")
@click.argument("backup", type=options.PATH)
@options.db_and_json
def rollback(backup: str, as_json: bool) -> None:
    """Restore the store from a backup, saving its current state first.

    This is safe while servers are using the store. Copying the backup over the store's file is not.
    """
    # Skip the store's startup notes, since it may be too damaged to read them.
    graph = open_graph(quiet=True)
    with progress.shown() as watch:
        kept = graph.roll_back(backup, progress=watch)
    text = (
        f"The store is now as it was in {backup}.\n"
        f"What it held until now is kept in {kept}. To undo this, roll back to that."
    )
    answer(printable(text), {"kept": str(kept)}, as_json)


@command("lorepath status", "lorepath status --json")
@options.db_and_json
def status(as_json: bool) -> None:
    """Show where the store is and how much it holds."""
    # The status text already includes the store's notes, so don't also print them on opening.
    state = open_graph(quiet=not as_json).status()
    answer(reports.status(state, style()), state.to_dict(), as_json)


@command("lorepath stats")
@options.db_and_json
def stats(as_json: bool) -> None:
    """Count the memories and relationships by type."""
    answer(*replies.statistics(open_graph().statistics()), as_json)


@command("lorepath doctor", "lorepath doctor --repair")
@click.option(
    "--repair", is_flag=True, help="Rebuild the indexes, and remove links that point at nothing."
)
@options.db_and_json
def doctor(repair: bool, as_json: bool) -> int:
    """Check the store, its index and its links.

    Exits with 1 if a problem remains.
    """
    from lorepath.agents.hooks import state
    from lorepath.agents.setup import connecting

    graph = open_graph()
    with progress.shown() as watch:
        result = graph.doctor(repair=repair, progress=watch)
    result.notes += [*connecting.doctor_notes(), *state.doctor_notes()]
    answer(reports.checkup(result), result.to_dict(), as_json)
    return int(not result.ok)


@command("LOREPATH_SEMANTIC=true lorepath embed")
@options.db_and_json
def embed(as_json: bool) -> None:
    """Compute the missing embeddings for recall by meaning.

    You can stop it at any time. The next run continues where it stopped.
    """
    graph = open_graph()
    with progress.shown() as watch:
        count = graph.embed(progress=watch)
    text = f"Embedded {counted(count, 'memory', 'memories')}. All are up to date."
    answer(text, {"embedded": count}, as_json)


@command(
    'eval "$(lorepath completion bash)"',
    "lorepath completion fish > ~/.config/fish/completions/lorepath.fish",
)
@click.argument("shell", type=choice("bash", "zsh", "fish"))
@options.db
def completion(shell: str) -> None:
    """Print the shell script for tab completion."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    root = click.get_current_context().find_root().command
    say(completer(root, {}, "lorepath", "_LOREPATH_COMPLETE").source())
