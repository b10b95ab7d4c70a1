"""Every operation at each size of store, and on the servers."""

import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import lorepath
from benchmarks import corpus
from benchmarks.corpus import WORD, memory_id
from benchmarks.measure import once, row, table, timed

_PLOT = Path(__file__).resolve().parents[1] / "docs" / "images" / "growth.png"
_PLOTTED = (
    "Search, a word in 5%",
    "Recall, a word in 5%",
    "List, first page",
    "Path, depth 10",
    "Store",
    "Cycle check",
)

Figures = dict[str, float]


def run(full: bool) -> None:
    sizes = [10_000, 100_000, 1_000_000] if full else [10_000]
    columns = []
    for size in sizes:
        with lorepath.open(corpus.notes_store(size)) as graph:
            columns.append(_calls(graph, size) | _whole_store(graph))
    _show([f"{size:,}" for size in sizes], columns)
    if full:
        _plot(sizes, columns)


def on_server(target: str, size: int) -> None:
    """For a server that holds so many notes."""
    with lorepath.open(target) as graph:
        # Neo4j's first calls are spent compiling.
        _calls(graph, size)
        _show([f"{graph.status().backend}, {size:,}"], [_calls(graph, size)])


def _calls(graph: lorepath.Graph, size: int) -> Figures:
    chance, made = random.Random(1), []
    pairs = [[memory_id(n) for n in chance.sample(range(size), 2)] for _ in range(21)]
    title, cursor = graph.get(pairs[0][0]).title, graph.search(offset=size - 100).next_cursor
    calls: dict[str, Callable[[int], object]] = {
        "Get": lambda n: graph.get(pairs[n][0]),
        "Get by title": lambda n: graph.get(title),
        "Search, a word in 5%": lambda n: graph.search(WORD),
        "Search, no match": lambda n: graph.search("absent"),
        "Recall, a word in 5%": lambda n: graph.recall(WORD),
        "List, first page": lambda n: graph.search(),
        "List, last page by cursor": lambda n: graph.search(cursor=cursor),
        "List by tag": lambda n: graph.search(tags=["tag7"]),
        "Recent": lambda n: graph.recent(),
        "Related, depth 2": lambda n: graph.related(pairs[n][0]),
        "History": lambda n: graph.history(pairs[n][0]),
        "Path, depth 10": lambda n: graph.path(*pairs[n], max_depth=10),
        "Cycle check": lambda n: graph.has_cycle(*pairs[n], "DEPENDS_ON"),
        "Store": lambda n: made.append(
            graph.store(type="fix", title=f"New {n}", content="a remark " * 20).id
        ),
        "Update": lambda n: graph.update(made[n], content="another remark"),
        "Link": lambda n: graph.link(made[n], "DEPENDS_ON", pairs[n][0]),
        "Unlink": lambda n: graph.unlink(made[n], "DEPENDS_ON", pairs[n][0]),
        "Delete": lambda n: graph.delete(made[n]),
    }
    return {name: timed(call) for name, call in calls.items()}


def _whole_store(graph: lorepath.Graph) -> Figures:
    with tempfile.TemporaryDirectory(dir=corpus.FOLDER) as folder:
        return {
            "Status": once(graph.status),
            "Search, `strict`": once(lambda: graph.search(WORD, search_tolerance="strict")),
            "Detect cycles": once(graph.detect_cycles),
            "Export": once(lambda: graph.export(Path(folder, "out.jsonl"))),
            "Backup": once(lambda: graph.backup(Path(folder, "copy.db"))),
        }


def _show(names: list[str], columns: list[Figures]) -> None:
    table("Through the library, ms", *names)
    for operation in columns[0]:
        row(operation, *(column[operation] for column in columns))


def _plot(sizes: list[int], columns: list[Figures]) -> None:
    from matplotlib.figure import Figure

    axes = Figure(figsize=(7.5, 4), dpi=110, layout="constrained").subplots()
    for operation in _PLOTTED:
        axes.loglog(sizes, [column[operation] for column in columns], marker="o", label=operation)
    axes.set(
        xlabel="Memories",
        ylabel="Median, ms",
        xticks=sizes,
        xticklabels=[f"{size:,}" for size in sizes],
    )
    axes.yaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    axes.figure.savefig(_PLOT)
