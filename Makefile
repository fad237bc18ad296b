PYTHON ?= python3
VENV ?= .venv
DATA ?= $(PUBLIC_DATA)
BIN := $(VENV)/bin
# Some of the pinned versions have no wheels for older or Intel Macs, so there pip chooses.
PINS := $(if $(filter Linux,$(shell uname -s)),--constraint constraints.txt)
INSTALL := $(BIN)/python -m pip install --quiet $(PINS) --editable
# The tests check manifests with it. It caps Pillow below our version, so it cannot be in an extra.
IIIF_CHECKER := $(BIN)/python -m pip install --quiet --no-deps iiif-prezi3==3.1.1
# Tests start hundreds of processes, each of which would otherwise compile Saltic again.
unexport PYTHONDONTWRITEBYTECODE
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal
ON_POSTGRES := tests/index tests/search tests/curation tests/teaching/test_training.py \
	tests/collection/test_annotation.py tests/collection/test_trash.py tests/webui/test_publishing.py \
	tests/jobs/test_families.py

.PHONY: demo test test-cluster lint bench

# Crawl the sample site or, with URL=..., a real one, and serve the result.
demo: $(VENV)/.saltic
ifdef URL
	$(BIN)/saltic crawl "$$URL" --serve
else
	$(BIN)/saltic demo -c saltic-demo
endif

test: $(VENV)/.dev
	$(PYTEST) -m "not cluster"

# Needs the programs that .ci/install-cluster installs.
test-cluster: $(VENV)/.cluster
	$(BIN)/pytest -m cluster
	$(BIN)/pytest -p tests.distributed.on_postgres $(ON_POSTGRES)

lint: $(VENV)/.cluster
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is the folder of public data sets that docs/benchmarks.md describes.
bench: $(VENV)/.cluster
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m benchmarks "$(DATA)" $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.saltic: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	$(IIIF_CHECKER)
	@touch $@

$(VENV)/.cluster: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev,cluster]"
	$(IIIF_CHECKER)
	@touch $@
