"""`lorepath demo`: each step shows a command, and what the library answers to it."""

import json
import tempfile
from pathlib import Path

import lorepath.graph
from lorepath.cli import sample
from lorepath.cli.console import say, style
from lorepath.errors import CycleError
from lorepath.graph import Graph
from lorepath.render import briefings, pages, paths

_NEXT = """\
That store was temporary. To start on your own:
  lorepath import notes/    a folder of notes, a Tana export, or MemoryGraph's data
  lorepath view             look at the graph in a browser
  lorepath --help           everything else"""


def tour() -> None:
    with tempfile.TemporaryDirectory(prefix="lorepath-demo-") as folder:
        export = Path(folder, "workspace.json")
        export.write_text(json.dumps(sample.tana_export()), encoding="utf-8")
        store = Path(folder, "demo.db")
        with lorepath.graph.open(store, project=sample.PROJECT, allow_cycles=False) as graph:
            graph.import_file(export)
            sample.remember(graph)
            sample.plan(graph)
            _show(graph)
    say(_NEXT)


def _show(graph: Graph) -> None:
    _step(
        "An agent starts out knowing its project. Advice that has been replaced stays out.",
        command="brief --max-characters 1000",
        output=briefings.briefing(graph.brief(max_characters=1_000), style()).text,
    )
    _step(
        "How are two things connected? Here, from a memory into a Tana workspace.",
        command='path "Checkout times out" "Quarterly review"',
        output=paths.paths(graph.path("Checkout times out", "Quarterly review"), style()).text,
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
