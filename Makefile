PYTHON ?= python3.15
# Some of the benchmarks' peers have no build for the Python above.
PEER_PYTHON ?= python3.13
BIN := .venv/bin
BENCHMARKS := similarity languages wikiri match records search dedupe dedupe_records summarize study extract build entry_points review

.PHONY: demo test test-integrations lint bench models $(BENCHMARKS:%=bench-%)

demo: .venv/ready
	$(BIN)/voisin compare "The shop is open" "The store is now open"
	$(BIN)/voisin compare "Le musée est ouvert" "Le musée n'est pas ouvert" --explain
	$(BIN)/voisin match examples/en/summaries.csv examples/en/articles
	$(BIN)/voisin match examples/fr/summaries.csv examples/fr/articles

test: .venv/ready-dev
	$(BIN)/pytest -q

# The tests that need PyTorch or another large library, which `make test` deselects.
test-integrations: .venv/ready-integrations
	$(BIN)/pytest -q -m integration tests/integrations

lint: .venv/ready-dev node_modules/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# These read the data that docs/benchmarks/README.md describes.
bench: $(BENCHMARKS:%=bench-%)

$(BENCHMARKS:%=bench-%): bench-%: .venv/ready-bench .venv-peers/ready
	$(BIN)/python -m benchmarks.$*

# Downloads two teacher models, and caches the transformer's output in build/bench/teacher.
models: .venv/ready-models
	$(BIN)/python -m scripts.build_models

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/ready-dev .venv/ready-integrations .venv/ready-bench .venv/ready-models: .venv/ready-%: .venv/ready
	$(BIN)/python -m pip install --quiet --editable . --group $*
	touch $@

node_modules/ready: package-lock.json
	npm ci --silent
	touch $@

.venv-peers/ready: pyproject.toml
	$(PEER_PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --upgrade pip
	.venv-peers/bin/python -m pip install --quiet --group peers
	touch $@
