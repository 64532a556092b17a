# Needs only Python 3.11 or later. The locked dependencies go into .venv.
PYTHON ?= python3
UV := .uv/bin/uv
RUN := $(UV) run --locked
# Containers often set this, and every process that a test starts would compile its imports anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo dashboard test lint setup

demo: $(UV)
	$(RUN) --no-dev streambss demo

dashboard: $(UV)
	$(RUN) --no-dev --extra dashboard streambss demo --dashboard

test: $(UV)
	$(RUN) $(EXTRAS) pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) lint-imports --no-cache --no-logo
	$(RUN) --all-extras mypy

setup: $(UV)
	$(UV) sync --locked --all-extras

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv
