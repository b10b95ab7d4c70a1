"""`lorepath demo`: each step shows a command, and what the library answers to it."""

import json
import tempfile
from pathlib import Path

import lorepath.graph
from lorepath.cli import sample
from lorepath.cli.console import say, style
from lorepath.errors import CycleError
from lorepath.graph import Graph
from lorepath.render import pages, paths, reports

_NEXT = """\
That store was temporary. To start on your own:
  lorepath import workspace.json    a Tana export, or MemoryGraph's data
  lorepath view                     look at the graph in a browser
  lorepath --help                   everything else"""


def tour() -> None:
    with tempfile.TemporaryDirectory(prefix="lorepath-demo-") as folder:
        export = Path(folder, "workspace.json")
        export.write_text(json.dumps(sample.tana_export()), encoding="utf-8")
        with lorepath.graph.open(Path(folder, "demo.db"), allow_cycles=False) as graph:
            _show_tana(graph, export)
            sample.remember(graph)
            _show_memories(graph)
    say(_NEXT)


def _show_tana(graph: Graph, export: Path) -> None:
    _step(
        "Import a Tana workspace.",
        command="import workspace.json",
        output=reports.imported(graph.import_file(export), style()),
    )
    _step(
        "How are two things connected?",
        command='path "Project Alpha" Budget',
        output=paths.paths(graph.path("Project Alpha", "Budget"), style()).text,
    )


def _show_memories(graph: Graph) -> None:
    first = graph.search("timeout", limit=2)
    _step(
        "An agent adds its own memories. Search has exact pages.",
        command="search timeout --limit 2",
        output=pages.search(first, style()).text,
    )
    _step(
        "The next page.",
        command=f"search timeout --limit 2 --cursor {first.next_cursor}",
        output=pages.search(
            graph.search("timeout", limit=2, cursor=first.next_cursor), style()
        ).text,
    )
    question = "why do payments hang at noon?"
    _step(
        "Recall follows links: the problem brings its solution.",
        command=f'recall "{question}" --limit 2',
        output=pages.recall(graph.recall(question, limit=2), style()).text,
    )
    try:
        graph.link("PostgreSQL", "DEPENDS_ON", "Checkout service")
    except CycleError as refusal:
        _step(
            "A link that would close a cycle is refused.",
            command='link PostgreSQL DEPENDS_ON "Checkout service"',
            output=f"Error: {refusal}",
        )


def _step(point: str, *, command: str, output: str) -> None:
    comment = style().faint(f"# {point}")
    prompt = style().accent(f"$ lorepath {command}")
    say(f"{comment}\n{prompt}\n{output}\n")
