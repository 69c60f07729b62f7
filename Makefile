PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --quiet --disable-pip-version-check --constraint constraints.txt
quietly = output=$$($(BIN)/$(1) 2>&1) || { printf '%s\n' "$(1) failed:" "$$output"; exit 1; }

.PHONY: regen test bench test-install test-live format

regen: .venv/.base
	$(BIN)/stipula regen

# Each check prints only when it fails. Tests start many interpreters, which then find bytecode.
test: .venv/.dev
	@$(BIN)/python -m compileall -q src generated
	@$(call quietly,ruff check .)
	@$(call quietly,ruff format --check .)
	@$(call quietly,mypy)
	@$(call quietly,lint-imports)
	@$(call quietly,stipula regen --check)
	@$(call quietly,stipula check)
	@$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal $(PYTEST_FLAGS)

bench: .venv/.dev
	set -e; for script in scripts/bench_*.py; do \
		$(BIN)/python -m scripts.$$(basename $$script .py); \
	done

# PYTHONS names the interpreters to try.
test-install: .venv/.dev
	$(BIN)/pytest -m install tests/test_wheel.py

# LIVE_FLAGS=--all also installs the vLLM and SGLang clients.
test-live: .venv/.dev
	$(BIN)/python -m scripts.live $(LIVE_FLAGS)
	$(BIN)/pytest -m live tests/live -s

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
