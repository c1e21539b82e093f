PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test test-postgresql lint

demo: .venv/installed
	$(BIN)/knoblab demo

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest

# The tests that use Django's database, again on PostgreSQL.
test-postgresql: .venv/installed-dev
	KNOBLAB_TEST_DATABASE=postgresql $(BIN)/pytest -m django_db

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	KNOBLAB_HOME=.venv/lint $(BIN)/mypy
	KNOBLAB_HOME=.venv/lint $(BIN)/python manage.py makemigrations --check --dry-run

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@
