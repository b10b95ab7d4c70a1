"""These tests need a graph engine, and `make test-engines` runs them."""

import pytest


@pytest.fixture(autouse=True)
def _not_on_sqlite(backend):
    if backend == "sqlite":
        pytest.skip("needs a graph engine: make test-engines")
