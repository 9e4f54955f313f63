# Every target sets up what it needs in .venv. Only Python 3.11 or later and make are assumed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
EXAMPLE := build/spam.csv --truth label --positive spam
GOAL := maximize recall where specificity >= 0.99

.PHONY: demo test lint validity bench bench-large

demo: $(VENV)/.product
	@mkdir -p build
	$(BIN)/python examples/make_spam.py build/spam.csv
	$(BIN)/cutline evaluate $(EXAMPLE) --score new
	@echo
	$(BIN)/cutline choose $(EXAMPLE) --score new --goal '$(GOAL)'
	@echo
	$(BIN)/cutline report $(EXAMPLE) --score new --by channel --cost fp=20,fn=1 --output build/report.html
	@echo
	$(BIN)/cutline choose $(EXAMPLE) --score new --goal '$(GOAL)' --save build/policy.json > /dev/null
	@rm -f build/monitor.html
	$(BIN)/python -m examples.make_weeks build/weeks
	@echo 'In these synthetic weeks the model drifts from 2025-04-28 on. The demo needs an alarm, which is exit code 1.'
	$(BIN)/cutline monitor build/policy.json build/weeks --truth label --score new --time day --every week \
		--output build/monitor.html; test $$? -eq 1
	@grep -q 'is broken since 2025-04-28' build/monitor.html

test: $(VENV)/.tensors
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

validity: $(VENV)/.peers
	$(BIN)/python -m validity

bench: $(VENV)/.peers
	$(BIN)/python -m benchmarks

bench-large: $(VENV)/.peers
	$(BIN)/python -m benchmarks.large

$(VENV)/.product: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --upgrade 'pip>=25.1'
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q src
	@touch $@

$(VENV)/.test: $(VENV)/.product
	$(INSTALL) --group test
	@touch $@

$(VENV)/.lint $(VENV)/.peers $(VENV)/.tensors: $(VENV)/.%: $(VENV)/.test
	$(INSTALL) --group $*
	@touch $@
