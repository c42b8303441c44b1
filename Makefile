# `make demo` and `make test` set up all they need in .venv.
PYTHON ?= python3
BIN := .venv/bin
# The tests run against this release of PyTorch.
TORCH := torch==2.13.0

.PHONY: demo install test check bench

demo: install
	$(BIN)/nptas demo

install: .venv/.core

test: check
	$(BIN)/pytest

check: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.dev
	$(BIN)/python benchmarks/speed.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[serve]"
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev,neural,study,serve,cluster]" $(TORCH)
	touch $@
