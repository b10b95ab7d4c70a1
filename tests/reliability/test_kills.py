"""SIGKILL at random moments: what was acknowledged is there, and nothing is half applied.

The long form has 500.
"""

import json
import random
import sqlite3
import time
from contextlib import closing

import pytest

import lorepath
from tests.backends import empty_store
from tests.conftest import SOAK
from tests.contract.building import chain, counts, dump, jsonl, link, load, memory, note, python

ROUNDS = 125 if SOAK else 4
SIZE = 2_500
ROWS = [memory(f"m{n}", content=f"haystack {n}") for n in range(SIZE)]
LINKS = chain([row["id"] for row in ROWS])
READY = """
import lorepath, lorepath.exchange.importer, lorepath.maintenance.backups, sys
print(flush=True)
"""

WRITER = """
with lorepath.open(sys.argv[1]) as graph:
    while True:
        id = graph.store(type="task", title="t", content="first").id
        print("stored", id, flush=True)
        graph.link(id, "DEPENDS_ON", "m0")
        print("linked", id, flush=True)
        graph.update(id, title="second", content="second")
        print("updated", id, flush=True)
        if id < "4":
            print("deleting", id, flush=True)
            graph.delete(id)
            print("deleted", id, flush=True)
"""

MERGER = """
with lorepath.open(sys.argv[1]) as graph:
    while True:
        graph.merge("kept", ["copy"])
        print("merged", flush=True)
        graph.restore("copy")
        print("restored", flush=True)
"""


def killed(program, *arguments, after):
    """What the program had printed when it was killed, that many seconds into its work."""
    with python(READY + program, *arguments) as process:
        process.stdout.readline()
        time.sleep(after)
        assert process.poll() in (None, 0)
        process.kill()
        return [line.split() for line in process.stdout if line.endswith("\n")]


def moments(program, *arguments):
    """Random moments within the time that the program takes when it is left alone."""
    with python(READY + program, *arguments) as process:
        process.stdout.readline()
        started = time.monotonic()
        assert process.wait() == 0
    chance, took = random.Random(program), time.monotonic() - started
    return [chance.uniform(0, took) for _ in range(ROUNDS)]


def assert_whole_or_undone(graph, backend):
    graph.purge(
        note(graph).id
    )  # A server may still be running the dead client's last write; this comes after it.
    status = graph.status()
    if not status.unfinished:
        assert counts(graph) in ((0, 0, 0), (SIZE, SIZE - 1, 0))
        assert graph.doctor().ok
    assert backend != "sqlite" or not status.unfinished
    assert graph.search("haystack").total_count == status.memories


def test_killed_writers_lose_nothing_that_they_acknowledged(graph, target):
    load(graph, ["m0"])
    chance, steps = random.Random(7), {}
    for _ in range(ROUNDS):
        while (
            not (printed := killed(WRITER, target, after=chance.uniform(0, 0.3 if steps else 2)))
            and not steps
        ):
            pass
        steps |= (latest := {id: step for step, id in printed})
        for id, step in latest.items():
            if step == "deleted":
                assert graph.glance([id]) == []
            elif step != "deleting":
                stored = graph.get(id)
                assert (stored.title, stored.content) in (("t", "first"), ("second", "second"))
                assert step == "stored" or stored.relationships_total == 1
                assert step != "updated" or stored.content == "second"
                assert stored.revision == (2 if stored.content == "second" else 1)
                assert graph.get(id, revision=1).content == "first"
    assert graph.doctor().ok


def test_a_killed_merge_or_its_undoing_is_whole_or_absent(graph, target):
    rows = [memory("kept", "T", "ours"), memory("copy", "T", "theirs", tags=["brought"])]
    load(graph, rows, [link("copy", "SOLVES", f"m{n}") for n in range(20)])
    chance, acknowledged, kills = random.Random(7), 0, 0
    while kills < ROUNDS or not acknowledged:
        acknowledged += len(killed(MERGER, target, after=chance.uniform(0, 1)))
        kills += 1
        # A server may still be running the dead client's last write; this comes after it.
        graph.update("kept", title="T")
        kept = graph.get("kept")
        is_merged = graph.get("copy").id == "kept"
        expected = ("ours\n\ntheirs", ["brought"], 20) if is_merged else ("ours", [], 0)
        assert (kept.content, kept.tags, kept.relationships_total) == expected
        assert graph.status().relationships == 20
        # The import's row stands for the first revision.
        assert graph.changes().total_count == kept.revision > acknowledged
        if is_merged:
            graph.restore("copy")
    assert graph.doctor().ok


@pytest.mark.parametrize("work", ["import", "migration"])
def test_a_killed_import_or_migration_is_undone_or_unfinished_and_then_completes(
    backend, tmp_path_factory, work
):
    source = tmp_path_factory.mktemp("source") / "source"
    if work == "import":
        source.write_text(jsonl(ROWS, LINKS))
        program = "with lorepath.open(sys.argv[2]) as graph: graph.import_file(sys.argv[1])"
    else:
        with lorepath.open(source) as graph:
            load(graph, ROWS, LINKS)
        program = "with lorepath.open(sys.argv[1]) as graph: graph.migrate(sys.argv[2])"
    with empty_store(backend, tmp_path_factory.mktemp("store")) as target:
        times = moments(program, source, target)
        with lorepath.open(target) as graph:
            whole = dump(graph)
    for after in times:
        with empty_store(backend, tmp_path_factory.mktemp("store")) as target:
            killed(program, source, target, after=after)
            with lorepath.open(target) as graph:
                assert_whole_or_undone(graph, backend)
                with python(READY + program, source, target) as again:
                    assert again.wait() == 0
                assert (dump(graph), graph.status().unfinished) == (whole, [])


def test_a_killed_take_over_is_done_again_and_leaves_the_original_alone(tmp_path):
    original = tmp_path / "memory.db"
    with closing(sqlite3.connect(original)) as database, database:
        database.execute("CREATE TABLE nodes (id, properties)")
        database.execute("CREATE TABLE relationships (id, from_id, to_id, rel_type, properties)")
        database.executemany(
            "INSERT INTO nodes VALUES (?, ?)", [(row["id"], json.dumps(row)) for row in ROWS]
        )
        edges = [(n, f"m{n}", f"m{n + 1}") for n in range(SIZE - 1)]
        database.executemany("INSERT INTO relationships VALUES (?, ?, ?, 'SOLVES', '{}')", edges)
    before, program = original.read_bytes(), "lorepath.open(sys.argv[1])"
    for after in moments(program, original):
        for ours in tmp_path.glob("memory.lorepath.db*"):
            ours.unlink()
        killed(program, original, after=after)
        with lorepath.open(original) as graph:
            assert (counts(graph), graph.doctor().ok) == ((SIZE, SIZE - 1, 0), True)
    assert original.read_bytes() == before
