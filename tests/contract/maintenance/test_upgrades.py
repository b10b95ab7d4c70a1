"""What an earlier release wrote opens whole, whoever else has it open and whatever goes wrong."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import lorepath
from lorepath.cli import demo
from lorepath.version import FORMAT
from tests import backends
from tests.contract.building import (
    TanaExport,
    dump,
    ids,
    import_data,
    note,
    python,
    routes,
    rows_of,
    walk,
)
from tests.releases import COMMITS, Release
from tests.repositories import git, repository

# The analyzer is swapped for another, so no word is found unless the upgrade indexes anew.
FILL = """
import lorepath, sys
from lorepath.cli import sample
try:
    from lorepath.search.indexing import analyzer
except ImportError:
    from lorepath.search import analyzer
from tests.contract.building import awkward_store, dump, import_data, load, memory

analyzer.terms = lambda text: ["another", "analyzer"]
with lorepath.open(sys.argv[1]) as graph:
    import_data(graph, sample.tana_export())
    sample.remember(graph)
    awkward_store(graph)
    load(graph, [memory(f"m{n}", content="filler") for n in range(500)])
    print(dump(graph), end="")
"""
# What format 2 added: projects, statuses, revisions, merges, notes and the feed.
WORK_ON = """
import json, lorepath, sys
from tests.contract.building import TanaExport, dump, note, walk

with lorepath.open(sys.argv[1], project="shop") as graph:
    graph.import_file(sys.argv[2])
    for root in ("home", "office"):
        workspace = TanaExport(root)
        workspace.add("Shared", workspace.library)
        workspace.add(f"Only at {root}", "Shared")
        workspace.into(graph)
    task = note(graph, "Ship", "First draft", type="task", files=["src/ship.py"])
    graph.update(task.id, content="Second draft", status="done")
    kept, copy = note(graph, "Cache", "For a day"), note(graph, "Caching", "For a week", tags=["x"])
    graph.link(copy.id, "DEPENDS_ON", task.id)
    graph.link(task.id, "RELATED_TO", "Plan")
    graph.merge(kept.id, [copy.id])
    note(graph, "Everywhere", project_path="global")
    feed = [row.to_dict() for row in walk(graph.changes)]
    print(json.dumps({"export": dump(graph), "feed": feed, "copy": copy.id}))
"""
STORE_EACH_LINE = """
import lorepath, sys
with lorepath.open(sys.argv[1]) as graph:
    print(flush=True)
    for title in sys.stdin:
        try:
            print(graph.store(type="task", title=title, content="latecomer").id, flush=True)
        except lorepath.StoreError as error:
            print(error, flush=True)
"""
DIE_UPGRADING = """
import lorepath, os, sys
def die_midway(stage, done, total):
    if done:
        os._exit(9)
lorepath.open(sys.argv[1], progress=die_midway)
"""


@pytest.fixture(scope="session", params=COMMITS, ids="format {}".format)
def release(request, tmp_path_factory):
    return Release(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture
def blank_target(backend, target):
    """A store that no release has set up yet."""
    if backend == "falkordblite":
        # The fixture that keeps its server running has set it up in today's format.
        backends.cypher(target, "MATCH (s:Lorepath) DELETE s")
    return target


@pytest.fixture
def old_export(release, blank_target):
    """`target` is filled by the release, and this is that release's export of it."""
    return release.run(FILL, blank_target)


def assert_same_rows(graph, old_export):
    format = json.loads(old_export.partition("\n")[0])["format"]
    assert rows_of(dump(graph), format) == rows_of(old_export, format)


def assert_whole(graph, old_export):
    assert_same_rows(graph, old_export)
    assert graph.search("timeout").total_count == 4
    assert graph.search("filler").total_count == 500
    assert graph.search("analyzer").total_count == 0
    assert len(routes(graph.path("Raise the pool size", "Budget"))[0]) == 6
    assert "CO_OWNS" in graph.imported_types()
    assert graph.doctor().ok


def say(process, line):
    print(line, file=process.stdin, flush=True)
    return process.stdout.readline().strip()


def test_a_store_is_upgraded_once_with_progress(target, old_export):
    reports = []
    with lorepath.open(target, progress=lambda *report: reports.append(report)) as graph:
        assert_whole(graph, old_export)
        stage, done, total = reports[-1]
        assert (stage, done) == ("Upgrading", total) and total > 500
        edited = graph.link("Raise the pool size", "SOLVES", "Checkout times out", strength=1)
        lines = list(map(json.loads, dump(graph).splitlines()))
    assert lines[0]["format"] == FORMAT
    assert next(line for line in lines if line.get("id") == edited.id)["updated_at"]

    reports.clear()
    lorepath.open(target, progress=lambda *report: reports.append(report)).close()
    assert reports == []


