PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv --quiet

.PHONY: demo test lint wheel git-url lowest newest performance

demo: .venv/installed
	$(BIN)/imsetlp learn examples/garden.csv

test: .venv/installed-dev
	$(BIN)/pytest -n 2 -q -rfEs

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# These two install the project in a clean environment, and use it there.
wheel: .venv/installed-dev
	$(UV) build --clear --python $(BIN)/python
	.ci/try-install dist/*.whl

git-url: .venv/installed-dev
	.ci/try-install "git+file://$(CURDIR)"

# These two run the tests on the lowest declared versions of the libraries, and on the newest.
# make newest PYTHON=python3.15
lowest: PINS := --constraints build/lowest.txt
lowest: build/lowest.txt
lowest newest: $(BIN)/uv
	$(UV) venv --clear --python $(PYTHON) build/$@
	$(UV) pip install --compile-bytecode --python build/$@ $(PINS) --editable '.[dev]'
	build/$@/bin/pytest -n 2 -q -rfEs

build/lowest.txt: pyproject.toml | $(BIN)/uv
	mkdir -p build
	$(UV) pip compile $< --extra all --resolution lowest-direct --no-deps --upgrade -o $@

# make performance CORPUS=folder GOBNILP="binary ..." BENE=data2net.sh BLIP=blip.jar
performance: .venv/installed-dev
	$(BIN)/python -m benchmarks.run $(CORPUS) --page --save build --bene $(BENE) \
		$(addprefix --gobnilp ,$(GOBNILP)) $(addprefix --tier ,core fresh hard unlimited)
	$(BIN)/python -m benchmarks.no_limit $(CORPUS) --page --blip $(BLIP)
	$(BIN)/python -m benchmarks.targets $(CORPUS) --page
	$(BIN)/python -m benchmarks.answers $(CORPUS) --page

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

.venv/installed-dev: pyproject.toml | $(BIN)/uv
	$(UV) pip install --compile-bytecode --python .venv --editable '.[dev]'
	touch $@ .venv/installed
