PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --quiet --disable-pip-version-check --constraint constraints.txt
quietly = output=$$($(2) $(BIN)/$(1) 2>&1) || { printf '%s\n' "$(1) failed:" "$$output"; exit 1; }

.PHONY: regen test types checks bench test-oldest test-install test-live torch format

regen: .venv/.base
	$(BIN)/stipula regen

# SLOW=1 adds the tests that are marked slow.
test: .venv/.dev
	@$(MAKE) --no-print-directory --jobs=2 types checks
	@$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal \
		$(if $(SLOW),,-m 'not (live or install or slow)') $(PYTEST_FLAGS)

# Each check prints only when it fails.
types: .venv/.dev
	@$(call quietly,mypy)

# The first two write bytecode, for pytest's workers and the many interpreters that tests start.
checks: .venv/.dev
	@$(BIN)/python -m compileall -q src generated
	@$(call quietly,pytest --collect-only -q,PYTHONDONTWRITEBYTECODE=)
	@$(call quietly,ruff check .)
	@$(call quietly,ruff format --check .)
	@$(call quietly,lint-imports)
	@$(call quietly,stipula regen --check)
	@$(call quietly,stipula check)

bench: .venv/.dev
	set -e; for script in scripts/bench_*.py; do \
		$(BIN)/python -m scripts.$$(basename $$script .py); \
	done

# Runs the tests with each dependency at its lower bound.
test-oldest: .venv/.dev
	$(BIN)/python -m scripts.oldest_requirements > .venv/oldest.txt
	$(BIN)/uv venv --quiet --clear --seed --system-certs --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --quiet --system-certs --compile-bytecode --python .venv/oldest \
		--constraint .venv/oldest.txt --editable '.[dev]'
	.venv/oldest/bin/pytest -q -n auto --maxprocesses 4 --dist worksteal \
		-m 'not (live or install or slow or newest)' $(PYTEST_FLAGS)

# PYTHONS names the interpreters to try.
test-install: .venv/.dev
	$(BIN)/pytest -m install tests/test_wheel.py

# LIVE_FLAGS=--all also installs the vLLM and SGLang clients.
test-live: .venv/.dev
	$(BIN)/python -m scripts.live $(LIVE_FLAGS)
	$(BIN)/pytest -m live tests/live -s

# The slow GPU tests run real PyTorch from here. Its build with CUDA is several gigabytes.
torch: .venv/torch/.complete

format: .venv/.dev
	$(BIN)/ruff check --fix --exclude generated .
	$(BIN)/ruff format .

.venv/.base: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Stipula needs Python 3.11 or later: set PYTHON")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: .venv/.base
	$(INSTALL) --editable '.[dev]'
	touch $@

.venv/torch/.complete: | .venv/.base
	$(PYTHON) -m venv .venv/torch
	.venv/torch/bin/python -m pip install --quiet --quiet --disable-pip-version-check --no-compile torch==2.13.0
	touch $@
