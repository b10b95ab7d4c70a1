"""A path through a rare tag is searched for in two legs, which avoids reading hubs."""

from lorepath.algorithms.paths import detour
from tests.contract.building import chain, link, load, memory


def test_no_path_through_a_tag_beside_a_hub_is_proved_without_reading_the_hub(graph):
    spokes = [link(f"spoke {n}", "USED_IN", "hub") for n in range(1_500)]
    load(graph, [memory("spoke 9", tags=["rare"])], [*spokes, link("tail", "CAUSES", "hub")])
    result = graph.path("spoke 1", "tail", through="rare")
    assert (result.path_exists, result.reason) == (False, "blocked")
    assert "every length" in result.suggestion
    assert result.search_stats.nodes_visited < 100


def test_a_path_round_the_hub_is_found_when_the_bounding_search_runs_out_of_work(
    graph, monkeypatch
):
    monkeypatch.setattr(detour, "_BOUNDING_WORK", 150)
    past_the_hub = [link(name, "USED_IN", "hub") for name in ("start", "rare one", "end")]
    round_it = chain(["rare one", "a", "b", "c", "end"])
    load(graph, [memory("rare one", tags=["rare"])], past_the_hub + round_it)
    assert not graph.path("start", "end", through="rare", max_depth=5).path_exists
    assert graph.path("start", "end", through="rare", max_depth=6).shortest_distance == 6
