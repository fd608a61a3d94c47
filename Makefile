# Each target sets up .venv as needed. Python 3.11 or later is all that must be installed.
PYTHON ?= python3
PIP = .venv/bin/python -m pip --disable-pip-version-check
INSTALL = $(PIP) install --quiet --constraint constraints.txt
TORCH = $(shell sed -n 's/^torch==//p' constraints.txt)

.PHONY: run test lab bench notebooks

run: .venv/.base
	.venv/bin/portrayal run

test: .venv/.dev
	.venv/bin/pytest

lab: .venv/.base
	.venv/bin/jupyter lab notebooks

bench: .venv/.bench
	.venv/bin/python benchmarks/run.py

# Refreshes what is committed. Without the texts, no sentence of a book can reach an output.
notebooks: export PORTRAYAL_TEXTS = $(CURDIR)/.venv/no-texts
notebooks: run
	.venv/bin/python scripts/refresh_notebooks.py

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

# On Linux, PyPI's torch brings gigabytes of CUDA. Without an NVIDIA GPU, take the CPU build: from
# pip's own sources if they offer it, and otherwise from PyTorch's index.
.venv/.base: pyproject.toml constraints.txt | .venv/bin/pip
	@echo "Installing into .venv. The first time, this takes a few minutes."
	@if [ "$$(uname -s)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		if $(PIP) index versions torch 2>/dev/null | grep -qF '$(TORCH)+cpu'; \
		then $(INSTALL) --no-deps 'torch==$(TORCH)+cpu'; \
		else $(INSTALL) --no-deps --index-url https://download.pytorch.org/whl/cpu torch; fi; \
	fi
	$(INSTALL) --editable .
	@touch $@

.venv/.dev: .venv/.base
	$(INSTALL) --editable '.[cluster,dev]'
	@touch $@

# The peer's ONNX and OpenVINO back ends need an older transformers, so they get an environment of their own.
.venv/.bench: .venv/.base benchmarks/backends.txt
	$(INSTALL) --editable '.[bench]'
	.venv/bin/python -m venv .venv/backends
	echo $(CURDIR)/.venv/lib/python3*/site-packages > "$$(echo .venv/backends/lib/python3*/site-packages)/ours.pth"
	.venv/backends/bin/pip install --quiet --no-deps --requirement benchmarks/backends.txt
	@touch $@
