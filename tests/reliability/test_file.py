"""The store's file while servers use it: signals, moves, backups, purges and cancelled writes."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import PureWindowsPath

import pytest

import lorepath
from lorepath.stores.sqlite import probing
from tests.contract.building import counts, ids, load, note, python
from tests.running import LOREPATH, connect, run, run_json, serving, spawn, stdio
from tests.test_stored_formats import stored

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals, or moves an open file")
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}


@pytest.fixture
def path(tmp_path):
    with lorepath.open(tmp_path / "store.db") as graph:
        load(graph, [f"m{n}" for n in range(300)])
    return tmp_path / "store.db"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def message(method, id=None, **params):
    return (
        json.dumps(
            {"jsonrpc": "2.0", "method": method, "params": params}
            | ({} if id is None else {"id": id})
        )
        + "\n"
    )


def greeting():
    return message("initialize", id="hello", **HELLO) + message("notifications/initialized")


def store_call(id):
    arguments = {"type": "task", "title": f"call {id}", "content": "piped"}
    return message("tools/call", id=id, name="store_memory", arguments=arguments)


@contextmanager
def write_lock(path):
    with closing(sqlite3.connect(path, isolation_level=None, timeout=60)) as importer:
        importer.execute("BEGIN IMMEDIATE")
        yield


@posix
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP", "SIGINT"])
@pytest.mark.parametrize("over_http", [False, True])
def test_a_signal_closes_the_store_and_leaves_no_log(path, ending, over_http):
    transport = ["--http", "--no-token", "--port", "0"] if over_http else []
    command = [*LOREPATH, "serve", "--db", path, *transport]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # If the tests run under `nohup`, the server would go on ignoring a hang-up.
    hear_hang_up = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen(command, text=True, preexec_fn=hear_hang_up, **pipes) as server:
        if over_http:
            address = server.stderr.readline().split()[3]
            with connect(address) as agent:
                agent.store("One more")
        else:
            print(greeting() + store_call(1), end="", file=server.stdin, flush=True)
            server.stdout.readline()
            assert "successfully" in server.stdout.readline()
        server.send_signal(number := getattr(signal, ending))
        assert server.wait() == (130 if ending == "SIGINT" else -number)
    assert os.listdir(path.parent) == ["store.db"]
    assert run_json("status", "--db", path)["memories"] == 301


def test_a_store_at_rest_is_one_whole_file(path):
    with lorepath.open(path) as graph:
        note(graph)
        eventually(lambda: os.listdir(path.parent) == ["store.db"])
        assert counts(graph)[0] == 301


def test_commits_reach_the_file_while_another_program_keeps_it_open(path):
    with closing(sqlite3.connect(path)) as other, lorepath.open(path) as graph:
        other.execute("SELECT count(*) FROM memory").fetchall()
        note(graph, content="zanzibar")
        look = "import pathlib, sys; print(b'zanzibar' in pathlib.Path(sys.argv[1]).read_bytes())"
        eventually(lambda: python(look, path).communicate()[0] == "True\n")


@posix
def test_a_moved_store_is_noticed_has_every_write_and_works_when_it_is_back(path):
    with lorepath.open(path) as graph:
        note(graph)
        moved = path.rename(path.with_name("moved.db"))
        for use in (lambda: note(graph), graph.search):
            with pytest.raises(lorepath.StoreError, match="moved, deleted or replaced"):
                use()
        assert not path.exists() and run_json("status", "--db", moved)["memories"] == 301
        moved.rename(path)
        note(graph)
        assert counts(graph)[0] == 302


@posix
def test_a_store_that_is_deleted_and_made_again_or_replaced_is_followed(path, tmp_path):
    with lorepath.open(path) as graph:
        backup = graph.backup(tmp_path / "backup.db")
        note(graph)
        path.unlink()
        run("add", "Fresh start", "--db", path)
        assert [hit.title for hit in graph.search()] == ["Fresh start"]
        note(graph)
        backup.replace(path)
        assert counts(graph)[0] == 300 and graph.doctor().ok
        (tmp_path / "old").mkdir()
        stored(1, tmp_path / "old").replace(path)
        with pytest.raises(lorepath.StoreError, match="replaced by an older store"):
            note(graph)


def test_rolling_back_under_a_busy_writer_loses_no_acknowledged_write(path, tmp_path):
    with lorepath.open(path) as graph, ThreadPoolExecutor() as threads:
        backup = graph.backup(tmp_path / "backup.db")
        graph.delete("m0")
        acknowledged = []
        done = threading.Event()

        def keep_storing():
            while not done.wait(0.01):
                acknowledged.append(note(graph, content="late").id)

        storing = threads.submit(keep_storing)
        kept = json.loads(spawn("rollback", backup, "--db", path, "--json").stdout)["kept"]
        done.set()
        storing.result()
        assert graph.get("m0") and graph.doctor().ok
        with lorepath.open(kept) as replaced:
            before = ids(replaced.search("late", limit=1000))
        assert before and sorted(before + ids(graph.search("late", limit=1000))) == sorted(
            acknowledged
        )


def test_a_damaged_store_can_be_rolled_back_to_a_backup_of_an_older_format(path, tmp_path):
    with path.open("r+b") as file:
        file.seek(3 * 4096)
        file.write(b"\xff" * 20 * 4096)
    (tmp_path / "old").mkdir()
    backup = stored(1, tmp_path / "old")
    with (
        lorepath.open(tmp_path / "other.db") as other,
        pytest.raises(lorepath.LorepathError, match="damaged"),
    ):
        other.roll_back(shutil.copy(path, tmp_path / "damaged.db"))
    run("rollback", backup, "--db", path)
    with lorepath.open(path) as graph:
        assert graph.doctor().ok and graph.search("timeout").total_count == 4


BUSY_AGENT = """
import lorepath, sys, time
with lorepath.open(sys.argv[1]) as graph:
    print(flush=True)
    while True:
        graph.store(type="task", title="t", content="busy")
        time.sleep(0.01)
