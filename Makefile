PYTHON ?= python3
BIN = .venv/bin
PINNED = --quiet --constraint constraints.txt

.PHONY: run test check benchmark lowest

# make run DATA=path/to/session
run: .venv/installed
	$(BIN)/spikelens serve $(DATA)

# Two processes fill two cores, and further threads of theirs would only spin.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/checked && mkdir -p build/checked
	cp -Rp src/spikelens build/checked/ && cp -Rp analysis dashboard build/checked/spikelens/
	$(BIN)/mypy
	PYTHONPATH=build/checked $(BIN)/lint-imports

benchmark: .venv/installed-dev
	$(BIN)/python benchmarks/all.py

# Installs the lowest version that pyproject.toml allows of each dependency, and starts the product.
LOWEST = build/lowest
lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[cluster,figures]"
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) pytest hypothesis openpyxl
	$(LOWEST)/bin/pytest --quiet tests/lowest.py tests/analysis/data/test_awkward_formats.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Spikelens into .venv; this takes a minute or two."
	$(BIN)/python -m pip install $(PINNED) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Spikelens and its test tools into .venv."
	$(BIN)/python -m pip install $(PINNED) uv
	$(BIN)/uv pip install --python .venv $(PINNED) --editable ".[dev]"
	@touch $@ .venv/installed