@pytest.mark.parametrize("read_only", [False, True], ids=["upgraded", "read-only"])
def test_revisions_merges_notes_projects_and_the_feed_go_on_working(
    release, blank_target, tmp_path, read_only
):
    if release.format == 1:
        pytest.skip("format 1 had none of these")
    (notes := tmp_path / "notes").mkdir()
    (notes / "Plan.md").write_text("---\naliases: [Roadmap]\nowner: Ada\n---\nSee [[Risks]]. #a/b")
    old = json.loads(release.run(WORK_ON, blank_target, notes))

    with lorepath.open(blank_target, project="shop", read_only=read_only) as graph:
        assert_same_rows(graph, old["export"])
        assert [row.to_dict() for row in walk(graph.changes)] == old["feed"]
        assert graph.get("Ship", revision=1).content == "First draft"
        assert [hit.title for hit in graph.search(status="done", files=["ship.py"])] == ["Ship"]
        assert [(one.name, one.memories) for one in graph.projects().projects] == [("shop", 2)]
        assert graph.get(old["copy"]).title == "Cache"
        assert graph.get("Roadmap").title == "Plan"
        assert graph.search(fields={"owner": "ada"}, tags=["a"]).total_count == 1
        assert graph.path("Plan", "Risks").paths[0].hops[1].relation.evidence == "See Risks."
        if read_only:
            return

        again = graph.import_file(notes)
        assert (again.memories_added, again.memories_updated, again.relationships_added) == (0,) * 3
        graph.restore(old["copy"])
        assert (graph.get("Cache").content, graph.get("Cache").tags) == ("For a day", [])
        assert {hit.title for hit in graph.related("Ship", max_depth=1)} == {"Caching", "Plan"}
        TanaExport("home").into(graph)
        assert [hit.title for hit in graph.related("Shared")] == ["Only at office"]
        assert graph.doctor().ok


KEEP_BOOKS = """
import lorepath, sys
from lorepath.graph import for_client
from tests.contract.building import TanaExport, import_data, note

with lorepath.open(sys.argv[1], project=sys.argv[2]) as graph:
    first, second = note(graph, "First", type="task"), note(graph, "Second", type="task")
    graph.link(first.id, "OWNS", second.id, new_type=True)
    for_client(graph, None, "ada").claim(first.id)
    import_data(graph, TanaExport().value() | {"lastTxid": 7})
"""


@pytest.mark.parametrize("read_only", [False, True], ids=["upgraded", "read-only"])
def test_claims_types_checkouts_and_the_age_of_a_workspace_are_kept(
    release, blank_target, tmp_path, read_only
):
    if release.format < 3:
        pytest.skip("claims came with format 3")
    folder = repository(tmp_path / "shop", "https://example.org/acme/shop")
    release.run(KEEP_BOOKS, blank_target, folder)
    git(folder, "remote", "set-url", "origin", "https://example.org/acme/renamed")

    with lorepath.open(blank_target, project=folder, read_only=read_only) as graph:
        claimed = {hit.title: hit.claimed_by for hit in graph.search(memory_types=["task"])}
        assert claimed == {"First": "ada", "Second": None}
        assert graph.imported_types() == ["OWNS"]
        assert "had this folder" in str(graph.brief().to_dict())
        if not read_only:
            with pytest.raises(lorepath.ValidationError, match="older"):
                import_data(graph, TanaExport().value() | {"lastTxid": 6})


STORE_IN_FOLDER = """
import lorepath, sys
with lorepath.open(sys.argv[1], project=sys.argv[2]) as graph:
    for project in (None, "another"):
        id = graph.store(type="decision", title="t", content="c").id
        graph.update(id, append="more", project_path=project)
"""


@pytest.mark.parametrize("remote", ["hg::https://bob:s3cret@host/shop", "https://bob:s3cret@host"])
def test_a_password_in_a_projects_name_is_taken_out(
    release, backend, blank_target, tmp_path, remote
):
    if release.format != 2:
        pytest.skip("only format 2 had such names")
    folder = repository(tmp_path / "shop", remote)
    release.run(STORE_IN_FOLDER, blank_target, folder)
    for read_only in (True, False):
        with lorepath.open(blank_target, project=folder, read_only=read_only) as graph:
            assert len(graph.brief().key_memories) == 1 and "s3cret" not in dump(graph)
            assert graph.changes(project_path=".").total_count == 3
    if backend == "sqlite":
        assert b"s3cret" not in Path(blank_target).read_bytes()


def test_its_export_takes_nothing_from_the_same_tana_nodes(release, graph, tmp_path):
    old_export = release.run(FILL, tmp_path / "old.db")
    import_data(graph, demo.tana_export())
    nodes = rows_of(dump(graph), FORMAT)
    import_data(graph, old_export)
    after = rows_of(dump(graph), FORMAT)
    assert [row for row in nodes if row["kind"] == "memory" and row not in after] == []


