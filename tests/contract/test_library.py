"""What a program builds on: pages, results as names, the list of links, and networkx."""

import inspect
import pickle
import re
from pathlib import Path

import pytest

import lorepath
from lorepath import limits
from tests.contract.building import ids, link, load, memory, note


@pytest.fixture
def tasks(graph):
    names = list("abcdefg")
    load(
        graph,
        [memory(id, type="task", tags=["t"]) for id in names],
        [link("a", "DEPENDS_ON", id, context="if needed") for id in names[1:]],
    )
    return graph


def test_a_page_is_a_sequence_of_its_own_rows_and_always_true(tasks):
    page = tasks.search(limit=3)
    assert (len(page), page[0], page[-2:]) == (3, page.results[0], page.results[1:])
    empty = tasks.search("absent")
    assert empty and len(empty) == 0 and list(empty.all()) == []


def test_all_yields_every_row_of_each_list(tasks, monkeypatch):
    for number in range(4):
        tasks.update("a", append=str(number))
        tasks.delete(note(tasks))
    lists = {
        "search": (),
        "recall": ("text",),
        "recent": (),
        "related": ("a",),
        "search_near": ("a", "text"),
        "order": (),
        "history": ("a",),
        "relationships": (),
        "search_relationships": (),
        "revisions": ("a",),
        "changes": (),
        "deleted": (),
    }
    for name, arguments in lists.items():
        options = {"days": 36_500} if name == "recent" else {}
        whole = getattr(tasks, name)(*arguments, **options).results
        page = getattr(tasks, name)(*arguments, limit=1, offset=1, **options)
        with monkeypatch.context() as patched:
            patched.setattr(limits, "PAGE", 2)
            assert len(whole) > 3 and list(page.all()) == list(page.all()) == whole[1:], name


def test_every_method_that_pages_supports_all():
    for name, method in inspect.getmembers(lorepath.Graph, inspect.isfunction):
        if name[0] != "_" and re.search("Paging|ListOptions", str(inspect.signature(method))):
            assert hasattr(method, "__wrapped__"), name


def test_all_keeps_its_arguments_and_survives_writes(tasks):
    types = ["task"]
    page = tasks.search(tags=iter(["t"]), memory_types=types, created_before="1h", limit=2)
    types.clear()
    assert len([tasks.delete(hit) for hit in page.all()]) == 7


def test_a_page_still_pickles_and_its_copy_does_not_stop_silently(tasks):
    page = tasks.search(limit=2)
    copy = pickle.loads(pickle.dumps(page))
    assert copy == page and "_after" not in page.to_dict()
    with pytest.raises(lorepath.LorepathError, match="next_cursor"):
        list(copy.all())


def test_a_memory_or_a_hit_names_itself(graph):
    a, b, c = (note(graph, "Same", f"text {n}", type="task", project_path="p") for n in "abc")
    hit = graph.search("text b")[0]
    assert graph.link(a, "DEPENDS_ON", hit).to_memory_id == graph.get(hit).id == b.id
    assert graph.has_cycle(hit, a, "DEPENDS_ON")
    assert graph.path(a, hit, exclude=c).path_exists and graph.path(a, b, exclude=[c]).path_exists
    for ask in (graph.related, graph.history, graph.revisions, graph.order):
        assert ask(a).total_count
    assert ids(graph.search_near(a, "text")) == ids(graph.glance([hit])) == [b.id]
    assert graph.claim(hit).task.id == graph.claim(hit, release=True).task.id == b.id
    graph.unlink(a, "DEPENDS_ON", hit)
    graph.update(a, append="wrong")
    for edited in (graph.revert(a, 1), graph.confirm(a), graph.redact(a, "wrong"), graph.share(a)):
        assert edited.id == a.id
    graph.merge(a, [c])
    assert ids(graph.survivors(c)) == [a.id]
    graph.restore(graph.delete(hit))
    graph.delete_many(graph.search().all())
    graph.restore_many([a, hit])
    assert graph.purge(c) == 1


def test_links_and_networkx_have_only_what_is_live_and_current(tasks):
    tasks.unlink("a", "DEPENDS_ON", "b")
    tasks.delete("c")
    second = tasks.link("a", "RELATED_TO", "d", strength=0.9)
    page, network = tasks.relationships(), tasks.to_networkx()
    assert page.total_count == 5 and page[-1] == second
    assert set(network.edges) == {(one.from_memory_id, one.to_memory_id, one.id) for one in page}
    assert list(network) == list("abdefg") and network.nodes["b"]["tags"] == ["t"]
    assert network.edges["a", "d", second.id]["strength"] == 0.9
    assert list(tasks.relationships(status="open", limit=2, offset=1).all()) == page[1:]


def test_the_manuals_user_memory_never_returns_another_users(graph, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (Path(__file__).parents[2] / "docs/library.md").read_text(encoding="utf-8")
    example = {}
    exec(re.findall(r"(?s)```python\n(from hashlib.*?)```", manual)[0], example)
    note(graph, "drink", "Everyone drinks water.")
    names = ["ada", "Ada", "ada/", "ada:drink", "global", ".", "", "${USER}", "/", "a@b.c:d"]
    users = [example["UserMemory"](graph, name) for name in names]
    for number, user in enumerate(users):
        user.remember("drink", f"Drinks tea {number}.")
    for number, user in enumerate(users):
        for question in ("what drink?", "", graph.search("tea 0")[0].id + " drink"):
            assert user.recall(question) == [f"Drinks tea {number}."]
