"""Whether costs stay linear up to the limits: each input at its limit, beside a tenth of that."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import lorepath
from benchmarks import corpus
from benchmarks.measure import in_turn, ratios, within
from lorepath import limits

# Ten times the input may take this many times as long.
_ABOUT_LINEAR = 20

Use = Callable[[lorepath.Graph, int], object]


def _words(characters: int) -> str:
    """No word twice, so that no cache helps."""
    return " ".join(f"w{number}x" for number in range(characters // 3))[:characters]


def _store(graph: lorepath.Graph, **fields: object) -> object:
    return graph.store(**{"type": "task", "title": "t", "content": "c"} | fields)


_USES: dict[str, tuple[int, Use]] = {
    "Content of words": (limits.CONTENT, lambda graph, size: _store(graph, content=_words(size))),
    "Content of one compound": (
        limits.CONTENT,
        lambda graph, size: _store(graph, content="a.B" * (size // 3)),
    ),
    "Context": (
        limits.CONTEXT_BYTES // 16,
        lambda graph, size: _store(graph, context={f"k{number}": number for number in range(size)}),
    ),
    "A query": (limits.QUERY, lambda graph, size: graph.search(_words(size))),
    "A question": (limits.QUERY, lambda graph, size: graph.recall(_words(size))),
    "A list of tags": (
        limits.LIST_ITEMS,
        lambda graph, size: graph.search(tags=[f"tag{number}" for number in range(size)]),
    ),
    "A page": (limits.PAGE, lambda graph, size: graph.search(limit=size)),
}


def run(full: bool) -> None:
    ratios("At its limit, beside a tenth of it")
    corpus.FOLDER.mkdir(exist_ok=True)
    for name, (limit, use) in _USES.items():
        with (
            tempfile.TemporaryDirectory(dir=corpus.FOLDER) as folder,
            lorepath.open(Path(folder, "store.db")) as graph,
        ):
            corpus.fill(graph, corpus.notes(limits.PAGE))
            works = [partial(use, graph, size) for size in (limit, limit // 10)]
            at_limit, at_a_tenth = in_turn(
                [lambda _, work=work: work() for work in works], range(3)
            )
        within(name, at_limit, at_a_tenth, _ABOUT_LINEAR)
