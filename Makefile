PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TOWNS := examples/towns.csv --node town --parent toward --length km

# Without its bytecode, Numba takes seconds to import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test bench

demo: $(VENV)/.installed
	@echo; echo "How far is each trip, and where should a trader on it buy and sell?"
	$(BIN)/treequery pairs $(TOWNS) examples/trips.csv --get distance --get max_rise:price --locate
	@echo; echo "Where should three depots stand, so that the farthest town is nearest?"
	$(BIN)/treequery place $(TOWNS) -k 3

test: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@
