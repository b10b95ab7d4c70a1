"""What an agent waits for, over stdio, beside MemoryGraph and the reference memory server."""

import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice, repeat
from statistics import median
from time import perf_counter
from typing import Any

import lorepath
from benchmarks import corpus
from benchmarks.corpus import WORD, memory_id
from benchmarks.measure import LOREPATH, Server, faster, in_turn, once, ratios, serve, timed, within
from tests import peers
from tests.contract.building import ids, walk

_REFERENCE = "@modelcontextprotocol/server-memory@2026.8.31"
# How many times faster than MemoryGraph's a search and a recall are to be, by the store's size.
_GOALS = {10_000: (75, 30), 100_000: (200, 100)}
_CALLS = 21
# How many times faster than the reference server we are to be, at 5,000 memories.
_RECALL_LEAD = 2.5
_STORE_LEAD = 5
_ROUNDS = 15
_CALLS_PER_ROUND = 7
# A peer's search can take many seconds.
_PEER_SEARCHES = 3


def run(full: bool) -> None:
    sizes = list(_GOALS) if full else [10_000]
    ratios("Over stdio, beside MemoryGraph")
    for size in sizes:
        theirs = serve(peers.memorygraph(), MEMORY_SQLITE_PATH=str(corpus.memorygraph_store(size)))
        with theirs as them, _ours(size) as us:
            _beside_memorygraph(us, them, size)
    ratios("Over stdio, beside the reference server")
    _everyday_leads(5_000)
    for size in sizes:
        with _reference(size) as them, _ours(size) as us:
            _beside_reference(us, them, size)
    _start_up()


def _ours(size: int) -> AbstractContextManager[Server]:
    return serve(LOREPATH, "serve", "--db", corpus.notes_store(size))


def _reference(size: int, copy: str | None = None) -> AbstractContextManager[Server]:
    program = peers.node_program(_REFERENCE, "mcp-server-memory")
    return serve(program, MEMORY_FILE_PATH=copy or str(corpus.reference_file(size)))


def _queries(size: int) -> dict[str, str]:
    """The peers look for a substring, so the words of a query stand together in some memory."""
    some_words = next(corpus.notes(size)).content.split()
    return {
        "a rare word": corpus.queries(size)["a rare word"],
        "a word in 5%": WORD,
        "four words": " ".join(some_words[:4]),
    }


def _check_matches(size: int, query: str, theirs: set[str], most: int) -> None:
    """They give `most` of our matches, or all. For several words, ours may be more."""
    with lorepath.open(corpus.notes_store(size)) as graph:
        ours = set(ids(walk(graph.search, query, limit=1_000)))
    assert theirs and theirs <= ours, query
    assert " " in query or len(theirs) == min(most, len(ours)), query


def _warm(call: Callable[[], object], times: int) -> float:
    call()
    return timed(lambda _: call(), range(times))


def _beside_memorygraph(us: Server, them: Server, size: int) -> None:
    search_goal, recall_goal = _GOALS[size]
    for name, query in _queries(size).items():
        _check_matches(size, query, _ids(them.call("search_memories", query=query)), most=50)
        ours = _warm(partial(us.call, "search_memories", query=query), _CALLS)
        theirs = _warm(partial(them.call, "search_memories", query=query), _PEER_SEARCHES)
        faster(f"`search_memories`, {name}, {size:,}", ours, theirs, search_goal)
    _check_matches(size, WORD, _ids(them.call("recall_memories", query=WORD)), most=20)
    ours = _warm(partial(us.call, "recall_memories", query=WORD), _CALLS)
    theirs = _warm(partial(them.call, "recall_memories", query=WORD), _PEER_SEARCHES)
    faster(f"`recall_memories`, a word in 5%, {size:,}", ours, theirs, recall_goal)

    some_ids = [memory_id(n) for n in random.Random().sample(range(size), _CALLS)]
    for id in some_ids[:3]:
        ours, theirs = (side.call("get_related_memories", memory_id=id) for side in (us, them))
        assert _ids(theirs) <= _ids(ours)
    if size == 100_000:
        ours, theirs = (_related(side, some_ids) for side in (us, them))
        faster(f"`get_related_memories`, depth 2, {size:,}", ours, theirs, 20)
    (our_store, our_link), (their_store, their_link) = (
        _write(side, some_ids, size) for side in (us, them)
    )
    faster(f"`store_memory`, {size:,}", our_store, their_store, 1)
    faster(f"`create_relationship`, {size:,}", our_link, their_link, 1)


