PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-all test-servers lint docs bench scale simulate ready curves behaviour measuring drift students vllm

demo: .venv/installed
	@$(BIN)/affectbench demo
	@echo "To type 'affectbench' as above, first run: source $(BIN)/activate"
	@$(BIN)/affectbench up

# The unit tests, and one pass through each of the two jobs.
test: .venv/installed-dev
	$(PYTEST) tests/integration/test_both_jobs.py tests/unit $(ARGS)

test-all: .venv/installed-dev
	$(PYTEST) $(ARGS)

# The real servers of vLLM and Ollama, on a CPU. They take 4 GB, and Ollama needs micromamba.
SERVERS ?= $(CURDIR)/.venv-servers
test-servers: .venv/installed-dev
	test -x $(SERVERS)/vllm/bin/vllm-on-cpu || PYTHON=$(PYTHON) tests/servers/install_vllm.sh $(SERVERS)/vllm
	test -x $(SERVERS)/ollama/bin/ollama || micromamba create -q -y -p $(SERVERS)/ollama -c conda-forge 'ollama=*=cpu*'
	AFFECTBENCH_VLLM=$(SERVERS)/vllm/bin/vllm-on-cpu PATH="$$PATH:$(SERVERS)/ollama/bin" \
	  $(BIN)/pytest tests/servers/check_servers.py $(ARGS)

bench: .venv/installed-dev
	$(BIN)/python benchmarks/run.py $(ARGS)

scale: .venv/installed-dev
	$(BIN)/python benchmarks/scale.py $(ARGS)

simulate: .venv/installed-dev
	$(BIN)/python benchmarks/simulations.py $(ARGS)

ready: .venv/installed-dev
	$(BIN)/python benchmarks/ready_head.py

curves: .venv/installed-dev
	$(BIN)/python benchmarks/few_labels.py

behaviour: .venv/installed-dev
	$(BIN)/python benchmarks/behaviour.py $(ARGS)

measuring: .venv/installed-dev
	@$(PIP) install --constraint constraints.txt --editable '.[peers]'
	$(BIN)/python benchmarks/measuring.py $(ARGS)

drift: .venv/installed-dev
	$(BIN)/python benchmarks/drift.py $(ARGS)

students: .venv/installed-dev
	$(BIN)/python benchmarks/students.py $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

# Regenerates docs/reference, and builds the manual into site/.
docs: .venv/installed-dev
	$(BIN)/python docs/generate_reference.py
	$(BIN)/python -m mkdocs build --strict

# Its dependencies conflict with Prefect's, so it gets an environment of its own.
vllm:
	$(PYTHON) -m venv .venv-vllm
	.venv-vllm/bin/python -m pip install 'vllm>=0.33,<0.34'

$(BIN)/python:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("affectbench needs Python 3.11 to 3.14. Name one: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time takes a few minutes."
	@$(PIP) install --constraint constraints.txt --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time takes a few minutes."
	@$(PIP) install --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/installed
