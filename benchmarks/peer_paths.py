"""Run in a peer's own environment: time its path searches.

Arguments: the peer, a CSV of edges, the pairs.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from statistics import median


def measured(
    search: Callable[[int, int], object], pairs: list[list[int]]
) -> tuple[float, list[object]]:
    """The second run is timed, as Lorepath's is."""
    for a, b in pairs:
        search(a, b)
    times, answers = [], []
    for a, b in pairs:
        started = time.perf_counter()
        answers.append(search(a, b))
        times.append((time.perf_counter() - started) * 1000)
    return median(times), answers


def networkx(edges: str, pairs: list[list[int]]) -> object:
    import networkx as nx

    graph = nx.read_edgelist(edges, delimiter=",", nodetype=int)
    pairs = [[a, b] for a, b in pairs if a in graph and b in graph and nx.has_path(graph, a, b)]
    pairs = [[a, b] for a, b in pairs if nx.shortest_path_length(graph, a, b) <= 10][:101]
    return {
        "pairs": pairs,
        "shortest": measured(
            lambda a, b: len(nx.bidirectional_shortest_path(graph, a, b)) - 1, pairs
        ),
        "ten": measured(
            lambda a, b: [len(p) - 1 for p in islice(nx.shortest_simple_paths(graph, a, b), 10)],
            pairs[:21],
        ),
    }


def ladybug(edges: str, pairs: list[list[int]]) -> object:
    import ladybug

    with open(edges) as file:
        last = max(int(line.partition(",")[0]) for line in file)
    with tempfile.TemporaryDirectory() as folder:
        ask = ladybug.Connection(ladybug.Database(f"{folder}/graph")).execute
        ask("CREATE NODE TABLE N(id INT64 PRIMARY KEY); CREATE REL TABLE E(FROM N TO N)")
        ask(f"COPY N FROM (UNWIND range(0, {last}) AS id RETURN id)")
        ask(f"COPY E FROM '{edges}' (header = false)")
        query = "MATCH (a:N {id: $a})-[e:E* SHORTEST 1..10]-(b:N {id: $b}) RETURN length(e)"
        return measured(lambda a, b: ask(query, {"a": a, "b": b}).get_next()[0], pairs)


if __name__ == "__main__":
    peer, edges, pairs = sys.argv[1:]
    measure = {"networkx": networkx, "ladybug": ladybug}[peer]
    print(json.dumps(measure(edges, json.loads(pairs))))
