PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint setup stubs constraints

demo: build/wordnet.txt | setup
	$(BIN)/coablate run examples/demo/study.yaml --out build/demo

test: setup .venv/minio/bin/minio
	PATH="$(CURDIR)/.venv/minio/bin:$$PATH" $(BIN)/pytest

lint: .venv/installed
	$(BIN)/buf lint protos
	$(BIN)/python scripts/stubs.py --check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/installed
	$(BIN)/coablate setup

stubs: .venv/installed
	$(BIN)/python scripts/stubs.py

constraints: .venv/installed
	$(BIN)/pip list --format=freeze --exclude-editable --exclude pip | sed 's/+cpu$$//' > constraints.txt

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "coablate needs Python 3.11 or newer. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[all,dev]'
	touch $@

.venv/minio/bin/minio: | .venv/installed
	$(BIN)/python scripts/install_minio.py $@

build/wordnet.txt: examples/demo/build_corpus.py | setup
	$(BIN)/python $< $@
