"""Doing in one call what took several: links and files on store, append, short ids, new types."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import lorepath
from lorepath import NotFoundError, ValidationError
from tests.contract.building import counts, dump, ids, import_data, load, memory, note

FIRST = "3f2a9c10-1111-4222-8333-444455556666"
SECOND = "3f2a9c10-9999-4222-8333-444455556666"
ALONE = "7be41d02-aaaa-4bbb-8ccc-ddddeeeeffff"


def test_a_memory_is_stored_with_its_links_or_not_at_all(graph):
    load(graph, ["bug", "advice"])
    for wrong in ([("SOLVES", "absent")], [("SOLVE", "bug")], [{"type": "SOLVES"}], "SOLVES"):
        with pytest.raises(lorepath.LorepathError):
            note(graph, links=[("SOLVES", "bug"), *wrong] if isinstance(wrong, list) else wrong)
    assert counts(graph) == (2, 0, 0)
    links = [("solves", "Bug"), {"type": "REPLACES", "memory": "advice"}, ("SOLVES", "bug")]
    fix = note(graph, links=links)
    made = [(link.from_memory_id, link.type, link.to_memory_id) for link in fix.relationships]
    assert made == [(fix.id, "SOLVES", "bug"), (fix.id, "REPLACES", "advice")]
    assert set(ids(graph.get(fix.id).relationships)) == set(ids(fix.relationships))
    assert graph.doctor().ok


def test_appends_from_many_threads_all_land(graph):
    id = note(graph, content="Log").id
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: graph.update(id, append=f"  entry{n}\n"), range(8)))
    first, *others = graph.get(id).content.split("\n")
    assert (first, sorted(others)) == ("Log", [f"  entry{n}" for n in range(8)])
    assert ids(graph.search("entry7")) == [id]
    with pytest.raises(ValidationError, match="not both"):
        graph.update(id, content="a", append="b")
    with pytest.raises(ValidationError, match="limit is 1,000,000"):
        graph.update(id, append="x" * 999_999)


def test_files_fill_the_context_are_searched_and_filter_by_their_ends(graph):
    given = {"own": 1, "files_involved": ["README.md"]}
    cart = note(graph, files=["src\\Cart\\cookie.py", "README.md"], context=given)
    assert cart.context == {"own": 1, "files_involved": ["README.md", "src\\Cart\\cookie.py"]}
    other = note(graph, files="go-cart/cookie.py")
    load(graph, [memory("odd", context={"files_involved": {"a": 1}})])
    for end in ("cart/cookie.py", "./src/cart/cookie.py", "Cart\\cookie.py", "README.md"):
        assert ids(graph.search(files=[end])) == ids(graph.search("text", files=[end])) == [cart.id]
    assert graph.search(files=["cookie.py"]).total_count == 2
    assert graph.search(files=["okie.py", "src/cart", "%"]).total_count == 0
    assert set(ids(graph.search("cookie.py"))) == {cart.id, other.id}
    assert ids(graph.search("src/cart/", search_tolerance="strict")) == [cart.id]
    graph.update(cart.id, context={})
    assert ids(graph.search("cookie")) == ids(graph.search(files=["cookie.py"])) == [other.id]


def test_the_start_of_a_uuid_names_a_memory_where_it_is_unambiguous(graph):
    load(graph, [memory(FIRST, "first"), memory(SECOND, "second"), memory(ALONE, "alone")])
    load(graph, [memory("abcdef0123 is no UUID", "other")])
    for start in (ALONE[:8], ALONE[:9], ALONE[:20], ALONE[:8].upper(), ALONE.upper()):
        assert graph.get(start).id == ALONE
    for unknown in (ALONE[:7], "abcdef01", "7be41d03"):
        with pytest.raises(NotFoundError):
            graph.get(unknown)
    with pytest.raises(ValidationError, match=f"(?s)2 memories.*{FIRST}.*{SECOND}"):
        graph.update(FIRST[:8], title="new")
    assert graph.link(FIRST[:10], "SOLVES", ALONE[:8]).from_memory_id == FIRST
    assert graph.delete(SECOND[:10]).id == SECOND
    assert graph.get(FIRST[:8]).id == FIRST
    assert graph.restore(SECOND[:10]).id == SECOND
    with pytest.raises(NotFoundError, match="whole id"):
        graph.purge(ALONE[:35])


def test_an_exact_id_or_title_comes_before_the_start_of_a_uuid(graph):
    load(graph, [memory(FIRST, "first"), memory(ALONE, "alone")])
    load(graph, [memory(FIRST[:8], "short id"), memory("commit", ALONE[:8])])
    assert graph.get(FIRST[:8]).title == "short id"
    assert graph.get(ALONE[:8]).id == "commit"
    with pytest.raises(NotFoundError, match="not a title"):
        graph.delete(ALONE[:8])


def test_searching_for_an_id_finds_it(graph):
    load(graph, [memory(ALONE, "alone"), memory("-0VBtp02x", "node"), memory("b", "aaaa 4bbb")])
    for id, query in ((ALONE, ALONE), (ALONE, ALONE[:8]), ("-0VBtp02x", "-0VBtp02x")):
        assert ids(graph.search(query)) == [id]
        assert ids(graph.search(query, search_tolerance="strict")) == [id]
        assert graph.recall(query).results[0].id == id
        assert graph.search(query, tags=["absent"]).total_count == 0
    assert graph.recall(f"what is {ALONE[:8]}?").results[0].why == "its id"
    mention = note(graph, content=f"See {ALONE}")
    assert ids(graph.search(ALONE)) == [ALONE, mention.id]


def test_a_link_may_bring_a_type_of_the_users_own(graph, tmp_path):
    load(graph, ["wheel", "car", "spoke"])
    with pytest.raises(ValidationError, match="new_type"):
        graph.link("wheel", "SITS_IN", "car")
    for refused in ("parent", "causal", "!!"):
        with pytest.raises(ValidationError):
            graph.link("wheel", refused, "car", new_type=True)
    with pytest.raises(NotFoundError):
        graph.link("wheel", "TYPO", "absent", new_type=True)
    assert graph.link("wheel", "sits in", "car", new_type=True).type == "SITS_IN"
    graph.link("spoke", "SITS_IN", "wheel")
    with pytest.raises(lorepath.CycleError):
        graph.link("car", "SITS_IN", "spoke")
    assert graph.path("spoke", "car", via=["SITS_IN"], direction="out").shortest_distance == 2
    with lorepath.open(tmp_path / "copy.db") as copy:
        import_data(copy, dump(graph))
        assert copy.imported_types() == graph.imported_types() == ["SITS_IN"]
