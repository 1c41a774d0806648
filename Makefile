PYTHON ?= python3
EDITION ?= en
BIN := .venv/bin
READY := .venv/.ready
# The matrices are tiny, so BLAS threads would only fight the test workers.
export OPENBLAS_NUM_THREADS ?= 1

BUILD = $(BIN)/stepcheck build $@ manuscript --output build --edition $(EDITION) \
	$(if $(filter 1,$(DRAFT)),--draft) $(if $(PAPER),--paper $(PAPER)) $(if $(ONLY),--only $(ONLY))

.PHONY: help setup test pdf html tex serve status mutate bench lint

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile

setup: $(READY) ## Only create .venv, which the other targets do when they need it

test: $(READY) ## Check every formula, and test the checker
	$(BIN)/pytest --stepcheck-prove --numprocesses auto --maxprocesses 4 --dist loadfile

pdf: $(READY) ## Write build/manual-en.pdf; takes EDITION=ja, DRAFT=1, PAPER=letter and ONLY=4.9
	$(BUILD)

html: $(READY) ## Write build/html/en/index.html
	$(BUILD)

tex: $(READY) ## Write build/manual-en.tex
	$(BUILD)

serve: $(READY) ## Re-check on every save, with a preview on localhost
	$(BIN)/stepcheck watch manuscript

status: $(READY) ## Count exercises and verdicts, and list skips and stale translations
	$(BIN)/stepcheck status manuscript

mutate: $(READY) ## Plant typos and list those that survive; takes FILES=... and SAMPLE=30
	$(BIN)/stepcheck mutate $(or $(FILES),manuscript) $(if $(SAMPLE),--sample $(SAMPLE))

bench: $(READY) ## Time each interface beside the release and the peers; takes ROWS='cold edit' and PAGES='4.*'
	test -d build/peers || $(BIN)/pip install --quiet --target build/peers sybil myst-parser
	$(BIN)/python -m compileall -q tools
	set -f; PYTHONPATH=$(CURDIR)/build/peers $(BIN)/python -m bench manuscript \
		$(if $(PAGES),--pages $(PAGES)) $(if $(ROWS),--rows $(ROWS))

lint: $(READY) ## Run ruff on all code and mypy on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes -r requirements.lock
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --editable .
	$(BIN)/python -m compileall -q tools
	touch $@
