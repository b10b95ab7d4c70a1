PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test check soak bench docs

demo: $(VENV)/.product  ## A tour on a temporary store
	$(BIN)/lorepath demo

test: $(VENV)/.test  ## The tests that need nothing but Python
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 -m "not external"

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
