"""A store of each released format opens whole. `python -m tests.test_stored_formats` adds this format's fixture."""

import gzip
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import lorepath
from lorepath.cli import sample
from lorepath.stores.sqlite import schema
from tests.contract.building import dump, import_data, note
from tests.contract.test_formats import awkward_store

DATA = Path(__file__).parent / "data"
FORMAT = len(schema.MIGRATIONS)


def stored(format, folder):
    (path := folder / "store.db").write_bytes(gzip.decompress((DATA / f"format-{format}.db.gz").read_bytes()))
    return path


def exported(format):
    return gzip.decompress((DATA / f"format-{format}.jsonl.gz").read_bytes()).decode()


def ask(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_a_released_store_and_its_export_open_whole(tmp_path, format):
    with lorepath.open(stored(format, tmp_path)) as graph, lorepath.open(tmp_path / "new.db") as imported:
        import_data(imported, exported(format))
        assert dump(graph) == dump(imported)
        assert graph.doctor().ok  # Its index is what today's analyzer would write.
        assert graph.search("timeout").total_count == 4
        assert graph.path("Raise the pool size", "Budget", max_depth=10).shortest_distance == 5


def test_migrations_run_in_order_after_a_backup(tmp_path, monkeypatch):
    later = [("CREATE TABLE later (a)",), ("INSERT INTO later VALUES (1)",)]
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, *later])
    with lorepath.open(path := stored(FORMAT, tmp_path)) as graph:
        note(graph)
    assert (ask(path, "SELECT * FROM later"), ask(path, "PRAGMA user_version")) == ([(1,)], [(FORMAT + 2,)])
    monkeypatch.undo()
    with lorepath.open(tmp_path / f"store.db.format-{FORMAT}.backup") as backup:
        assert dump(backup) == exported(FORMAT)


def test_a_migration_that_fails_leaves_the_store_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, ("DELETE FROM link",), ("NOT SQL",)])
    with pytest.raises(lorepath.StoreError):
        lorepath.open(path := stored(FORMAT, tmp_path))
    monkeypatch.undo()
    with lorepath.open(path) as graph:
        assert dump(graph) == exported(FORMAT)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with lorepath.open(Path(folder, "store.db")) as graph:
            import_data(graph, sample.tana_export())
            sample.remember(graph)
            awkward_store(graph)
            files = {"jsonl": dump(graph).encode()}
        for suffix, data in {**files, "db": Path(folder, "store.db").read_bytes()}.items():
            with open(DATA / f"format-{FORMAT}.{suffix}.gz", "xb") as fixture:
                fixture.write(gzip.compress(data, mtime=0))
