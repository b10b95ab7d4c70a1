name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0  # The tests run earlier releases.
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --constraint constraints.txt --editable ".[test]"
      - run: python -m pytest --numprocesses auto -m "not external"

  checks:
    runs-on: ubuntu-latest
    env:
      LOREPATH_TEST_CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0  # The tests run earlier releases.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: sudo apt-get update && sudo apt-get install --yes graphviz
      - run: make check test-external test-package

  engines:
    strategy:
      fail-fast: false
      matrix:
        engine: [neo4j, falkordb, memgraph]
    runs-on: ubuntu-latest
    env:
      LOREPATH_TEST_BACKENDS: ${{ matrix.engine }}
      LOREPATH_TEST_NEO4J: bolt://neo4j:lorepath-dev@127.0.0.1:7687
      LOREPATH_TEST_FALKORDB: falkordb://127.0.0.1:6379/memorygraph
      LOREPATH_TEST_MEMGRAPH: memgraph://127.0.0.1:7688
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0  # The tests run earlier releases.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: docker compose up --wait ${{ matrix.engine }}
      - run: python -m pip install --constraint constraints.txt --editable ".[test,neo4j,falkordb]"
      - run: python -m pytest tests/contract -m "not external"
