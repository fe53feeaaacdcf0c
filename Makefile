PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-bounds lint docs check-install lock

demo: $(VENV)/installed
	$(BIN)/python examples/demo.py

# In the order of the folders, the short doctests come last and keep every worker busy to the end.
test: $(VENV)/installed-dev
	$(BIN)/pytest -q -n auto --dist loadfile --no-loadscope-reorder

# Kernels have no bounds checks of their own. The cache keeps these builds apart.
# The tests of interfaces reach no further kernels, so they are left out.
INTERFACES := server cli execution stored test_docs.py test_site.py viz/test_report_in_browser.py
test-bounds: $(VENV)/installed-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n auto --dist loadfile $(INTERFACES:%=--ignore=tests/%)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed-dev
	$(BIN)/python tools/reference.py
	$(BIN)/zensical build --clean --strict

# CHECKS picks some, such as CHECKS="wheel --python 3.12".
check-install: $(VENV)/installed-dev
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python tools/check_install.py $(CHECKS)

lock: $(VENV)/installed
	$(BIN)/pip install -q uv
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.lock

$(VENV)/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -c requirements.lock -e .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install -q -c requirements.lock -e '.[dev]'
	touch $@
