"""Relationships: making and ending them, their history, and the memories that they lead to."""

from datetime import timedelta

import pytest

from lorepath import NotFoundError, ValidationError
from lorepath.domain.vocabulary import CATEGORIES, RELATIONSHIP_TYPES
from tests.contract.building import TWO_WAY, chain, counts, ids, link, load, memory, routes, walk


def test_all_35_types_are_accepted_in_any_letter_case(graph):
    load(graph, "ab")
    assert {graph.link("a", type.lower(), "b").type for type in RELATIONSHIP_TYPES} == set(
        RELATIONSHIP_TYPES
    )
    assert counts(graph) == (2, 35, 0)


def test_an_unknown_type_is_refused_with_the_nearest_known_ones(graph):
    load(graph, "ab")
    with pytest.raises(ValidationError, match="Nearest: DEPENDS_ON"):
        graph.link("a", "DEPEND_ON", "b")
    for type in ("co-owns", "依赖", "X`]->() DELETE n //", "", "..."):
        with pytest.raises(ValidationError, match="Unknown relationship type"):
            graph.link("a", type, "b")


def test_tana_kinds_and_category_names_are_reserved(graph):
    load(graph, "ab")
    for name in ("parent", "child", "reference", "FIELD", "sibling", *CATEGORIES):
        with pytest.raises(ValidationError, match="reserved"):
            graph.link("a", name, "b")


def test_a_link_to_a_missing_end_names_it_and_writes_nothing(graph):
    load(graph, "a")
    for ends in (("a", "no-such-id"), ("no-such-id", "a")):
        with pytest.raises(NotFoundError, match="no-such-id"):
            graph.link(ends[0], "CAUSES", ends[1])
    assert counts(graph) == (1, 0, 0)


def test_wrong_properties_are_refused_by_name(graph):
    load(graph, "ab")
    for name, value in [
        ("strength", 1.5),
        ("confidence", -1),
        ("context", "x" * 10_001),
        ("context", "\0"),
    ]:
        with pytest.raises(ValidationError, match=name):
            graph.link("a", "CAUSES", "b", **{name: value})


def test_creating_a_link_again_updates_and_returns_it(graph):
    load(graph, [memory("a", "Fix"), memory("b", "Bug")])
    first = graph.link("fix", "SOLVES", "bug", context="why")
    assert (first.strength, first.confidence, first.from_title, first.to_memory_id) == (
        0.5,
        0.8,
        "Fix",
        "b",
    )
    again = graph.link("a", "SOLVES", "b", strength=0.9)
    assert (again.id, again.strength, again.context, again.valid_from) == (
        first.id,
        0.9,
        "why",
        first.valid_from,
    )
    (row,) = graph.history("a")
    assert (row.id, row.strength, [one.strength for one in row.earlier]) == (
        first.id,
        0.9,
        [first.strength],
    )


def test_a_two_way_link_is_the_same_link_from_either_end(graph):
    load(graph, "ab")
    for type in TWO_WAY:
        made = graph.link("a", type, "b")
        assert graph.link("b", type, "a").id == graph.unlink("b", type, "a").id == made.id
    assert counts(graph) == (2, 0, 7)


def test_ending_a_link_keeps_its_history(graph):
    load(graph, links=chain("ab"))
    ended = graph.unlink("a", "depends_on", "b")
    assert ids(graph.related("a")) == []
    new = graph.link("a", "DEPENDS_ON", "b")
    assert graph.history("b").results == [ended, new]
    assert ended.valid_from < ended.valid_until <= new.valid_from
    assert graph.unlink(id=new.id).valid_until is not None
    assert counts(graph) == (2, 0, 2)


def test_ending_a_link_that_is_not_there_says_why(graph):
    load(
        graph,
        links=[
            link("a", "CAUSES", "b"),
            link("a", "SOLVES", "b", id="past", valid_until="2021-01-01"),
        ],
    )
    with pytest.raises(NotFoundError, match="other way round"):
        graph.unlink("b", "CAUSES", "a")
    with pytest.raises(NotFoundError, match="already ended"):
        graph.unlink(id="past")
    with pytest.raises(NotFoundError, match="not found"):
        graph.unlink(id="nothing")
    with pytest.raises(ValidationError, match="by id, or by all of source, target and type"):
        graph.unlink("a", "CAUSES")


