PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test test-external test-engines test-everywhere test-package test-windows check soak bench bench-recall docs

demo: $(VENV)/.product  ## A tour on a temporary store
	$(BIN)/lorepath demo

test: $(VENV)/.test  ## The tests that need nothing but Python
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m pytest --numprocesses 3 --dist worksteal -m "not external"

test-external: $(VENV)/.dev  ## The tests that need Chromium, Node, the embedding model or MemoryGraph
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 -m external --ignore tests/engines

test-engines: $(VENV)/.dev  ## The contract suite on FalkorDB, and its engine-dependent part on the others
	scripts/test-engines

test-everywhere: $(VENV)/.dev  ## The whole contract suite on every engine
	scripts/test-engines --everything

test-package: $(VENV)/.dev  ## The wheel and a git URL, installed outside the checkout
	scripts/test-package

test-windows:  ## The same as test, on Windows' own CPython under Wine
	scripts/test-windows

soak: $(VENV)/.dev  ## The long form of the fault-injection tests
	LOREPATH_SOAK=1 $(BIN)/python -m pytest -o faulthandler_timeout=0 --numprocesses auto tests/reliability \
		tests/contract/test_*model.py tests/contract/sync/test_three_stores.py

bench: $(VENV)/.dev  ## Speed beside the peers. BENCH=--full goes up to a million memories
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m benchmarks $(BENCH)

bench-recall: $(VENV)/.dev  ## How much recall finds. BENCH=--semantic uses the model
	$(BIN)/python -m benchmarks.recall $(BENCH)

docs: $(VENV)/.product  ## Write the tool and command reference from the code
	$(BIN)/python -m scripts.reference

check: $(VENV)/.dev  ## Linter, formatter, type checker and import direction
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.%: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) --editable ".[$*]"
	@touch $@