def _beside_reference(us: Server, them: Server, size: int) -> None:
    for name, query in _queries(size).items():
        found = json.loads(them.call("search_nodes", query=query))["entities"]
        _check_matches(size, query, {entity["name"] for entity in found}, most=size)
        ours = _warm(partial(us.call, "search_memories", query=query), _CALLS)
        theirs = _warm(partial(them.call, "search_nodes", query=query), _PEER_SEARCHES)
        faster(f"Search, {name}, {size:,}", ours, theirs, 1)

    texts = list(corpus.texts(_PEER_SEARCHES, seed=size))
    theirs = timed(partial(_create_entity, them), texts)
    them.call("delete_entities", entityNames=[title for title, _ in texts])
    ours, _ = _write(us, [memory_id(n) for n in range(_CALLS)], size)
    faster(f"Store, {size:,}", ours, theirs, 1)


def _everyday_leads(size: int) -> None:
    """Recall and store, on copies of the two stores, so that every run starts from the same."""
    stores = corpus.notes_store(size), corpus.reference_file(size)
    with tempfile.TemporaryDirectory(dir=corpus.FOLDER) as folder:
        our_store, their_store = (shutil.copy(store, folder) for store in stores)
        ours = serve(LOREPATH, "serve", "--db", our_store)
        with ours as us, _reference(size, their_store) as them:
            works = [
                lambda query: us.call("recall_memories", query=query),
                lambda query: them.call("search_nodes", query=query),
            ]
            for name, query in _queries(size).items():
                found = json.loads(them.call("search_nodes", query=query))["entities"]
                _check_matches(size, query, {entity["name"] for entity in found}, most=size)
                assert _ids(us.call("recall_memories", query=query)), query
                times = _alternating(works, repeat(query))
                faster(f"`recall_memories`, {name}, {size:,}", *times, _RECALL_LEAD)
            works = [partial(_store, us), partial(_create_entity, them)]
            times = _alternating(works, corpus.texts(_ROUNDS * _CALLS_PER_ROUND, seed=size))
            faster(f"`store_memory`, {size:,}", *times, _STORE_LEAD)


def _alternating(works: Sequence[Callable[[Any], object]], inputs: Iterator[Any]) -> list[float]:
    """The median time of each work on the same inputs. The works alternate every few calls.

    They do not alternate at every call: the reference server rewrites its whole file without
    syncing it, and the next sync to that disk, which would be ours, waits for that data too.
    """
    times: list[list[float]] = [[] for _ in works]
    for _ in range(_ROUNDS):
        batch = list(islice(inputs, _CALLS_PER_ROUND))
        for work, its_times in zip(works, times, strict=True):
            its_times += [once(partial(work, given)) for given in batch]
    return list(map(median, times))


def _store(server: Server, text: tuple[str, str]) -> str:
    return server.call("store_memory", type="fix", title=text[0], content=text[1])


def _create_entity(server: Server, text: tuple[str, str]) -> str:
    entity = {"name": text[0], "entityType": "fix", "observations": [text[1]]}
    return server.call("create_entities", entities=[entity])


def _related(server: Server, centres: list[str]) -> float:
    return timed(lambda id: server.call("get_related_memories", memory_id=id, max_depth=2), centres)


def _write(server: Server, targets: list[str], size: int) -> tuple[float, float]:
    """The texts are in the store's own words, so that the hint of near copies has work to do."""
    made: list[str] = []

    def store(text: tuple[str, str]) -> None:
        made.append(_store(server, text).split()[5])

    def link(n: int) -> None:
        ends = {"from_memory_id": made[n], "to_memory_id": targets[n]}
        server.call("create_relationship", **ends, relationship_type="SOLVES")

    times = timed(store, corpus.texts(_CALLS, seed=size)), timed(link, range(_CALLS))
    for id in made:
        server.call("delete_memory", memory_id=id)
    return times


def _ids(text: str) -> set[str]:
    return set(re.findall(r"\*\* \(ID: ([^)]+)\)", text))


def _start_up() -> None:
    ratios("Start-up")
    rounds = [(_until_ready(_ours), _import_sdk(), _until_ready(_reference)) for _ in range(7)]
    ours, sdk, reference = map(median, zip(*rounds, strict=True))
    within("`serve`, to its first tool list, beside importing the SDK", ours, sdk, 1.25)
    within("The same, beside the reference server", ours, reference, 3)
    commands = [
        [LOREPATH, "brief", "--db", corpus.notes_store(10_000)],
        [sys.executable, "-c", "pass"],
    ]
    quietly = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    works = [lambda _, command=command: quietly(command) for command in commands]
    brief, python = in_turn(works, range(15))
    within("`lorepath brief`, 10,000 memories, beside `python -c pass`", brief, python, 10)


def _until_ready(start: Callable[[int], AbstractContextManager[Server]]) -> float:
    server = start(10_000)
    started = perf_counter()
    with server:
        return (perf_counter() - started) * 1000


def _import_sdk() -> float:
    """Up to the same point as our side: the work is done, and the process has not begun to exit."""
    program = "from mcp.server import MCPServer; print(flush=True)"
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        return once(process.stdout.readline)
