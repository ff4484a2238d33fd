PYTHON ?= python3
PORT ?= 8000
# How many tests run side by side. With 0, they run in pytest's own process.
PROCESSES ?= logical
BIN := .venv/bin
# Without bytecode, each process would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo serve install dev test test-slow lint translations

demo: install
	$(BIN)/goldstd demo --port $(PORT)

serve: install
	$(BIN)/goldstd serve --port $(PORT)

test: dev
	$(BIN)/pytest --numprocesses $(PROCESSES) -m "not slow" $(TESTS)

# Other browsers, proxies, real models and killed processes.
test-slow: dev
	$(BIN)/pytest --numprocesses $(PROCESSES) -m slow $(TESTS)

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

# Participants' pages. This needs gettext. `make translations ADD=nl` begins a language.
translations: install
	$(BIN)/python manage.py makemessages $(if $(ADD),--locale $(ADD),--all) --no-location --no-obsolete -i tests -i benchmarks
	$(BIN)/python manage.py compilemessages -i .venv

install: .venv/installed

dev: .venv/installed-dev

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("goldstd needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing. This takes a minute or two, once."
	$(BIN)/pip install -q -r requirements.txt -e .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -c requirements.txt -e '.[dev,postgres,redis]'
	@touch $@