def test_related_memories_go_as_deep_as_max_depth(graph):
    load(graph, links=chain("abcdefg"))
    for depth in range(1, 6):
        found = [(hit.id, hit.distance) for hit in graph.related("a", max_depth=depth)]
        assert found == list(zip("bcdef"[:depth], range(1, depth + 1), strict=True))
    with pytest.raises(ValidationError, match="max_depth"):
        graph.related("a", max_depth=6)


def test_related_memories_show_direction_and_come_once_strongest_first(graph):
    links = [
        link("fix", "SOLVES", "bug", strength=0.9),
        link("fix", "IMPROVES", "bug", strength=0.2),
    ]
    load(
        graph,
        links=[
            *links,
            link("bug", "CAUSES", "loss"),
            link("loss", "RELATED_TO", "bug", strength=0.1),
        ],
    )
    found = [
        (hit.id, hit.relation.type, hit.relation.direction, hit.strength)
        for hit in graph.related("bug")
    ]
    assert found == [("fix", "SOLVES", "in", 0.9), ("loss", "CAUSES", "out", 0.5)]
    assert ids(graph.related("bug", direction="out")) == ids(
        graph.related("bug", relationship_types=["causal"])
    )


def test_all_30_neighbours_are_counted_and_reached(graph):
    load(graph, links=[link("hub", "CAUSES", f"m{n}") for n in range(30)])
    assert (
        graph.related("hub", limit=20).total_count
        == len(set(ids(walk(graph.related, "hub", limit=20))))
        == 30
    )


def test_as_of_uses_the_links_that_were_current_then(graph):
    old = link("shop", "REQUIRES", "memcached", valid_from="2025-01-01", valid_until="2025-04-01")
    load(graph, links=[old, link("shop", "REQUIRES", "redis", valid_from="2025-04-01")])
    moments = {
        "2024-12-31": [],
        "2025-01-01": ["memcached"],
        "2025-03": ["memcached"],
        "2025-04-01": ["redis"],
    }
    moments |= {"2025-04-01T08:59+09:00": ["memcached"], "9999-01-01": ["redis"], "0001-01-01": []}
    assert {moment: ids(graph.related("shop", as_of=moment)) for moment in moments} == moments
    assert routes(graph.path("shop", "memcached", as_of="2025-03-15")) == [("shop", "memcached")]
    assert not graph.path("shop", "memcached").path_exists


def test_a_link_holds_from_its_start_until_just_before_its_end(graph):
    load(graph, links=chain("ab"))
    end = graph.unlink("a", "DEPENDS_ON", "b").valid_until
    assert graph.path("a", "b", as_of=end - timedelta(microseconds=1)).path_exists
    assert not graph.path("a", "b", as_of=end).path_exists


def test_relationships_are_searched_by_context_before_the_limit(graph):
    noise = [link("a", "CAUSES", f"n{n}", context="plain words", strength=0.9) for n in range(60)]
    partly = link(
        "a",
        "SOLVES",
        "b",
        id="partly",
        context="Partially fixes the Auth module, only in production",
    )
    proven = link(
        "a", "SOLVES", "c", id="proven", context="Fully works since v2.1, verified by load tests"
    )
    load(graph, links=[*noise, partly, proven])
    cases = [
        ({"scope": "partial"}, ["partly"]),
        ({"conditions": ["PRODUCTION", "other"]}, ["partly"]),
        ({"components": ["auth"]}, ["partly"]),
        ({"has_evidence": True}, ["proven"]),
        ({"evidence": ["load test"]}, ["proven"]),
        ({"temporal": "v2.1"}, ["proven"]),
        ({"scope": "full", "components": ["auth"]}, []),
    ]
    assert [ids(graph.search_relationships(limit=5, **query)) for query, _ in cases] == [
        hits for _, hits in cases
    ]
    assert graph.search_relationships(has_evidence=False).total_count == 61
