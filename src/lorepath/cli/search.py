"""The read-only commands: search, recall, paths, related memories, history, cycles, overview."""

from typing import Any

import click

from lorepath.algorithms.paths.finder import PREFERENCES
from lorepath.algorithms.traversal.hops import DIRECTIONS
from lorepath.base.messages import respelling
from lorepath.cli import options, progress
from lorepath.cli.console import answer, draw, draw_page, style
from lorepath.cli.options import choice, command, listed, number, open_graph, paging
from lorepath.graph.overview import LIST_NAMES
from lorepath.model import PATH_SPELLING
from lorepath.render import drawings, pages, paths, replies
from lorepath.search.listing import MATCH_MODES, TOLERANCES

_SECONDS_WITHOUT_PROGRESS = 3

_direction = click.option(
    "--direction", type=choice(*DIRECTIONS), default="both", help="Which way to follow links."
)


def _weights(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, float]:
    weights = {}
    for item in (item for value in values for item in value.split(",")):
        kind, _, number = item.partition("=")
        try:
            weights[kind] = float(number)
        except ValueError:
            raise click.BadParameter(f"{item!r} is not like parent=5.") from None
    return weights


@command(
    'lorepath path "Project Alpha" Budget',
    "lorepath path A B --all-paths --via causal,SOLVES --as-of 2026-03-15",
    "lorepath path A B --prefer specific --exclude-tag daily",
    "lorepath path A B --format dot | dot -Tsvg > path.svg",
    takes_ids=True,
)
@click.argument("source", metavar="A")
@click.argument("target", metavar="B")
@number("--max-depth", 5, "Maximum hops, up to 10.")
@click.option("--all-paths", is_flag=True, help="List the simple paths, best first.")
@number("--limit", 10, "Maximum paths, with --all-paths.")
@listed(
    "--via",
    help="Only these hops: parent, child, reference, field, sibling, relationship types or "
    "categories; mention, overlap, or implied for both.",
)
@click.option("--exclude", multiple=True, metavar="ID", help="A node to avoid. May be repeated.")
@listed("--exclude-tag", "--exclude-tags", "exclude_tags", help="Avoid nodes with these tags.")
@click.option(
    "--prefer",
    type=choice(*PREFERENCES),
    default="shortest",
    help="specific takes the cheapest path, which avoids hubs, even if it is longer.",
)
@click.option(
    "--weight",
    "--weights",
    "weights",
    multiple=True,
    callback=_weights,
    metavar="KIND=N",
    help="What a kind of hop, a type or a category costs. May be repeated.",
)
@click.option("--through", metavar="TAG", help="A tag that a node between the ends must have.")
@_direction
@options.as_of
@options.format
@options.db_and_json
def path(format: str, as_json: bool, **arguments: Any) -> None:
    """Show how two memories are connected.

    A and B are ids, titles or notes' paths. Where no stated links connect them, the links that
    their texts imply are tried.
    """
    with respelling(PATH_SPELLING):
        result = open_graph().path(**arguments)
    if format in drawings.LANGUAGES and not as_json:
        draw(drawings.of_paths(result), format)
    else:
        answer(*paths.paths(result, style(), arguments["prefer"]), as_json or format == "json")


def _words(words: tuple[str, ...]) -> str:
    """Join the words of an unquoted query, and refuse any that looks like a mistyped option."""
    strays = [word for word in words if word.startswith("--")]
    if strays and len(words) > 1:
        parameters = click.get_current_context().command.params
        names = [name for parameter in parameters for name in parameter.opts]
        known = [name for name in names if name.startswith("--")]
        raise click.NoSuchOption(strays[0], possibilities=known)
    return " ".join(words)


