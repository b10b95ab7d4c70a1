"""Recall with weights of one's own, to show what each signal is worth."""

from lorepath.search.paging import PageRequest
from lorepath.search.recall import Means, recall
from lorepath.stores.protocol import EVERY_MEMORY


def recalled(graph, question, signals, also=()):
    """The first ten results of `Graph.recall`, with other weights than those that it has."""
    means = Means(graph._semantic, graph._project, signals)
    with graph._handle.snapshot() as store:
        return recall(store, question, EVERY_MEMORY, PageRequest(10), means, also)
