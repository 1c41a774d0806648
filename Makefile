PYTHON ?= python3
EDITION ?= en
BIN := .venv/bin
READY := .venv/.ready
BUILD = $(BIN)/stepcheck build $@ manuscript --output build --edition $(EDITION) $(if $(filter 1,$(DRAFT)),--draft)

.PHONY: help test pdf html tex

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile

test: $(READY) ## Check every formula, and test the checker
	$(BIN)/pytest

pdf: $(READY) ## Write build/manual-en.pdf
	$(BUILD)

html: $(READY) ## Write build/html/en/index.html
	$(BUILD)

tex: $(READY) ## Write build/manual-en.tex
	$(BUILD)

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes -r requirements.lock
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --editable .
	touch $@
