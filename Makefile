PYTHON ?= python3
BIN := .venv/bin

.PHONY: bench docs suites demo test lint gpu-check

# If .venv holds a Paddle other than a released CPU wheel, it is kept, and no torch is put beside it.
OWN_PADDLE := $(BIN)/pip list --format freeze | grep -i '^paddlepaddle' | grep -vx 'paddlepaddle==[1-9][0-9.]*'

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	if $(OWN_PADDLE); then $(BIN)/pip install --quiet --editable ".[cluster,dev]"; \
	else $(BIN)/pip install --quiet --constraint constraints.txt --editable ".[cpu,cluster,dev]"; fi
	touch $@

demo: .venv/installed
	rm -rf logs/demo
	$(BIN)/python -m apitest --mode cinn_vs_dygraph api_configs/demo.txt --log-dir logs/demo

test: .venv/installed
	$(BIN)/python -m pytest -q -n 2

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python benchmarks/everything.py
	$(BIN)/python benchmarks/features.py

docs: .venv/installed
	$(BIN)/python docs/generate_bug_list.py > docs/paddle-bugs.md

# Regenerates the files of api_configs/ that SUITES names; by default, all that are generated.
suites: .venv/installed
	$(BIN)/python -m apitest.corpus.build $(SUITES)

# Runs from the checkout with the Python at hand. GPU is the device's number.
GPU ?= 0
ON_GPU := TORCHINDUCTOR_COMPILE_THREADS=1 $(PYTHON) -m apitest --gpus $(GPU)

gpu-check:
	rm -rf logs/gpu-check
	$(ON_GPU) --mode kernel api_configs/kernels.txt --values all --workers-per-gpu 8 --log-dir logs/gpu-check/check
	$(PYTHON) -m apitest.kernels.grid > logs/gpu-check/grid.txt
	-$(ON_GPU) --mode kernel_warm logs/gpu-check/grid.txt --workers-per-gpu 8 --log-dir logs/gpu-check/warm
	$(ON_GPU) --mode kernel_bench logs/gpu-check/grid.txt --log-dir logs/gpu-check/bench
