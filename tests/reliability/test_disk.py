"""A hostile disk: each fault is named, and does no further harm."""

import os
import random
import sqlite3
import stat
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

import lorepath
from tests.conftest import SOAK
from tests.contract.building import chain, dump, ids, load, memory, note, python

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX limits and permissions")


@pytest.fixture
def path(tmp_path):
    with lorepath.open(tmp_path / "store.db") as graph:
        load(
            graph,
            [memory(f"m{n}", content=f"needle {n} " * 20) for n in range(300)],
            chain(["m0", "m1", "m2"]),
        )
    return tmp_path / "store.db"


def sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


NO_ROOM = """
import lorepath, resource, sys
with lorepath.open(sys.argv[1]) as graph:
    resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, resource.RLIM_INFINITY))
    try:
        while True:
            print(graph.store(type="task", title="t", content="filler " * 5_000).id)
    except lorepath.StoreError as error:
        print(error)
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    print(graph.store(type="task", title="t", content="filler").id)
"""


@posix
def test_when_files_can_grow_no_more_a_write_says_so_and_later_ones_work(path):
    *stored, message, later = python(NO_ROOM, path).communicate()[0].splitlines()
    assert "full" in message
    with lorepath.open(path) as graph:
        assert (
            sorted(ids(graph.search("filler", limit=1000))) == sorted([*stored, later])
            and graph.doctor().ok
        )


def test_a_full_disk_is_named_and_the_write_leaves_no_trace(path):
    with lorepath.open(path) as graph:
        before = dump(graph)
        with graph._handle.original.snapshot() as connection:
            connection.execute(
                "PRAGMA max_page_count = 1"
            )  # SQLite then fails as it does on ENOSPC.
        with pytest.raises(lorepath.StoreError, match="The disk is full"):
            note(graph, content="filler " * 100_000)
        assert dump(graph) == before


READ_ONLY = """
# Another user may not be able to read this Python, so what is imported late is imported now.
import lorepath, os, sys, tempfile
with tempfile.TemporaryDirectory() as folder, lorepath.open(f"{folder}/first.db") as graph:
    graph.store(type="task", title="needle", content="c")
    graph.search("needle")
if os.getuid() == 0:
    os.setuid(65534)
for name in sys.argv[1:]:
    try:
        with lorepath.open(name) as graph:
            print(graph.search("needle").total_count)
            graph.store(type="task", title="t", content="c")
    except lorepath.StoreError as error:
        print(error)
"""


@posix
def test_a_read_only_file_or_folder_is_read_and_a_write_names_the_cause(path):
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "store.db")).write_bytes(path.read_bytes())
        copy.chmod(0o444)
        os.chmod(folder, 0o555)
        count, *refusals = (
            python(READ_ONLY, copy, Path(folder, "new.db")).communicate()[0].splitlines()
        )
        assert (count, ["read-only" in text for text in refusals]) == ("300", [True, True])
        assert (os.listdir(folder), copy.read_bytes()) == (["store.db"], path.read_bytes())


@pytest.mark.parametrize("content", [b"x", b"notes " * 1_000, None])
def test_a_file_that_is_not_ours_is_left_as_it_is(tmp_path, content):
    path = tmp_path / "theirs"
    path.write_bytes(content) if content else sql(path, "CREATE TABLE orders (id)")
    before = path.read_bytes()
    with pytest.raises(lorepath.StoreError, match="is not a Lorepath store"):
        lorepath.open(path)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (before, ["theirs"])
    with pytest.raises(lorepath.StoreError, match="is a folder"):
        lorepath.open(tmp_path)


def test_a_store_from_a_newer_lorepath_is_refused_even_by_one_that_has_it_open(path):
    with lorepath.open(path) as graph:
        sql(path, "PRAGMA user_version = 99")
        for use in (lambda: lorepath.open(path), lambda: note(graph)):
            with pytest.raises(lorepath.StoreError, match="newer Lorepath"):
                use()


def test_a_cut_file_is_called_damaged(path):
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(lorepath.StoreError, match="damaged"):
        lorepath.open(path)


def test_an_overwritten_page_is_found_by_the_doctor_and_raises_only_our_errors(path):
    whole = path.read_bytes()
    for page in range(1, len(whole) // 4096, 1 if SOAK else 5):
        path.write_bytes(
            whole[: page * 4096] + random.Random(page).randbytes(4096) + whole[(page + 1) * 4096 :]
        )
        with suppress(lorepath.StoreError), lorepath.open(path) as graph:
            for read in (
                lambda: graph.search("needle"),
                lambda: graph.path("m0", "m2"),
                lambda: dump(graph),
            ):
                with suppress(lorepath.StoreError):
                    read()
            assert not graph.doctor().ok, page


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM posting WHERE rowid < 40000",
        "DELETE FROM memory WHERE id = 'm2'",
        "UPDATE link SET state = 2",
        "UPDATE memory SET tags = '[\"unindexed\"]'",
    ],
)
def test_the_doctor_finds_and_repairs_what_is_derived(path, harm):
    sql(path, harm)
    with lorepath.open(path) as graph:
        assert not graph.doctor().ok
        checkup = graph.doctor(repair=True)
        assert checkup.ok and checkup.repaired
        assert graph.search("needle").total_count == graph.status().memories
        assert graph.path("m0", "m1").path_exists


@posix
def test_stores_backups_and_exports_are_private_to_their_user(tmp_path):
    with lorepath.open(tmp_path / "new" / "store.db") as graph:
        note(graph)
        graph.backup(tmp_path / "new" / "copy.db")
        graph.export(tmp_path / "new" / "out.jsonl")
        graph.export(tmp_path / "new" / "vault", format="markdown")
        assert {stat.S_IMODE(file.stat().st_mode) & 0o077 for file in tmp_path.rglob("*")} == {0}


def test_a_purged_secret_is_in_none_of_the_stores_files(path):
    with lorepath.open(path) as graph:
        secret = note(graph, "hunter2", "the key is hunter2 " * 500, tags=["hunter2"])
        graph.link(secret.id, "USED_IN", "m0", context="hunter2")
        graph.update(secret.id, content="now hunter2")
        graph.purge(secret.id)
        assert (
            b"hunter2"
            not in python(
                "import pathlib, sys\n"
                "print([f.read_bytes() for f in pathlib.Path(sys.argv[1]).iterdir()])",
                path.parent,
            )
            .communicate()[0]
            .encode()
        )
