"""What an agent waits for, over stdio, beside MemoryGraph."""

import random
import re
import subprocess
import sys
from statistics import median
from time import perf_counter

from benchmarks import corpus
from benchmarks.corpus import WORD, memory_id
from benchmarks.measure import LOREPATH, Server, faster, once, ratios, serve, timed, within
from tests import peers

_GOALS = {10_000: (75, 30), 100_000: (200, 100)}


def run(full: bool) -> None:
    ratios("Over stdio, beside MemoryGraph")
    for size in _GOALS if full else [10_000]:
        theirs = serve(peers.memorygraph(), MEMORY_SQLITE_PATH=str(corpus.memorygraph_store(size)))
        with theirs as them, serve(LOREPATH, "--db", corpus.notes_store(size)) as us:
            _compare(us, them, size)
    ours, sdk = zip(*((_start_up(), _import_sdk()) for _ in range(7)), strict=True)
    within(
        "`serve`, start to first tool list, beside importing the SDK",
        median(ours),
        median(sdk),
        1.25,
    )


def _compare(us: Server, them: Server, size: int) -> None:
    for tool, limit, goal in zip(
        ("search_memories", "recall_memories"), (50, 20), _GOALS[size], strict=True
    ):
        assert f"Found {size // 20}" in us.call("search_memories", query=WORD)
        assert (
            len(_ids(us.call(tool, query=WORD))) == len(_ids(them.call(tool, query=WORD))) == limit
        )
        ours = timed(lambda _: us.call(tool, query=WORD), range(41))  # noqa: B023
        theirs = timed(lambda _: them.call(tool, query=WORD), range(5))  # noqa: B023
        faster(f"`{tool}`, {size:,}", ours, theirs, goal)
    chance = random.Random()
    ids = [memory_id(n) for n in chance.sample(range(size), 21)]
    for id in ids[:3]:
        assert _ids(them.call("get_related_memories", memory_id=id)) <= _ids(
            us.call("get_related_memories", memory_id=id)
        )
    if size == 100_000:
        faster(
            f"`get_related_memories`, depth 2, {size:,}", _related(us, ids), _related(them, ids), 20
        )
    (our_store, our_link), (their_store, their_link) = _write(us, ids), _write(them, ids)
    faster(f"`store_memory`, {size:,}", our_store, their_store, 1)
    faster(f"`create_relationship`, {size:,}", our_link, their_link, 1)


def _related(server: Server, ids: list[str]) -> float:
    return timed(lambda id: server.call("get_related_memories", memory_id=id, max_depth=2), ids)


def _write(server: Server, targets: list[str]) -> tuple[float, float]:
    made: list[str] = []

    def store(n: int) -> None:
        made.append(
            server.call(
                "store_memory", type="fix", title=f"New {n}", content="a remark " * 20
            ).split()[5]
        )

    def link(n: int) -> None:
        server.call(
            "create_relationship",
            from_memory_id=made[n],
            to_memory_id=targets[n],
            relationship_type="SOLVES",
        )

    times = timed(store), timed(link)
    for id in made:
        server.call("delete_memory", memory_id=id)
    return times


def _ids(text: str) -> set[str]:
    return set(re.findall(r"\*\* \(ID: ([^)]+)\)", text))


def _start_up() -> float:
    started = perf_counter()
    with serve(LOREPATH, "serve", "--db", corpus.notes_store(10_000)):
        return (perf_counter() - started) * 1000


def _import_sdk() -> float:
    """Up to the same point as our side: the work is done, and the process has not begun to exit."""
    program = "from mcp.server import MCPServer; print(flush=True)"
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        return once(process.stdout.readline)
