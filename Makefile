PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
# On all cores, unlike pip. Like pip, it passes over files that are not meant to compile.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j0 .venv/lib || true
IN_PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder
# Idle OpenMP and BLAS threads would take the cores from the other processes' tests.
NO_SPINNING := OMP_WAIT_POLICY=PASSIVE OPENBLAS_THREAD_TIMEOUT=4
EVORAY_ISOLATE ?= ../shared/tools/isolated
CLOUD := build/cloud
UV := $(CLOUD)/tools/bin/uv
LAUNCH := tests/cluster/cloud/launch

.PHONY: demo docs test pytest test-cloud test-gpus test-ray test-s3 test-slurm lint bench constraints

demo: .venv/base
	$(BIN)/evoray demo

# The linters and the manual's build use the moments in which tests wait for Ray.
test: .venv/dev
	$(MAKE) --jobs 2 pytest lint docs

pytest: .venv/dev
	$(BIN)/python -m compileall -q evoray
	$(NO_SPINNING) $(BIN)/python -m pytest $(IN_PARALLEL)

# Each provider gets a new environment with its documented install alone, and a node's environment.
test-cloud: test-cloud-aws test-cloud-gcp test-cloud-azure test-gpus

test-gpus: .venv/dev
	sh $(EVORAY_ISOLATE) $(BIN)/python -m pytest --confcutdir $(LAUNCH) $(LAUNCH)/test_gpus.py

test-cloud-%: $(CLOUD)/tools
	$(PYTHON) -m venv --clear $(CLOUD)/$*
	$(CLOUD)/$*/bin/python -m pip install --quiet --no-compile --editable ".[$*]" pytest pytest-timeout
	$(UV) venv --quiet --clear --seed --python $(CLOUD)/tools $(CLOUD)/$*-node
	$(CLOUD)/$*/bin/python $(LAUNCH)/set_up_node.py $* $(CLOUD)/$*-node
	sh $(EVORAY_ISOLATE) $(CLOUD)/$*/bin/python -m pytest --confcutdir $(LAUNCH) \
		$(LAUNCH)/test_installs.py $(LAUNCH)/test_$*.py

$(CLOUD)/tools:
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet uv
	$(UV) pip install --quiet --python $@ "moto[server]"

# The oldest and the newest Ray. A version joins PROVEN, in cluster/ray_versions.py, once it passes.
RAY_VERSIONS ?= 2.52 2.61
RAY_TESTS ?= real_head or keeps_to_loopback or ray_client or user_started or killed_twenty
test-ray: $(RAY_VERSIONS:%=build/ray-%/site-packages)
	for packages in $^; do PYTHONPATH=$(CURDIR):$(CURDIR)/$$packages $(BIN)/python -m pytest \
		-m '' --timeout 900 -k '$(RAY_TESTS)' tests/cluster/test_clusters.py \
		tests/cluster/jobs/test_on_a_head.py || exit; done

test-s3: build/s3
	PYTHONPATH=$(CURDIR):$(CURDIR)/$< $(BIN)/python -m pytest -m slow tests/storage

test-slurm: | .venv/dev
	$(BIN)/python -m pytest -m slow --timeout 900 tests/cluster/slurm

build/ray-%/site-packages: | .venv/dev
	$(BIN)/python -m pip install --quiet --no-deps --target $@ 'ray==$*.*'

build/s3: | .venv/dev
	$(BIN)/python -m pip install --quiet --target $@ s3fs 'moto[s3]' flask flask-cors

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# To read it: python3 -m http.server --bind 127.0.0.1 --directory build/manual/site
docs: .venv/dev
	$(BIN)/python -m docs.site

bench: .venv/dev
	$(BIN)/python -m compileall -q evoray
	$(BIN)/python -m benchmarks --publish

# Pins the newest versions that pyproject.toml allows. Run it on the oldest supported Python.
constraints:
	$(PYTHON) -m venv --clear build/constraints
	build/constraints/bin/python -m pip install --quiet --editable ".[dev]" "$$(grep '^torch==' constraints.txt)"
	build/constraints/bin/python -m pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "evoray needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	$(COMPILE)
	touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	$(COMPILE)
	touch $@ .venv/base
