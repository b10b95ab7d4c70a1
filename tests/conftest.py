"""Fixtures for all tests. `target` and `graph` run a test on each back end that is asked for."""

import gc
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import lorepath
from tests import backends

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
# `make soak` sets this, and the fault-injection tests then take their long form.
SOAK = os.environ.get("LOREPATH_SOAK") == "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """On a graph engine, leave out the tests that use no back end: `make test` runs those."""
    if "sqlite" not in backends.chosen():
        items[:] = [
            item for item in items if "backend" in item.fixturenames or "page" in item.path.parts
        ]


def shared(name):
    """A file of real data, read in place."""
    if not (SHARED / name).exists():
        pytest.skip(f"needs {name} from the shared data folder beside the checkout")
    return SHARED / name


@pytest.fixture(autouse=True)
def _private_environment(monkeypatch, tmp_path_factory):
    """No test sees the settings or the stores of whoever runs it."""
    for name in list(os.environ):
        ours = name.startswith(("LOREPATH_", "MEMORY_", "NEO4J_", "FALKORDB", "CLAUDE_"))
        if ours and not name.startswith(("LOREPATH_TEST_", "LOREPATH_SOAK", "LOREPATH_ENGINES_")):
            monkeypatch.delenv(name)
    for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "OPENCODE_CONFIG", "XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.delenv(name, raising=False)
    # Downloaded engines and models stay where they are.
    monkeypatch.setenv(
        "XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    )
    # Or commands would take the checkout for their project.
    monkeypatch.setenv("LOREPATH_PROJECT", "global")
    home = tempfile.mkdtemp(prefix="home", dir=tmp_path_factory.getbasetemp())
    for name in ("HOME", "USERPROFILE", "XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home))


@pytest.fixture
def storing_secrets(monkeypatch):
    """Name it before `graph` or a member, since settings are read when a store is opened."""
    monkeypatch.setenv("LOREPATH_SECRETS", "warn")


@pytest.fixture(params=backends.chosen())
def backend(request):
    return request.param


@pytest.fixture
def target(backend, tmp_path_factory):
    """An empty store, as a string for `lorepath.open` or `--db`."""
    with backends.empty_store(backend, tmp_path_factory.mktemp("store")) as empty:
        yield empty


@pytest.fixture
def graph(target):
    with lorepath.open(target) as opened:
        yield opened


def pytest_collection_finish():
    """Keep the collected tests and the SDK out of every later garbage collection."""
    gc.freeze()
    gc.set_threshold(20_000)
