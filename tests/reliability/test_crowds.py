"""Many processes and clients on one store."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import combinations

import pytest

import lorepath
from tests.conftest import SOAK
from tests.contract.building import link, load, memory, note, python
from tests.running import connect, serving

TURNS = 100 if SOAK else 5

WORKER = """
import lorepath, random, sys
sys.stdin.readline()
chance = random.Random(sys.argv[2])
with lorepath.open(sys.argv[1]) as graph:
    graph.import_file(sys.argv[3], skip_duplicates=True)
    for _ in range(int(sys.argv[4])):
        graph.store(type="task", title="crowd", content="text")
        a, b = (f"m{n}" for n in chance.sample(range(8), 2))
        try:
            graph.link(a, "DEPENDS_ON", b)
        except lorepath.CycleError:
            graph.path(a, b)
        page = graph.search("crowd", limit=1000)
        assert len(page.results) == min(1000, page.total_count)
        while True:
            counter = graph.get("counter")
            try:
                more = str(int(counter.content) + 1)
                graph.update("counter", content=more, expected_updated_at=counter.updated_at)
                break
            except lorepath.ConflictError:
                pass
"""


def test_16_processes_that_start_together_on_a_new_file_lose_no_update_and_make_no_cycle(tmp_path):
    with lorepath.open(tmp_path / "seed.db") as seed:
        load(seed, [memory("counter", content="0"), *(f"m{n}" for n in range(8))])
    path = tmp_path / "new" / "store.db"
    with ExitStack() as stack:
        workers = [
            stack.enter_context(python(WORKER, path, n, tmp_path / "seed.db", TURNS))
            for n in range(16)
        ]
        for worker in workers:
            worker.stdin.close()
        assert [worker.wait() for worker in workers] == [0] * 16
    with lorepath.open(path) as graph:
        checkup = graph.doctor()
        assert (int(graph.get("counter").content), graph.search("crowd").total_count) == (
            16 * TURNS,
            16 * TURNS,
        )
        assert (checkup.ok, checkup.cycles) == (True, 0)


def test_50_http_clients_share_one_server(tmp_path):
    def work(number):
        with connect(f"{url}mcp") as agent:
            for turn in range(TURNS // 5):
                agent.link(agent.store(f"{number} {turn}", "crowd"), "USED_IN", "m0")
                assert agent.data("search_memories", query="crowd", limit=1)["total_count"] > turn
            ends = {"from_memory_id": f"m{number}", "to_memory_id": f"m{(number + 1) % 50}"}
            return (
                agent.start("create_relationship", **ends, relationship_type="BLOCKS")
                .result()
                .is_error
            )

    with lorepath.open(tmp_path / "store.db") as graph:
        load(graph, [f"m{n}" for n in range(50)])
        with (
            serving("serve", "--http", "--no-token", "--db", tmp_path / "store.db") as url,
            ThreadPoolExecutor(50) as pool,
        ):
            assert sum(pool.map(work, range(50))) == 1
        assert graph.statistics().relationships_by_type == {
            "BLOCKS": 49,
            "USED_IN": 50 * (TURNS // 5),
        }


def test_reads_go_on_during_an_import_and_a_write_waits_or_is_told_to_retry(tmp_path, monkeypatch):
    path, waiting = tmp_path / "store.db", []

    def meanwhile(stage, done, total):
        assert hasty.search().total_count == 1
        with pytest.raises(lorepath.BusyError, match="Retry"):
            note(hasty)
        waiting.append(pool.submit(note, patient))

    with (
        lorepath.open(path) as importer,
        lorepath.open(path) as patient,
        ThreadPoolExecutor() as pool,
    ):
        monkeypatch.setenv("LOREPATH_WRITE_TIMEOUT", "0.05")
        with lorepath.open(path) as hasty:
            note(hasty)
            load(importer, [f"m{n}" for n in range(3_000)], progress=meanwhile)
            assert (
                all(write.result().id for write in waiting) and hasty.search().total_count == 3_003
            )


def test_a_long_path_search_holds_up_no_other_call_and_stops_when_cancelled(tmp_path):
    class Held(threading.Event):
        """Keeps a search in the middle of its work until it is cancelled."""

        def is_set(self):
            searching.set()
            return self.wait()

    searching, cancel = threading.Event(), Held()
    with lorepath.open(tmp_path / "store.db") as graph, ThreadPoolExecutor() as pool:
        load(graph, [], [link(f"m{a}", "CAUSES", f"m{b}") for a, b in combinations(range(20), 2)])
        search = pool.submit(
            graph.path, "m0", "m1", all_paths=True, limit=1000, max_depth=10, cancel=cancel
        )
        searching.wait()
        try:
            assert graph.path(note(graph).id, "m1").reason == "disconnected"
        finally:
            cancel.set()
        assert search.result().search_stats.truncated
