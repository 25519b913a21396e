PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet -c constraints.txt -e

.PHONY: demo test lint docs bench notebooks handouts lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-package: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/with-dev .venv/with-notebooks: .venv/with-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@

demo: .venv/with-package
	$(BIN)/anthropometry measure fixtures/demo -o build/demo/results.csv --report build/demo/report
	$(BIN)/anthropometry evaluate build/demo/results.csv --truth fixtures/demo/tape.csv --brief
	@echo
	@echo "The demo's people are rendered. Their results are in build/demo/results.csv."
	@echo "Open build/demo/report/index.html to see their outlines, measurements and sizes."

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/with-dev
	$(BIN)/mkdocs build --strict

test: lint docs
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

bench: .venv/with-dev
	$(BIN)/python -m benchmarks $(TOPICS)

notebooks: .venv/with-notebooks
	$(BIN)/jupyter lab notebooks

handouts: .venv/with-dev
	$(BIN)/python notebooks/solutions/build_handouts.py

# Pins what is installed now, without local version labels such as torch's +cpu.
lock:
	$(BIN)/python -m pip freeze --exclude-editable --exclude uv | sed 's/+.*//' > constraints.txt