"""
OPENERS = """
import pathlib, sys
print([file.name for file in pathlib.Path(sys.argv[1]).iterdir()
       if not file.name.endswith("-shm") and b"hunter2" in file.read_bytes()])
"""


def test_purge_waits_its_turn_and_erases_while_an_agent_stores(path):
    with lorepath.open(path) as graph, python(BUSY_AGENT, path) as agent:
        try:
            agent.stdout.readline()
            for _ in range(5):
                graph.purge(note(graph, content="hunter2 " * 20_000).id)
                assert python(OPENERS, path.parent).communicate()[0] == "[]\n"
            assert agent.poll() is None
        finally:
            agent.kill()


def test_purge_names_the_copies_that_were_made_unasked(tmp_path):
    path = stored(1, tmp_path)
    with lorepath.open(path) as graph:
        kept = graph.roll_back(graph.backup(tmp_path / "mine.db"))
    said = run("purge", "--db", path).stdout
    assert f"{path}.format-1.backup" in said and str(kept) in said and "mine.db" not in said


@pytest.mark.parametrize("transport", ["stdio", "http", "legacy http"])
def test_a_write_that_is_cancelled_while_it_waits_is_not_made(path, transport):
    @contextmanager
    def session():
        if transport == "stdio":
            with stdio("serve", "--db", path) as agent:
                yield agent
            return
        mode = "legacy" if transport == "legacy http" else "auto"
        with (
            serving("serve", "--http", "--no-token", "--db", path) as address,
            connect(f"{address}mcp", mode=mode) as agent,
        ):
            yield agent

    with session() as agent:
        agent.store("First")
        with write_lock(path):
            waiting = agent.start("store_memory", type="task", title="Cancelled", content="c")
            time.sleep(0.5)
            waiting.cancel()
            time.sleep(1)
        agent.store("Last")
        assert agent.data("search_memories", query="cancelled")["total_count"] == 0


def test_every_call_that_is_piped_in_is_finished_however_long_that_takes(path):
    calls = greeting() + "".join(map(store_call, range(400))) + "not JSON\n"
    cancelled = store_call(999) + message("notifications/cancelled", requestId=999)
    with ThreadPoolExecutor() as threads:
        with write_lock(path):
            serve = threads.submit(spawn, "serve", "--db", path, input=calls + cancelled)
            # Longer than the SDK, or a grace period, would wait once the input has ended.
            time.sleep(8)
        assert serve.result().stdout.count("successfully with ID") == 400
    assert run_json("search", "piped", "--db", path)["total_count"] == 400


def test_a_read_only_health_check_creates_nothing(tmp_path):
    said = spawn("--read-only", "--health", "--db", tmp_path / "typo.db", status=1).stdout
    assert "no store" in said and os.listdir(tmp_path) == []
    assert "Healthy" in spawn("--health", "--db", tmp_path / "new.db").stdout


def test_a_checkpoint_runs_only_while_the_write_lock_is_held(path, monkeypatch):
    """The two must be kept apart on the versions of SQLite that have the WAL-reset fault."""
    could_write = []
    connect_plainly = sqlite3.connect

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            with closing(connect_plainly(path, isolation_level=None, timeout=0)) as rival:
                try:
                    could_write.append(bool(rival.execute("BEGIN IMMEDIATE")))
                except sqlite3.OperationalError:
                    could_write.append(False)

    def connect_and_watch(*arguments, **options):
        connection = connect_plainly(*arguments, **options)
        connection.set_trace_callback(try_to_write)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_and_watch)
    with lorepath.open(path) as graph:
        with graph._handle.original.snapshot() as connection:
            assert connection.execute("PRAGMA wal_autocheckpoint").fetchall() == [(0,)]
        for _ in range(250):
            note(graph)
        assert os.path.getsize(f"{path}-wal") < 10_000_000
        graph.purge("m0")
    assert len(could_write) >= 3 and not any(could_write)


def test_a_unc_path_has_no_host_in_its_uri():
    unc = PureWindowsPath(r"\\server\share\my store.db")
    assert probing.uri(unc, "mode=rw") == "file:////server/share/my%20store.db?mode=rw"
    assert probing.uri(PureWindowsPath(r"C:\a.db"), "mode=ro") == "file:///C:/a.db?mode=ro"
