"""The back ends that the contract suite runs on, and how to get an empty store on each."""

import os
from contextlib import contextmanager


def chosen():
    return os.environ.get("LOREPATH_TEST_BACKENDS", "sqlite").split(",")


@contextmanager
def empty_store(backend, folder):
    """The target of an empty store. A server has one at a time, so these don't nest."""
    assert backend == "sqlite"
    yield str(folder / "store.db")
