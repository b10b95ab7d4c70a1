"""Files of each format open whole, and an upgrade of a file is safe.

`python -m tests.test_stored_formats` writes the fixtures of today's format.
"""

import gzip
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import lorepath
from lorepath.cli import demo
from lorepath.stores.sqlite import schema
from lorepath.version import FORMAT
from tests.contract.building import awkward_store, dump, import_data, note, rows_of
from tests.running import run, run_json, stdio

DATA = Path(__file__).parent / "data"


def stored(format, folder):
    path = folder / "store.db"
    path.write_bytes(gzip.decompress((DATA / f"format-{format}.db.gz").read_bytes()))
    return path


def exported(format):
    return gzip.decompress((DATA / f"format-{format}.jsonl.gz").read_bytes()).decode()


def format_of(path):
    with closing(sqlite3.connect(path)) as database:
        (format,) = database.execute("PRAGMA user_version").fetchone()
    return format


def backups_beside(path):
    return sorted(file.name for file in path.parent.glob("*.backup*"))


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_a_store_and_an_export_of_each_format_open_whole(tmp_path, format):
    with (
        lorepath.open(stored(format, tmp_path)) as graph,
        lorepath.open(tmp_path / "new.db") as imported,
    ):
        import_data(imported, exported(format))
        assert dump(graph) == dump(imported)
        assert rows_of(dump(graph), format) == rows_of(exported(format), format)
        assert graph.doctor().ok  # Its index is what today's analyzer would write.
        assert graph.search("timeout").total_count == 4
        assert graph.path("Raise the pool size", "Budget", max_depth=10).shortest_distance == 5
        note = graph.store(type="general", title="Plan", content="First raise the pool size.")
        assert [hop.node.name for hop in graph.get(note.id).implied_links] == [
            "Raise the pool size"
        ]


def tables_of(path):
    """The definition of each table and index, less its white space."""
    with closing(sqlite3.connect(path)) as database:
        definitions = database.execute("SELECT name, sql FROM sqlite_master WHERE sql NOTNULL")
        return {name: "".join(sql.split()) for name, sql in definitions}


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_a_store_of_each_format_ends_with_the_tables_of_a_new_one(tmp_path, format):
    """So the tables can't change without a new format."""
    old, new = stored(format, tmp_path), tmp_path / "new.db"
    for path in (old, new):
        with lorepath.open(path) as graph:
            note(graph)
    assert tables_of(old) == tables_of(new)


def test_an_upgrade_that_fails_leaves_the_store_as_it_was_and_one_backup(tmp_path, monkeypatch):
    path = stored(1, tmp_path)
    with monkeypatch.context() as patch:
        patch.setitem(schema.CHANGES, FORMAT, ("DELETE FROM link", "NOT SQL"))
        with pytest.raises(lorepath.StoreError):
            lorepath.open(path)
    assert format_of(path) == 1
    (tmp_path / "store.db.format-1.backup.123.partial").write_text("from a process that was killed")
    with lorepath.open(path) as graph:
        assert rows_of(dump(graph)) == rows_of(exported(1))
    assert backups_beside(path) == ["store.db.format-1.backup"]


def test_an_earlier_backup_is_never_overwritten(tmp_path):
    (earlier := tmp_path / "store.db.format-1.backup").write_text("precious")
    said = run("status", "--db", path := stored(1, tmp_path)).stderr
    assert earlier.read_text() == "precious"
    assert "Upgrading" in said and "store.db.format-1.2.backup" in said
    assert (format_of(path), format_of(f"{path}.format-1.2.backup")) == (FORMAT, 1)


def test_read_only_commands_leave_an_old_file_and_the_temporary_folder_as_they_were(tmp_path):
    path = stored(1, tmp_path)
    before = path.read_bytes()
    (temporary := tmp_path / "temporary").mkdir()
    variables = {"LOREPATH_DB": str(path), "TMPDIR": str(temporary)}
    assert run_json("--read-only", "search", "timeout", **variables)["total_count"] == 4
    assert run_json("--read-only", "status", **variables)["target"] == str(path)
    assert (
        "store itself"
        in run("--read-only", "export", "--output", path, status=1, **variables).stderr
    )
    assert (path.read_bytes(), backups_beside(path), os.listdir(temporary)) == (before, [], [])


def test_an_old_file_that_may_not_be_written_to_is_read_all_the_same(tmp_path, monkeypatch):
    path = stored(1, tmp_path)
    # The suite may run as root, whom no permission stops.
    monkeypatch.setattr("lorepath.stores.sqlite.probing.is_writable", lambda file: file != path)
    with lorepath.open(path) as graph:
        assert graph.search("timeout").total_count == 4
        with pytest.raises(lorepath.StoreError, match="Check the permissions"):
            note(graph)
    assert format_of(path) == 1


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM to handle")
def test_a_server_that_is_stopped_while_it_copies_an_old_file_leaves_no_copy(tmp_path):
    program = (
        "import os, threading; from lorepath import __main__; from lorepath.upgrade import step\n"
        "step.convert = lambda *_: (os.write(2, b'copied\\n'), threading.Event().wait())\n"
        "__main__.main()"
    )
    (temporary := tmp_path / "temporary").mkdir()
    command = [sys.executable, "-c", program, "serve", "--read-only", "--db", stored(2, tmp_path)]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}, **pipes) as server:
        assert "copied\n" in server.stderr and os.listdir(temporary)
        server.terminate()
        server.wait()
    assert os.listdir(temporary) == []


def test_an_upgrade_does_not_hold_up_the_handshake(tmp_path):
    path = stored(1, tmp_path)
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        with stdio("serve", "--db", path, LOREPATH_WRITE_TIMEOUT="600") as session:
            assert "search_memories" in session.tools and format_of(path) == 1
            writer.execute("ROLLBACK")
            assert session.data("search_memories", query="timeout")["total_count"] == 4
    assert format_of(path) == FORMAT


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with lorepath.open(Path(folder, "store.db")) as graph:
            import_data(graph, demo.tana_export())
            demo.remember(graph)
            awkward_store(graph)
            files = {"jsonl": dump(graph).encode()}
        files["db"] = Path(folder, "store.db").read_bytes()
    for suffix, data in files.items():
        # Never over a fixture that is there: it may be that of a release.
        with open(DATA / f"format-{FORMAT}.{suffix}.gz", "xb") as fixture:
            fixture.write(gzip.compress(data, mtime=0))
