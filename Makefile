PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEV_INSTALLED := .venv/.dev-installed
PYTORCH := .venv-pytorch

.PHONY: install demo demo-pacs lint check test bench

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

$(DEV_INSTALLED): $(INSTALLED) requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

demo: $(INSTALLED)
	$(BIN)/python pipelines/demo.py

demo-pacs: $(INSTALLED)
	$(BIN)/keras-covid pipeline pipelines/phantom_demo.toml
	$(BIN)/python pipelines/round_trip.py exports/demo runs/round_trip

lint: $(DEV_INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m "not slow"

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

$(PYTORCH)/.installed: benchmarks/speed/requirements-pytorch.txt
	$(PYTHON) -m venv $(PYTORCH)
	$(PYTORCH)/bin/pip install --quiet -r $<
	touch $@

bench: $(INSTALLED) $(PYTORCH)/.installed
	$(BIN)/python -m benchmarks.speed --pytorch $(PYTORCH)/bin/python $(BENCH)
