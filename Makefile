PYTHON ?= python3
PORT ?= 8000
# How many tests run side by side. With 0, they run in pytest's own process.
PROCESSES ?= logical
BIN := .venv/bin
# Without bytecode, each process would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo serve install dev test test-slow lint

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
