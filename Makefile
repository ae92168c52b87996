PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TOWNS := examples/towns.csv --node town --parent toward --length km

# The tests that run a second time, with every index checked.
REACH_KERNELS := arguments building checking coverage declared_types deriving ids loads matrix \
	neighbour newick nexus parsers placement problems routes shape site_sets structure updates

# Without its bytecode, every process takes seconds to start.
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
	$(BIN)/python -m treequery.runtime.build
	$(BIN)/pytest -n 2
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m treequery.runtime.build
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n 2 $(wildcard $(REACH_KERNELS:%=tests/test_%*.py))

# The benchmarks time an installed wheel, so they have an environment of their own.
bench:
	$(PYTHON) -m venv $(VENV)/bench
	$(VENV)/bench/bin/python -m pip install --quiet --disable-pip-version-check ".[bench]"
	PATH="$(abspath $(VENV))/bench/bin:$$PATH" $(VENV)/bench/bin/python -m benchmarks $(ARGS)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --editable .
	@touch $@

$(VENV)/.installed-test: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[test]"
	@touch $@
