# `make help` lists the targets. In an activated conda environment made from environment.yml,
# `make VENV=$CONDA_PREFIX` uses that environment in place of .venv.

PYTHON ?= python3
VENV ?= .venv
RUNS ?= all
BIN := $(VENV)/bin

ifneq ($(wildcard ../shared/data),)
export CHEMOSENSE_MIRROR ?= $(abspath ../shared/data)
endif

INSTALLED := $(VENV)/chemosense-installed

.PHONY: all data test lint lab full bench calibrate pin lock help

all: $(INSTALLED) ## execute the runs of every paper, write results/ and print the scorecard
	$(BIN)/chemosense compare -f data/compare-subset.yaml
	$(BIN)/chemosense run

data: $(INSTALLED) ## fetch and verify the downloads
	$(BIN)/chemosense data

test: lint ## lint, type-check and test, executing every run once
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal -m "not suite"
	$(BIN)/pytest -q -m suite

lint: $(INSTALLED) ## ruff on all code, mypy on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: $(INSTALLED) ## open JupyterLab on copies of the notebooks, in lab/
	$(BIN)/chemosense notebooks lab
	test -e lab/data || ln -s ../data lab/data  # a kernel starts in lab/, and the manual's paths begin with data/
	$(BIN)/jupyter-lab lab

full: $(INSTALLED) ## every drug and 999 permutations, into results-full/ (hours)
	$(BIN)/chemosense compare --out results-full
	$(BIN)/chemosense run -p exhaustive true -p n_permutations 999 --out results-full

bench: $(INSTALLED) ## time each method beside its peers; ONLY="svm pcr" picks some
	$(BIN)/python -m benchmarks $(ONLY)

calibrate: $(INSTALLED) ## measure error rates and coverage by simulation; ONLY="noise power" picks some
	$(BIN)/python -m scripts.calibrate $(ONLY)

pin: $(INSTALLED) ## execute every run, or RUNS="RUN ...", and accept its numbers: pins, notebooks, README
	$(BIN)/chemosense run $(RUNS)
	$(BIN)/python -m chemosense.suite.repin results $(RUNS)
	$(BIN)/python -m chemosense.prediction.transfer

lock: ## choose the locked versions again, with uv
	uv pip compile -q pyproject.toml --extra test --universal --python-version 3.11 --upgrade --no-header \
		--no-annotate -o requirements.lock

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-9s %s\n", $$1 == "all" ? "" : $$1, $$2 }' Makefile

$(INSTALLED): pyproject.toml requirements.lock
ifeq ($(wildcard $(VENV)/conda-meta),)
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Python 3.11 to 3.14 is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q --compile -r requirements.lock
endif
	$(BIN)/pip install -q --no-deps --no-build-isolation -e .
	touch $@
