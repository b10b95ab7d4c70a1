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
            _step(
                "Import a Tana workspace.",
                "import workspace.json",
                reports.imported(graph.import_file(export), style()),
            )
            _explore(graph)
    say(_NEXT)


def _explore(graph: Graph) -> None:
    path = graph.path("Project Alpha", "Budget")
    _step("How are two things connected?", 'path "Project Alpha" Budget', paths.paths(path, style()))

    sample.remember(graph)
    first = graph.search("timeout", limit=2)
    _step(
        "An agent adds its own memories. Search has exact pages.",
        "search timeout --limit 2",
        pages.search(first, style()),
    )
    second = graph.search("timeout", limit=2, cursor=first.next_cursor)
    _step("The next page.", f"search timeout --limit 2 --cursor {first.next_cursor}", pages.search(second, style()))

    question = "why do payments hang at noon?"
    recalled = pages.recall(graph.recall(question, limit=2), style())
    _step("Recall follows links: the problem brings its solution.", f'recall "{question}" --limit 2', recalled)

    try:
        graph.link("PostgreSQL", "DEPENDS_ON", "Checkout service")
    except CycleError as refusal:
        _step("A dependency loop never gets in.", 'link PostgreSQL DEPENDS_ON "Checkout service"', f"Error: {refusal}")


def _step(point: str, command: str, output: str) -> None:
    say(f"{style().faint.format('# ' + point)}\n{style().accent.format('$ lorepath ' + command)}\n{output}\n")
