"""Dividing a graph into densely linked groups, by the Louvain method."""

from collections.abc import Mapping

from lorepath.base import cancellation

_SEED = 0
# networkx moves nodes until none gains, which in a large graph is mostly spent on the last few. So
# a graph with more edges than this is first shrunk by rounds that stop early.
_MOST_EDGES = 6_000
_SWEEPS = 3

# By node: the weight of its edge to each other node, and twice that of its loop.
Weights = Mapping[int, Mapping[int, float]]


def groups(weights: Weights) -> list[list[int]]:
    """Return groups of nodes. The outcome depends only on the nodes' numbers and their edges."""
    import networkx as nx

    members = {node: [node] for node in sorted(weights)}
    weights, members = _merged(weights, members, _into_parents(weights))
    while sum(map(len, weights.values())) > 2 * _MOST_EDGES:
        count = len(weights)
        weights, members = _merged(weights, members, _moved(weights))
        if len(weights) == count:
            break
    graph = nx.Graph()
    graph.add_nodes_from(members)
    graph.add_weighted_edges_from(
        (node, other, weight if node != other else weight / 2)
        for node in members
        for other, weight in sorted(weights[node].items())
        if node <= other
    )
    found = nx.community.louvain_communities(graph, seed=_SEED) if graph else []
    return sorted(sorted(node for one in group for node in members[one]) for group in found)


def _into_parents(weights: Weights) -> dict[int, int]:
    """Put each node that has one neighbour with that neighbour, where Louvain would put it too."""
    group_of = {}
    for node, edges in weights.items():
        other = next(iter(edges)) if len(edges) == 1 else node
        group_of[node] = min(node, other) if len(weights[other]) == 1 else other
    return group_of


def _moved(weights: Weights) -> dict[int, int]:
    """Move each node to the neighbouring group where the modularity gains most, a few times."""
    size = max(weights) + 1
    strengths = [sum(weights.get(node, {}).values()) for node in range(size)]
    total = sum(strengths)
    group_of, group_strengths = list(range(size)), list(strengths)
    links = {
        node: [edge for edge in edges.items() if edge[0] != node] for node, edges in weights.items()
    }
    for _ in range(_SWEEPS):
        cancellation.check()
        for node, edges in links.items():
            own, strength = group_of[node], strengths[node]
            ties: dict[int, float] = {own: 0}
            for other, weight in edges:
                if (group := group_of[other]) in ties:
                    ties[group] += weight
                else:
                    ties[group] = weight
            group_strengths[own] -= strength
            share = strength / total
            best, best_gain = own, ties[own] - share * group_strengths[own]
            for group, tie in ties.items():
                if tie > best_gain and (gain := tie - share * group_strengths[group]) > best_gain:
                    best, best_gain = group, gain
            group_strengths[best] += strength
            group_of[node] = best
    return {node: group_of[node] for node in weights}


def _merged(
    weights: Weights, members: dict[int, list[int]], group_of: dict[int, int]
) -> tuple[Weights, dict[int, list[int]]]:
    """Return the graph of the groups, and each group's original nodes."""
    merged: dict[int, dict[int, float]] = {group: {} for group in sorted(set(group_of.values()))}
    merged_members: dict[int, list[int]] = {group: [] for group in merged}
    for node, its_members in members.items():
        edges = merged[group_of[node]]
        merged_members[group_of[node]] += its_members
        for other, weight in sorted(weights[node].items()):
            edges[group_of[other]] = edges.get(group_of[other], 0) + weight
    return merged, merged_members