@command(
    "lorepath search connection pool",
    "lorepath search --tag redis --type fix --limit 10",
    "lorepath search chekout --tolerance fuzzy",
    takes_ids=True,
)
@click.argument("query", nargs=-1)
@listed("--term", "--terms", "terms", help="Several queries, instead of QUERY.")
@click.option(
    "--match-mode",
    type=choice(*MATCH_MODES),
    default="any",
    help="Whether any or all terms must match.",
)
@click.option(
    "--tolerance",
    "--search-tolerance",
    "search_tolerance",
    type=choice(*TOLERANCES),
    default="normal",
    help="strict is a literal substring; fuzzy forgives a typo.",
)
@options.filters
@paging()
@options.db_and_json
def search(query: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """List the memories that have every word of a query."""
    text = _words(query)
    page = open_graph().search(text, **arguments)
    answer(*pages.search(page, style()), as_json)


@command(
    'lorepath recall "why does checkout time out?"',
    'lorepath recall "what did we decide in March?"',
    takes_ids=True,
)
@click.argument("question", nargs=-1, required=True)
@listed("--also", help="Up to 20 words that the answer might use.")
@options.filters
@paging(20)
@options.db_and_json
def recall(question: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Find the memories relevant to a plain-language question."""
    text = _words(question)
    page = open_graph().recall(text, **arguments)
    answer(*pages.recall(page, style()), as_json)


@command(
    'lorepath related "Checkout times out" --max-depth 1',
    "lorepath related ID --via SOLVES",
    takes_ids=True,
)
@click.argument("memory", metavar="ID")
@number("--max-depth", 2, "Maximum hops, up to 5.")
@listed(
    "--via",
    "--type",
    "--relationship-types",
    "relationship_types",
    help="Follow only these types of link.",
)
@_direction
@options.as_of
@paging()
@options.db_and_json
def related(memory: str, as_json: bool, **arguments: Any) -> None:
    """List the memories linked to a given one, nearest first."""
    page = open_graph().related(memory, **arguments)
    answer(*pages.related(page, memory, style()), as_json)


@command("lorepath recent", "lorepath recent --days 30 --project .")
@number("--days", 7, "How far to look back.")
@options.filters
@paging()
@options.db_and_json
def recent(as_json: bool, **arguments: Any) -> None:
    """List recent memories, most important first."""
    page = open_graph().recent(**arguments)
    answer(*pages.activity(page, style()), as_json)


@command('lorepath show "Checkout times out"', "lorepath show ID --depth 2", takes_ids=True)
@click.argument("memory", metavar="ID")
@click.option(
    "--content-offset",
    type=int,
    default=0,
    help="Start the content here, to read past 50,000 characters.",
)
@click.option("--depth", "--outline-depth", type=int, default=0, help="Show a Tana node's outline.")
@click.option("--revision", type=int, metavar="N", help="As it was in this revision.")
@click.option("--section", metavar="HEADING", help="Print only the section under this heading.")
@click.option("--reveal", is_flag=True, help="Show secrets as they are stored, not masked.")
@options.db_and_json
def show(
    memory: str, content_offset: int, depth: int, reveal: bool, as_json: bool, **arguments: Any
) -> None:
    """Print a whole memory with its first relationships."""
    with respelling({"outline_depth": "--depth"}):
        whole = open_graph().get(memory, outline_depth=depth, **arguments)
    answer(*replies.whole(whole, style(), content_offset, reveal=reveal), as_json, reveal=reveal)


@command('lorepath history "Checkout service"', takes_ids=True)
@click.argument("memory", metavar="ID")
@paging()
@options.db_and_json
def history(memory: str, as_json: bool, **arguments: Any) -> None:
    """List a memory's current and ended relationships."""
    page = open_graph().history(memory, **arguments)
    answer(*pages.history(page, memory, style()), as_json)


@command(
    "lorepath detect-cycles",
    "lorepath detect-cycles --type DEPENDS_ON --check",
    "lorepath detect-cycles --format mermaid",
    name="detect-cycles",
)
@listed(
    "--type",
    "types",
    help="Only these relationship types. Tana's reference and field are scanned if named.",
)
@click.option(
    "--all", is_flag=True, help="Every simple cycle, up to 10,000, not one for each group."
)
@click.option(
    "--mixed", is_flag=True, help="Also find the loops across types that deadlock no open work."
)
@click.option("--cuts", is_flag=True, help="Suggest relationships to end, to break the cycles.")
@click.option("--check", is_flag=True, help="Exit with 1 if there is a cycle or a deadlock.")
@paging()
@options.format
@options.db_and_json
def detect_cycles(check: bool, format: str, as_json: bool, **arguments: Any) -> int:
    """Draw the cycles among relationships of one type, and deadlocked work."""
    page = open_graph().detect_cycles(**arguments)
    if format in drawings.LANGUAGES and not as_json:
        draw_page(drawings.of_cycles(page), format, page)
    else:
        answer(*pages.cycles(page, style()), as_json or format == "json")
    return int(check and page.total_count > 0)


@command("lorepath overview", "lorepath overview --list missing-links --folder Projects")
@click.option("--list", metavar="NAME", help=f"Page through one list: {', '.join(LIST_NAMES)}.")
@options.filters
@options.paging()
@options.format
@options.db_and_json
def overview(format: str, as_json: bool, **arguments: Any) -> None:
    """Show the main themes, hubs and bridges, and what is not linked."""
    from lorepath.render import overviews

    is_drawn = format in drawings.LANGUAGES and not as_json
    if is_drawn and arguments["list"]:
        raise click.UsageError("The map is of the themes. Leave out --list to draw it.")
    with progress.shown(after=_SECONDS_WITHOUT_PROGRESS) as watch:
        result = open_graph().overview(progress=watch, **arguments)
    if is_drawn:
        draw(drawings.of_overview(result), format)
    else:
        reply = overviews.overview(result, arguments["list"], style())
        answer(*reply, as_json or format == "json")
