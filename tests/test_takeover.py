"""Where the data is, and taking over MemoryGraph's file."""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

import lorepath
from lorepath.stores import target as targets
from tests.conftest import shared
from tests.contract.building import counts, note
from tests.running import run, run_json


@pytest.fixture
def theirs(tmp_path):
    return Path(shutil.copyfile(shared("memorygraph/memory.db"), tmp_path / "memory.db"))


def test_its_file_is_imported_once_beside_itself_and_never_written_to(theirs):
    before = theirs.read_bytes()
    first = run("detect-cycles", MEMORY_SQLITE_PATH=str(theirs))
    assert (
        "Imported 60 memories and 90 relationships" in first.stderr
        and "Found 2 cycles" in first.stdout
    )
    with lorepath.open(theirs) as graph:
        assert (counts(graph), graph.status().target) == (
            (60, 88, 2),
            str(theirs.with_name("memory.lorepath.db")),
        )
        note(graph)
    assert (run("status", "--db", theirs).stderr, theirs.read_bytes()) == ("", before)


def test_every_id_time_and_ended_relationship_is_kept(theirs):
    with closing(sqlite3.connect(theirs)) as database, lorepath.open(theirs) as graph:
        for id, source, start, end in database.execute(
            "SELECT id, from_id, valid_from, valid_until FROM relationships"
        ):
            (ours,) = [link for link in graph.history(source, limit=1000) if link.id == id]
            assert ours.valid_from.isoformat() == start and (
                not end or ours.valid_until.isoformat() == end
            )
        branches = """SELECT id, json_extract(properties, '$.context_git_branch') AS branch
            FROM nodes WHERE branch > ''"""
        assert {
            graph.get(id).context["git_branch"] == branch
            for id, branch in database.execute(branches)
        } == {True}


def test_with_nothing_configured_its_usual_file_goes_into_the_default_store(theirs):
    (Path.home() / ".memorygraph").mkdir()
    shutil.move(theirs, Path.home() / ".memorygraph")
    status = run_json("status")
    assert (status["memories"], Path(status["target"]).name) == (60, "lorepath.db")


def test_a_later_change_to_the_original_is_reported_until_it_is_imported(theirs):
    lorepath.open(theirs).close()
    with closing(sqlite3.connect(theirs)) as database, database:
        database.execute(
            "INSERT INTO nodes (id, label, properties) VALUES ('new', 'Memory', ?)",
            ['{"title": "New"}'],
        )
    assert "lorepath import" in run("search", "--db", theirs).stderr
    run("import", theirs, "--db", theirs)
    status = run_json("status", "--db", theirs)
    assert (status["memories"], status["notes"]) == (61, [])


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"MEMORY_BACKEND": "Neo4j", "NEO4J_PASSWORD": "p"}, "bolt://neo4j@localhost:7687"),
        ({"MEMORY_BACKEND": "auto", "MEMORY_MEMGRAPH_URI": "bolt://db:1"}, "memgraph://db:1"),
        (
            {"MEMORY_BACKEND": "falkordb", "FALKORDB_PORT": "7000"},
            "falkordb://localhost:7000/memorygraph",
        ),
        (
            {"MEMORY_BACKEND": "neo4j", "LOREPATH_DB": "falkordb://:p@/a#ss@db/team"},
            "falkordb://db:6379/team",
        ),
        ({"LOREPATH_DB": "NEO4J+S://me:p@db/other"}, "neo4j+s://me@db:7687/other"),
        ({"LOREPATH_DB": "falkors://me:p@db:1"}, "falkordb+s://me@db:1/memorygraph"),
        ({"LOREPATH_DB": "redis://db/0"}, "falkordb://db:6379/memorygraph"),
        ({"LOREPATH_DB": "REDISS://db/team"}, "falkordb+s://db:6379/team"),
        (
            {
                "MEMORY_BACKEND": "neo4j",
                "NEO4J_URI": "neo4j+s://db",
                "NEO4J_USERNAME": "a1",
                "NEO4J_DATABASE": "a1",
            },
            "neo4j+s://a1@db:7687/a1",
        ),
        ({"LOREPATH_DB": "neo4j"}, "bolt://neo4j@localhost:7687"),
        (
            {"LOREPATH_DB": "redis://:p?a@db/0?durable=false"},
            "falkordb://db:6379/memorygraph?durable=false",
        ),
        ({"LOREPATH_DB": "falkordb+s://db/team/?Durable=True"}, "falkordb+s://db:6379/team"),
        (
            {"LOREPATH_DB": "falkordb?durable=false", "FALKORDB_HOST": "db"},
            "falkordb://db:6379/memorygraph?durable=false",
        ),
        (
            {"MEMORY_BACKEND": "memgraph", "MEMORY_MEMGRAPH_URI": "bolt://db?durable=false"},
            "memgraph://db:7687?durable=false",
        ),
    ],
)
def test_the_environment_names_the_target_and_no_password_shows(monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert str(targets.choose()) == expected


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("falkordb://db?durable=flase", "only parameter"),
        ("falkordb://db/team?durabel=false", "only parameter"),
        ("memgraph?durable", "only parameter"),
        ("falkordblite:///store.db?durable=false", "always durable"),
        ("store.db?durable=false", "always durable"),
        ("sqlite?durable=false", "always durable"),
    ],
)
def test_a_misspelled_or_misplaced_parameter_is_refused(text, complaint):
    with pytest.raises(lorepath.ValidationError, match=complaint):
        targets.parse(text)


def test_a_back_end_without_its_extra_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "lorepath.stores.cypher.falkordblite", None)
    with pytest.raises(lorepath.StoreError, match=r'pip install "\.\[falkordblite\]"'):
        lorepath.open(f"falkordblite://{tmp_path / 'store.db'}")
