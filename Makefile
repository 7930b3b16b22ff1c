# Every target sets up what it needs, so each works in a fresh clone.
#   make bench BENCH="-k gaussian"    make bench BENCH=benchmarks/test_core.py
#   make test TESTS="-x -k merge"     make fuzz FUZZ=arff FUZZ_SECONDS=60

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
KERNEL_SOURCES := $(wildcard $(addprefix fastnb/kernels/*/*.,pyx pxd h))
KERNEL_TESTS ?= tests/kernels/test_kernels.py tests/models/test_bad_input.py tests/text/test_text_kernels.py \
	tests/engine/test_sparse_form.py tests/engine/test_back_ends.py tests/mixed/test_density_sums.py \
	tests/engine/test_screen.py tests/engine/test_frames.py tests/evaluation/test_cross_validation.py \
	tests/models/test_decisions.py tests/text/test_own_tokens.py tests/models/test_mapped.py
FUZZ ?= $(basename $(notdir $(shell grep -l atheris.Fuzz fuzz/*.py)))
FUZZ_SECONDS ?= 600

INSTALLED := .venv/.installed
PEERS := .venv/.peers
FUZZER := .venv/.fuzzer
BUILT := .venv/.built

export MLFLOW_DISABLE_TELEMETRY := true

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# What `make interop` tries the models with, each set in an environment of its own.
INTEROP_oldest := "scikit-learn==1.4.*" "numpy==2.0.*" "scipy==1.13.*" "pandas==2.2.*"
INTEROP_tools := scikit-learn shap mlflow-skinny skops pandas

.PHONY: demo check test interop lint bench sanitize fuzz clean

demo: $(BUILT)
	"$(BIN)/python" examples/demo.py

check: $(BUILT) lint
	FASTNB_DATA= "$(BIN)/python" -m pytest -q -n auto --quick -rf $(TESTS)

test: $(BUILT)
	"$(BIN)/python" -m pytest $(TESTS)

interop: $(BUILT) build/interop/oldest/.installed build/interop/tools/.installed
	build/interop/tools/bin/python -c "import mlflow.sklearn, shap"
	for name in oldest tools; do \
		build/interop/$$name/bin/python -m pytest -q tests/models/test_other_tools.py || exit; \
	done

lint: $(INSTALLED)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	PATH="$(BIN):$$PATH" cython-lint $(filter-out %.h,$(KERNEL_SOURCES))
	"$(BIN)/mypy"

bench: $(BUILT) $(PEERS)
	"$(BIN)/python" -m pytest -o testpaths=benchmarks --benchmark-quiet $(BENCH)

# `python -m` imports the copy, not the installed package. Python itself is not instrumented, so
# the runtime is preloaded, and told to ignore what the interpreter keeps until it exits.
sanitize: $(INSTALLED)
	rm -rf build/sanitize/fastnb build/sanitize/tests
	mkdir -p build/sanitize
	cp -Rp fastnb tests setup.py pyproject.toml README.md LICENSE build/sanitize
	rm -f build/sanitize/fastnb/kernels/*/*.so
	cd build/sanitize && CFLAGS="$(SANITIZERS)" LDFLAGS="$(SANITIZERS)" \
		"$(BIN)/python" setup.py --quiet build_ext --inplace
	cd build/sanitize && LD_PRELOAD="$$($(CC) -print-file-name=libasan.so)" PYTHONMALLOC=malloc \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		"$(BIN)/python" -m pytest --capture=sys $(KERNEL_TESTS)

# An input that fails is kept in build/fuzz, beside each fuzzer's corpus.
fuzz: $(BUILT) $(FUZZER)
	for name in $(FUZZ); do \
		"$(BIN)/python" fuzz/$$name.py build/fuzz/$$name -artifact_prefix=build/fuzz/$$name- \
			-max_total_time=$(FUZZ_SECONDS) -timeout=10 || exit; \
	done

clean:
	rm -rf build dist .benchmarks .hypothesis .mypy_cache .pytest_cache .ruff_cache
	rm -f fastnb/kernels/*/*.so $(BUILT)
	find . -name .venv -prune -o -name __pycache__ -prune -exec rm -rf {} +

# Installing compiles the kernels too, so only later changes need the incremental build.
$(INSTALLED): pyproject.toml setup.py
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --editable ".[dev]"
	touch $@ $(BUILT)

$(BUILT): $(KERNEL_SOURCES) | $(INSTALLED)
	@test $@ -nt "$$(ls -t $^ | head -n 1)" || "$(BIN)/python" setup.py --quiet build_ext --inplace
	touch $@

build/interop/%/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet pytest hypothesis pyarrow $(INTEROP_$*)
	touch $@

$(PEERS): $(INSTALLED)
	"$(BIN)/python" -m pip install --quiet --editable ".[dev,bench]"
	touch $@

$(FUZZER): $(INSTALLED)
	"$(BIN)/python" -m pip install --quiet --editable ".[dev,fuzz]"
	touch $@
