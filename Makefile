PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= dev
BIN = $(VENV)/bin

.PHONY: run test lint install-test

run: $(VENV)/.run
	$(BIN)/mfdash $(ARGS)

test: $(VENV)/.with-$(EXTRAS)
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.with-$(EXTRAS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs a wheel and the last commit into two new environments, so it takes a few minutes.
install-test: $(VENV)/.with-$(EXTRAS)
	$(BIN)/python -m pytest tests/install -m install

$(VENV)/.run: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -e .
	@touch $@

$(VENV)/.with-%: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -e ".[$*]"
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.exit(0 if sys.version_info >= (3, 11) else \
	'mfdash needs Python 3.11 or later. Name one like this: make run PYTHON=python3.11')"
	$(PYTHON) -m venv $(VENV)
