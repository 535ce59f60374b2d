# Each target first builds .venv from the versions in requirements.lock.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --constraint requirements.lock --editable

.PHONY: chat test lint test-install bench lock browser

chat: .venv/.chat
	@$(BIN)/sabart-chat

test: .venv/.dev browser
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-install: .venv/.dev
	$(BIN)/python -m pytest --numprocesses 2 tests/install/check_install.py

bench: .venv/.dev
	$(BIN)/python -m benchmarks.replies $(DIALOGUES)

# Pins what is installed now. The lock names no build of torch, so that each machine gets its own.
lock: .venv/.dev
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' > requirements.lock

# The voting page is tested in a real browser.
browser:
	@{ command -v chromium || command -v chromium-browser || command -v google-chrome; } > /dev/null \
		|| { apt-get update && apt-get install --yes chromium; } \
		|| { echo "The tests need Chromium or Chrome on the PATH."; exit 1; }

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("sabart-chat needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.chat: pyproject.toml requirements.lock | .venv/pyvenv.cfg
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml requirements.lock | .venv/pyvenv.cfg
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.chat
