PYTHON ?= python3
VENV := .venv
READY := $(VENV)/.ready
export PATH := $(abspath $(VENV))/bin:$(PATH)
# Recipes go through the shell, so that they see the PATH above.
SHELL := bash

.PHONY: install demo demo-down lint test-fast test checks test-lab test-full bench docs wheel lock

install: $(READY)

$(READY): requirements/dev.txt pyproject.toml
	PYTHON=$(PYTHON) .ci/make-venv $(VENV)
	pip install --quiet --require-hashes -r requirements/dev.txt
	pip install --quiet --no-deps --no-build-isolation --editable .
	python -m compileall -q ctl/aictl plugins
	touch $@

demo: $(READY)
	aictl lab up demo --example campus
	aictl -C demo apply --yes
	aictl -C demo kubectl -- get nodes
	aictl -C demo status

demo-down: $(READY)
	aictl -C demo lab down

lint: $(READY)
	ruff check .
	ruff format --check .
	mypy
	lint-imports
	ansible-lint --offline

test-fast: $(READY)
	pytest tests/unit -m 'not full and not slow' --numprocesses=auto --dist=loadfile

# Side by side, because a fresh machine spends its first minutes on the lab's downloads.
test: $(READY)
	$(MAKE) --no-print-directory --jobs=2 checks test-lab

checks: lint
	pytest tests/unit -m 'not full'

test-lab: $(READY)
	pytest tests/lab -m 'not full' --durations=10

test-full: lint
	pytest

bench: $(READY)
	python bench/run.py
	python bench/join.py
	python bench/day2.py
	python bench/cache.py
	python bench/verify.py
	python bench/roster.py
	python bench/workspaces.py
	python bench/inventory.py
	python bench/monitoring.py
	python bench/scale.py
	python bench/failover.py

docs: $(READY)
	python docs/reference/generate.py

wheel: $(READY)
	hatchling build --target wheel
	cd packaging/student && hatchling build --target wheel --directory ../../dist

# Needs uv.
LOCK := uv pip compile --quiet --universal --generate-hashes --no-header --python-version 3.11 pyproject.toml
lock:
	$(LOCK) --extra dev --extra lab -o requirements/dev.txt
	$(LOCK) --constraint requirements/dev.txt --no-annotate -o requirements/runtime.txt
