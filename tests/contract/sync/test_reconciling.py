"""Two stores' changes to the same things, by a sync and by swapping exports."""

from datetime import UTC, datetime

import pytest

from lorepath.graph.internal import for_client
from tests.contract.building import dump, ids, import_data, load, memory, note
from tests.contract.sync.team import settle


@pytest.fixture(params=["sync", "export"])
def pair(request, team):
    ada, bob = team.member("ada"), team.member("bob")

    def swap():
        for _ in range(2):
            hers, his = dump(ada), dump(bob)
            import_data(ada, his)
            import_data(bob, hers)
        assert dump(ada) == dump(bob)

    exchange = swap if request.param == "export" else lambda: settle(ada, bob)
    made = [note(ada, title, f"{title} one\n{title} two", tags=["x", "y"]).id for title in "ahx"]
    exchange()
    return ada, bob, exchange, made


def links(graph, id):
    return sorted((one.from_title, one.type, one.to_title) for one in graph.get(id).relationships)


def test_different_fields_tags_and_lines_are_all_kept(pair):
    ada, bob, exchange, (a, _, _) = pair
    ada.update(a, status="done", tags=["x", "hers"], content="first\na two\nhers")
    bob.update(a, importance=0.9, tags=["x", "y", "his"], content="a one\nsecond\nhis")
    exchange()
    memory = ada.get(a)
    assert (memory.status, memory.importance, set(memory.tags)) == (
        "done",
        0.9,
        {"x", "hers", "his"},
    )
    assert memory.content == "first\nsecond\nhers\nhis" and ada.brief().conflicts == []


def test_two_appended_blocks_stay_whole(pair):
    ada, bob, exchange, (a, _, _) = pair
    blocks = ["```\nmake a\n```", "```\nmake b\n```"]
    ada.update(a, append=blocks[0])
    bob.update(a, append=blocks[1])
    exchange()
    assert ada.get(a).content.endswith("\n".join(blocks))


def test_of_the_same_change_the_later_wins_until_someone_confirms(pair):
    ada, bob, exchange, (a, _, _) = pair
    ada.update(a, title="Hers")
    bob.update(a, title="His")
    exchange()
    assert ada.get(a).title == "His" and ada.get(a, revision=2).title == "Hers"
    assert ids(ada.brief().conflicts) == ids(bob.brief().conflicts) == [a]
    ada.confirm(a)
    exchange()
    assert bob.brief().conflicts == [] and bob.get(a).revision == 4


def test_a_deletion_and_a_restore_travel_but_an_unseen_edit_keeps_a_memory(pair):
    ada, bob, exchange, (a, h, _) = pair
    bob.update(a, append="wanted")
    ada.delete_many([a, h])
    exchange()
    assert (ids(ada.brief().conflicts), ids(bob.deleted())) == ([a], [h])
    bob.restore(h)
    exchange()
    assert ids(ada.deleted()) == []


def test_the_same_link_is_one(pair):
    ada, bob, exchange, (a, h, _) = pair
    ada.link(a, "CAUSES", h)
    bob.link(a, "CAUSES", h, context="why")
    exchange()
    assert [one.context for one in ada.get(a).relationships] == ["why"]


def test_edits_to_different_fields_of_a_link_are_both_kept(pair):
    ada, bob, exchange, (a, h, _) = pair
    ada.link(a, "CAUSES", h)
    exchange()
    ada.link(a, "CAUSES", h, context="why")
    bob.link(a, "CAUSES", h, strength=0.9)
    exchange()
    assert [(one.context, one.strength) for one in bob.get(a).relationships] == [("why", 0.9)]
    assert ada.brief().conflicts == []


@pytest.mark.parametrize("hers", ["ending", "context"])
def test_a_links_edit_that_meets_its_ending_or_another_edit_is_a_conflict(pair, hers):
    ada, bob, exchange, (a, h, _) = pair
    ada.link(a, "CAUSES", h)
    exchange()
    ada.unlink(a, "CAUSES", h) if hers == "ending" else ada.link(a, "CAUSES", h, context="hers")
    bob.link(a, "CAUSES", h, context="his")
    exchange()
    (link,) = bob.history(a)
    assert (link.context, link.valid_until, ids(ada.brief().conflicts)) == ("his", None, [a])
    assert hers == "ending" or "hers" in [one.context for one in link.earlier]