def test_its_backup_and_its_export_import_and_are_left_as_they_were(release, target, tmp_path):
    old_export = release.run(FILL, tmp_path / "old.db")
    backup = tmp_path / "backup.db"
    program = "import lorepath, sys; lorepath.open(sys.argv[1]).backup(sys.argv[2])"
    release.run(program, tmp_path / "old.db", backup)
    export = tmp_path / "export.jsonl"
    export.write_text(old_export, encoding="utf-8")
    before = backup.read_bytes()
    with lorepath.open(target) as graph:
        graph.import_file(backup)
        assert_whole(graph, old_export)
        graph.import_file(export)
        assert_whole(graph, old_export)
    assert backup.read_bytes() == before
    assert not list(tmp_path.glob("*.backup"))


def test_read_only_it_is_not_upgraded_and_follows_writes_once_it_is(backend, target, old_export):
    with lorepath.open(target, read_only=True) as reader:
        assert_whole(reader, old_export)
        assert reader.status().backend == backend
        with pytest.raises(lorepath.StoreError, match="read-only"):
            note(reader)
        with lorepath.open(target) as writer:
            added = note(writer, content="latecomer").id
        assert ids(reader.search("latecomer")) == [added]


def test_what_the_old_release_still_writes_is_found_or_refused(release, target, old_export):
    with release.start(STORE_EACH_LINE, target) as old, ThreadPoolExecutor() as threads:
        old.stdout.readline()
        answers = [say(old, "before")]
        opening = threads.submit(lorepath.open, target)
        while not opening.done():
            answers.append(say(old, "meanwhile"))
        assert "newer Lorepath" in say(old, "afterwards")
        old.stdin.close()
    stored = {answer for answer in answers if "newer Lorepath" not in answer}
    with opening.result() as graph:
        assert set(ids(graph.search("latecomer", limit=1000))) == stored != set()
        assert graph.doctor().ok


def test_an_upgrade_that_is_killed_is_completed_by_the_next(target, old_export):
    with python(DIE_UPGRADING, target) as upgrader:
        assert upgrader.wait() == 9
    with lorepath.open(target, read_only=True) as reader:
        assert_whole(reader, old_export)
    with lorepath.open(target) as graph:
        assert_whole(graph, old_export)
        assert graph.status().unfinished == []


def test_several_processes_can_upgrade_at_once(target, old_export):
    program = "import lorepath, sys; print(lorepath.open(sys.argv[1]).search('filler').total_count)"
    processes = [python(program, target) for _ in range(3)]
    assert [process.communicate()[0] for process in processes] == ["500\n"] * 3
    with lorepath.open(target) as graph:
        assert_whole(graph, old_export)


def test_an_embedded_store_is_backed_up_first_for_the_old_release(
    release, backend, target, old_export
):
    if backend not in ("sqlite", "falkordblite"):
        pytest.skip("a server's backup is tested next")
    lorepath.open(target).close()
    program = (
        "import lorepath, sys; from tests.contract.building import dump\n"
        "with lorepath.open(sys.argv[1]) as graph: print(dump(graph), end='')"
    )
    assert release.run(program, f"{target}.format-{release.format}.backup") == old_export


def test_a_server_is_backed_up_first_into_a_file_of_format_3(
    release, backend, target, tmp_path, request
):
    if backend in ("sqlite", "falkordblite"):
        pytest.skip("an embedded store's backup is tested above")
    old_export = request.getfixturevalue("old_export")
    with lorepath.open(target) as graph:
        (backup,) = graph.copies()
        program = (
            "import lorepath, sys; print(lorepath.open(sys.argv[1]).search('filler').total_count)"
        )
        assert Release(3, tmp_path / "third").run(program, backup) == "500\n"
        graph.delete("m1")
        graph.roll_back(backup)
        assert_whole(graph, old_export)


EDIT_AS_AN_AGENT = """
import lorepath, os, sys
from tests.contract.building import load

os.environ["LOREPATH_AUTHOR"] = "cursor"
with lorepath.open(sys.argv[1]) as graph:
    load(graph, ["a", "b"])
    graph.update("a", append="bad")
    graph.link("a", "CAUSES", "b")
"""


def test_what_was_done_before_an_upgrade_can_be_undone(release, blank_target):
    if release.format == 1:
        pytest.skip("format 1 had no feed")
    release.run(EDIT_AS_AN_AGENT, blank_target)
    with lorepath.open(blank_target) as graph:
        assert len(graph.undo(author="cursor", since="1h").changes) == 2
        assert (graph.get("a").content, graph.get("a").relationships) == ("text", [])
