"""`store(id=...)` creates a memory or revises it, and never touches another."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from lorepath import CycleError, NotFoundError, ValidationError
from lorepath.graph.internal import for_client
from tests.contract.building import dump, ids, note
from tests.running import run_json


def test_a_repeat_changes_nothing_and_a_change_replaces_every_field(graph):
    bug = note(graph, "Bug")
    given = {"id": "k", "tags": ["a"], "files": ["a.py"], "links": [("SOLVES", bug)]}
    first = note(graph, "Fix", **given)
    before = dump(graph), graph.changes().total_count
    again = note(graph, "Fix", **given)
    assert (dump(graph), graph.changes().total_count) == before
    assert "Nothing was changed" in again.note and not again.duplicates and not again.similar
    assert again.relationships == first.relationships

    second = note(graph, "Mend", id=first, links=[("ADDRESSES", bug)])
    assert (second.id, second.revision, second.tags, second.context) == ("k", 2, [], {})
    assert second.created_at == first.created_at
    assert [one.type for one in graph.relationships()] == ["SOLVES", "ADDRESSES"]
    assert ids(graph.search("mend")) == ["k"] and graph.doctor().ok


def test_a_link_that_would_close_a_cycle_refuses_the_whole_revision(graph):
    note(graph, "A", id="a")
    note(graph, "B", id="b", links=[("DEPENDS_ON", "a")])
    with pytest.raises(CycleError):
        note(graph, "Changed", id="a", links=[("DEPENDS_ON", "b")])
    assert graph.get("a").title == "A"


def test_an_id_is_never_taken_for_a_title_or_a_prefix(graph):
    other = note(graph, "Other")
    for id in ("Other", other.id[:8]):
        assert note(graph, "New", id=id).id == id
    assert graph.get(other).revision == 1


@pytest.mark.parametrize("project", ["bo", "global", None])
def test_the_refusal_of_another_projects_id_tells_nothing_of_its_memory(graph, project):
    note(graph, "Secret plan", id="k", project_path="ada")
    for _ in ("live", "deleted"):
        with pytest.raises(ValidationError) as refused:
            note(graph, id="k", project_path=project)
        assert str(refused.value) == (
            "The id 'k' is not available in this project. Choose another id."
        )
        graph.delete_many(project_path="ada")


def test_deleted_merged_and_mirrored_memories_are_not_replaced(graph, tmp_path):
    graph.delete(note(graph, id="deleted"))
    graph.merge(note(graph, "Survivor"), note(graph, id="merged"))
    (tmp_path / "Page.md").write_text("Text")
    graph.import_file(tmp_path)
    before = dump(graph)
    for id, why in [("deleted",) * 2, ("merged",) * 2, (graph.get("Page"), "from a folder")]:
        with pytest.raises(ValidationError, match=f"(was|note) {why}"):
            note(graph, id=id)
    assert dump(graph) == before
    graph.purge("deleted")
    assert note(graph, id="deleted").revision == 1


def test_an_undo_of_a_purged_memory_leaves_the_next_one_with_its_id(graph):
    ada, bo = (for_client(graph, name, name) for name in ("ada", "bo"))
    note(ada, id="k")
    ada.update("k", append="more")
    ada.purge("k")
    stored = note(bo, "Bo's", id="k")
    graph.undo(author="ada", since="1h")
    assert graph.get("k").updated_at == stored.updated_at


def test_the_feed_of_a_purged_memory_does_not_show_the_next_one_with_its_id(graph):
    graph.purge(note(graph, id="k", project_path="ada"))
    note(graph, "Bo's plan", id="k", project_path="bo")
    assert {row.title for row in graph.changes(project_path="ada")} == {None}
    assert [row.title for row in graph.changes(project_path="bo")] == ["Bo's plan"]


@pytest.mark.parametrize("id", ["survivor", "merged"])
def test_an_id_that_a_merge_still_names_is_not_reused(graph, id):
    graph.merge(note(graph, id="survivor"), note(graph, id="merged"))
    graph.purge(id)
    with pytest.raises(ValidationError, match="not available"):
        note(graph, id=id, project_path="bo")


def test_a_repeat_does_not_bring_back_redacted_text(graph):
    note(graph, id="k", content="Lives at 12 Elm Street.")
    graph.redact("k", "12 Elm Street")
    with pytest.raises(ValidationError, match="was redacted"):
        note(graph, id="k", content="Lives at 12 Elm Street.")
    assert "Elm" not in dump(graph)
    assert note(graph, id="k", content="Lives in Oslo.").content == "Lives in Oslo."


def test_a_write_says_when_it_replaces_merged_text(graph):
    graph.merge(note(graph, id="k"), note(graph, content="More."))
    assert "merged text, which revision 2 still has" in note(graph, id="k").note


def test_a_result_never_names_the_memory_whose_title_is_its_id(graph):
    old, other = note(graph, id="drink"), note(graph)
    graph.purge(old)
    note(graph, "drink")
    for call in (
        lambda: graph.get(old),
        lambda: graph.link(old, "SOLVES", other),
        lambda: graph.path(old, other),
        lambda: graph.related(old),
        lambda: graph.merge(other, [old]),
        lambda: note(graph, links=[("SOLVES", old)]),
    ):
        with pytest.raises(NotFoundError):
            call()


def test_a_private_memory_stays_withheld(graph):
    note(graph, id="k", tags=["private"])
    assert note(graph, id="k").withheld == "private"
    assert note(graph, id="k").revision == 2
    graph.purge("k")
    assert note(graph, id="k").withheld == "held back"
    assert note(graph, id="k").revision == 1


@pytest.mark.parametrize("id", ["", " ", "a\nb", "a\0", "x" * 201, 7])
def test_a_bad_id_is_refused(graph, id):
    with pytest.raises(ValidationError, match="id "):
        note(graph, id=id)


def test_the_command_takes_an_id():
    for content in ("One", "Two"):
        assert run_json("add", "Title", content, "--id", "k")["id"] == "k"
    assert run_json("show", "k")["revision"] == 2


def test_of_concurrent_writers_one_project_gets_the_id(graph):
    def write(project):
        try:
            return note(graph, id="k", project_path=project).project
        except ValidationError:
            return None

    with ThreadPoolExecutor(6) as pool:
        winners = list(filter(None, pool.map(write, ["ada", "bo"] * 3)))
    assert winners == [graph.get("k").project] * 3
    assert graph.changes().total_count == graph.get("k").revision == 1
