"""Imports that could lose something: an older export, a shared node, and a node that is gone."""

import pytest

import lorepath
from tests.contract.building import TanaExport, dump, ids, import_data, note, routes

LATER = 1_700_000_000_000


def workspace(root, *nodes):
    """A home node with these under it. Each has a child of this workspace's own."""
    export = TanaExport(root)
    export.add(f"{root} home", root)
    for node in nodes:
        export.add(node, f"{root} home")
        export.add(f"{root} under {node}", node)
    return export


def children(graph, id):
    return sorted(ids(graph.related(id, relationship_types=["child"], max_depth=1)))


@pytest.mark.parametrize(
    "sign", ["a node's time", "a trashed doc's time", "Tana's number", "rows alone"]
)
def test_an_older_export_is_refused_unless_the_user_insists(graph, tmp_path, sign):
    older, newer = workspace("w", "a"), workspace("w", "a")
    newer.docs["a"]["props"]["name"] = "Renamed"
    if sign == "a trashed doc's time":
        newer.docs["w under a"]["props"]["_ownerId"] = newer.trash
        newer.docs["w under a"]["modifiedTs"] = [LATER]
    elif sign != "Tana's number":
        newer.docs["a"]["modifiedTs"] = [LATER]
    numbers = [{"lastTxid": n} if sign == "Tana's number" else {} for n in (1, 2)]
    older, newer = older.value() | numbers[0], newer.value() | numbers[1]
    if sign == "rows alone":
        with lorepath.open(tmp_path / "first.db") as first:
            import_data(first, newer)
            import_data(graph, dump(first))
    else:
        import_data(graph, newer)
    before = dump(graph)
    with pytest.raises(lorepath.ValidationError, match=r"older.*allow_older"):
        import_data(graph, older)
    assert (dump(graph), graph.status().unfinished) == (before, [])
    import_data(graph, older, allow_older=True)
    assert graph.get("a").title == "a"
    import_data(graph, older)
    import_data(graph, newer)
    assert graph.get("a").title == "Renamed"


def test_a_later_export_that_has_lost_the_newest_node_is_not_taken_for_an_older_one(graph):
    first = workspace("w", "a")
    first.add("newest", "a", created=LATER)
    first.into(graph)
    assert workspace("w", "a").into(graph).memories_removed == 1


@pytest.mark.parametrize("first_to_lose", ["one", "two"])
@pytest.mark.parametrize("edited_in_two", [False, True])
def test_a_node_of_two_workspaces_stays_until_both_have_lost_it(
    graph, first_to_lose, edited_in_two
):
    exports = {root: workspace(root, "shared") for root in ("one", "two")}
    for export in exports.values():
        export.add("common", "shared")
    if edited_in_two:
        exports["two"].docs["shared"] |= {"modifiedTs": [LATER]}
    for export in exports.values():
        export.into(graph)
    both = dump(graph)
    for export in exports.values():
        export.into(graph)
        assert dump(graph) == both
    assert children(graph, "shared") == ["common", "one under shared", "two under shared"]
    assert routes(graph.path("one home", "two home")) == [("one home", "shared", "two home")]

    (other,) = exports.keys() - {first_to_lose}
    assert workspace(first_to_lose).into(graph).memories_removed == 1
    assert children(graph, "shared") == ["common", f"{other} under shared"]
    assert children(graph, f"{first_to_lose} home") == []
    assert workspace(other).into(graph).memories_removed == 3
    assert graph.search("shared").total_count == 0 and graph.doctor().ok


@pytest.mark.parametrize("edit", [{"type": "decision"}, {}])
def test_a_gone_node_that_the_user_edited_is_the_users_whatever_tana_does(graph, edit):
    workspace("w", "a").into(graph)
    mine = note(graph).id
    graph.link(mine, "APPLIES_TO", "a")
    workspace("w").into(graph)
    graph.update("a", content="my own words", **edit)
    graph.unlink(mine, "APPLIES_TO", "a")
    for nodes in ([], ["a"], [], ["a"]):
        report = workspace("w", *nodes).into(graph)
        assert graph.get("a").content == "my own words"
        assert children(graph, "a") == [f"w under {node}" for node in nodes]
    assert any("delete one" in reason for reason in report.left_out)
    graph.delete("a")
    workspace("w", "a").into(graph)
    assert (graph.get("a").content, children(graph, "a")) == ("a", ["w under a"])
    assert graph.doctor().ok


def test_a_gone_node_that_is_restored_stays_and_can_be_deleted_again(graph):
    workspace("w", "a").into(graph)
    workspace("w").into(graph)
    graph.restore("a")
    assert workspace("w").into(graph).memories_removed == 0
    graph.delete("a")
    graph.restore("a")
    workspace("w", "a").into(graph)
    with pytest.raises(lorepath.ValidationError, match="in Tana"):
        graph.delete("a")
