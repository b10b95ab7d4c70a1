"""A filter is declared once, and from there reaches every front and every store."""

import pytest

from lorepath.cli import root
from lorepath.search.filters import FILTERS
from lorepath.server.mcp.tools import TOOLS
from lorepath.stores.protocol import Filter
from tests.contract.building import ids, link, load, memory

FILE = {"path": "Projects/Shop/cart.md", "stamp": None, "digest": "", "inode": 0, "links": []}
# For each filter, a value that only the memory "wanted" passes.
VALUES = {
    "memory_types": ["fix"],
    "exclude_types": ["general"],
    "tags": ["db", "other"],
    "all_tags": ["db", "slow"],
    "project_path": "/shop",
    "files": ["cart/cookie.py"],
    "folder": "projects",
    "fields": {"author": "ADA"},
    "status": "done",
    "author": "ada",
    "min_importance": 0.8,
    "created_after": "2020-06-01",
    "created_before": "2021-06-01",
    "relationship_filter": ["SOLVES"],
}


@pytest.mark.parametrize("name", FILTERS)
def test_each_filter_narrows_each_list(graph, name):
    other_time = "2022-01-01" if name == "created_before" else "2020-01-01"
    wanted = memory(
        "wanted",
        type="fix",
        tags=["db", "slow"],
        importance=0.9,
        context={"project_path": "/shop", "files_involved": ["src/cart/cookie.py"]},
        status="done",
        author="Ada (cursor)",
        extra={"field_values": {"Author": ["Ada", "Bo"]}, "note_file": FILE},
        created_at="2021-01-01",
    )
    load(
        graph,
        [wanted, memory("other", created_at=other_time)],
        [
            link("wanted", "SOLVES", "wanted"),
            link("wanted", "CAUSES", "other"),
            link("other", "CAUSES", "wanted"),
        ],
    )
    given = {name: VALUES[name]}
    assert ids(graph.search(**given)) == ["wanted"]
    assert ids(graph.search("text", **given)) == ["wanted"]
    assert ids(graph.search("text", search_tolerance="strict", **given)) == ["wanted"]
    assert ids(graph.recall("which text?", **given)) == ["wanted"]
    assert ids(graph.recent(days=36_500, **given)) == ["wanted"]
    assert [one.from_memory_id for one in graph.relationships(**given)] == ["wanted"]
    assert list(graph.to_networkx(**given)) == ["wanted"]


def test_the_commands_and_the_tools_of_each_list_have_every_filter():
    for command in ("search", "recall", "recent"):
        assert FILTERS.keys() <= {option.name for option in root.every_command()[command].params}
    for tool in ("search_memories", "recall_memories", "get_recent_activity"):
        assert FILTERS.keys() <= TOOLS[tool].takes["properties"].keys()


def test_a_filter_that_nothing_handles_is_an_error(graph):
    with pytest.raises(TypeError, match="colour"):
        graph.search(colour="red")
    with graph._handle.snapshot() as store, pytest.raises(NotImplementedError, match="colour"):
        store.count(Filter(colour="red"))