def test_a_link_that_arrives_while_it_is_hidden_is_not_current_twice(pair):
    ada, bob, exchange, (a, h, _) = pair
    ada.link(a, "CAUSES", h)
    bob.link(a, "CAUSES", h)
    ada.delete(h)
    exchange()
    ada.restore(h)
    assert links(ada, a) == [("a", "CAUSES", "h")]


def test_a_merge_that_meets_edits_and_a_link_has_them_all_and_is_undone_whole(pair):
    ada, bob, exchange, (a, h, x) = pair
    ada.merge(h, [a])
    bob.update(a, append="more of a")
    bob.update(h, append="more of h")
    bob.link(x, "CAUSES", a)
    exchange()
    assert all(text in bob.get(h).content for text in ("a two", "more of a", "more of h"))
    assert links(ada, x) == links(bob, x) == [("x", "CAUSES", "h")]
    bob.restore(a)
    exchange()
    assert links(ada, x) == [("x", "CAUSES", "a")] and "a two" not in ada.get(h).content


def test_merges_each_into_the_other_leave_one(pair):
    ada, bob, exchange, (a, h, _) = pair
    ada.merge(h, [a])
    bob.merge(a, [h])
    exchange()
    assert ada.get(a).id == ada.get(h).id
    assert [ada.get(a).content.count(text) for text in ("a two", "h two")] == [1, 1]
    before = dump(ada)
    exchange()
    assert dump(ada) == before


def test_stores_that_began_with_an_export_find_their_common_version(ada, bob):
    id = note(ada, content="one").id
    import_data(bob, dump(ada))
    ada.update(id, append="hers")
    bob.update(id, append="his")
    assert not any(result.conflicts for result in settle(ada, bob))
    assert ada.get(id).content == "one\nhers\nhis"


def test_with_no_common_version_both_are_kept_in_a_conflict(ada, bob):
    for graph, text in ((ada, "hers"), (bob, "his")):
        load(graph, [memory("same id", content=text, project=graph.projects().current)])
    assert ids(settle(ada, bob)[1].conflicts) == ["same id"]
    assert {ada.get("same id", revision=number).content for number in (1, 2)} == {"hers", "his"}


def test_an_undo_after_a_sync_takes_back_only_that_authors_edit(ada, bob):
    id = note(ada, content="one").id
    settle(ada, bob)
    ada.update(id, append="hers")
    bob.update(id, append="good")
    since = datetime.now(UTC)
    bob.update(id, append="bad")
    settle(bob, ada)
    assert ada.undo(author="bob", since=since).left == []
    assert ada.get(id).content == "one\nhers\ngood"


def test_an_undo_does_not_delete_a_memory_that_its_author_only_edited(ada, bob):
    id = note(ada, content="one").id
    for_client(ada, None, "cursor").update(id, append="bad")
    settle(ada, bob)
    (left,) = bob.undo(author="cursor", since="1h").left
    assert "never sent" in left.reason and ids(bob.search()) == [id]


@pytest.mark.parametrize("his", ["his", "hers"])
def test_undoing_one_of_two_concurrent_edits_leaves_the_other(ada, bob, his):
    id = note(ada, content="one\ntwo").id
    settle(ada, bob)
    ada.update(id, content="hers\ntwo")
    bob.update(id, content=f"{his}\ntwo")
    settle(ada, bob)
    assert len(ada.undo(author="bob", since="1h").left) == (his == "hers")
    assert ada.get(id).content == "hers\ntwo"
    if his == "his":
        for author in ("bob", "ada"):
            bob.undo(author=author, since="1h")
        assert bob.get(id).content == "one\ntwo"


def test_an_undo_names_a_link_that_was_united_with_anothers(ada, bob):
    a, b = note(ada).id, note(ada).id
    settle(ada, bob)
    ada.link(a, "CAUSES", b)
    bob.link(a, "CAUSES", b, context="his")
    settle(ada, bob)
    assert "same link" in ada.undo(author="bob", since="1h").left[0].reason


def test_an_undo_brings_a_conflict_back(ada, bob):
    id = note(ada).id
    settle(ada, bob)
    ada.update(id, title="Hers")
    bob.update(id, title="His")
    settle(ada, bob)
    for_client(ada, None, "cursor").confirm(id)
    settle(ada, bob)
    ada.undo(author="cursor", since="1h")
    settle(ada, bob)
    assert ids(bob.brief().conflicts) == [id]


def test_an_import_says_that_it_brings_back_a_purged_memory(graph):
    id = note(graph).id
    export = dump(graph)
    graph.purge(id)
    assert "purged" in import_data(graph, export).notes[0]
