"""The tools that do the most work, through a server on the largest store."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import corpus
from benchmarks.corpus import memory_id
from benchmarks.measure import LOREPATH, Server, promised, serve, table, timed

_MOST_MS = 500
_MOST_MB = 300
_SAMPLING_SECONDS = 0.005


def run(full: bool) -> None:
    size = 1_000_000 if full else 100_000
    queries = corpus.queries(size)
    common = queries["a very common word"]
    calls: dict[str, tuple[str, dict[str, object]]] = {}
    for name, query in queries.items():
        calls[f"Search, {name}"] = ("search_memories", {"query": query})
        calls[f"Recall, {name}"] = ("recall_memories", {"query": query})
    calls |= {
        "Search, a very common word and a type": (
            "search_memories",
            {"query": common, "memory_types": ["fix"]},
        ),
        "List by type": ("search_memories", {"memory_types": ["fix"]}),
        "List by tag": ("search_memories", {"tags": ["tag7"]}),
        "List of what is open": ("search_memories", {"status": "open"}),
        "Recent, where all are": ("get_recent_activity", {"days": 365}),
        "Briefing": ("get_briefing", {}),
        "Statistics": ("get_memory_statistics", {}),
        "Path, depth 10": ("find_path", {"from": memory_id(1), "to": memory_id(2), "maxDepth": 10}),
    }
    table(f"A tool call, {size:,} memories", "ms", "Promise", "Met")
    command = [LOREPATH, "serve", "--profile", "extended", "--db", corpus.notes_store(size)]
    with serve(*command) as server, _peak_private_memory(server) as peak:
        for name, (tool, arguments) in calls.items():
            took = timed(lambda _: server.call(tool, **arguments), range(5))  # noqa: B023
            promised(name, took, _MOST_MS)
        promised("Store, with its hint of near copies", _stores(server, size), _MOST_MS)
    if peak:
        promised("The server's private memory at its peak, in MB", max(peak), _MOST_MB)


def _stores(server: Server, size: int) -> float:
    made = []

    def store(text: tuple[str, str]) -> None:
        reply = server.call("store_memory", type="fix", title=text[0], content=text[1])
        made.append(reply.split()[5])

    took = timed(store, corpus.texts(5, seed=size))
    for id in made:
        server.call("delete_memory", memory_id=id)
    return took


@contextmanager
def _peak_private_memory(server: Server) -> Iterator[list[float]]:
    """Samples, on Linux. The store's mapped pages are the system's cache, and don't count."""
    status = Path(f"/proc/{server.process.pid}/status")
    samples: list[float] = []
    done = threading.Event()

    def sample() -> None:
        while status.exists() and not done.wait(_SAMPLING_SECONDS):
            samples.append(int(status.read_text().partition("RssAnon:")[2].split()[0]) / 1000)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()
