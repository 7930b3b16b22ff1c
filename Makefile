# Every target sets up what it needs, so each works in a fresh clone.
#   make bench BENCH="-k gaussian"    make bench BENCH=benchmarks/test_core.py
#   make test TESTS="-x -k merge"     make fuzz FUZZ=arff FUZZ_SECONDS=60

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PIP := "$(BIN)/python" -m pip install --quiet --no-compile
KERNEL_SOURCES := $(shell find fastnb/kernels -name '*.pyx' -o -name '*.px[di]' -o -name '*.h')
PARALLEL := -n auto --dist loadgroup --no-loadscope-reorder  # clusters stay last
KERNEL_TESTS ?= tests/kernels tests/engine tests/text tests/mixed tests/sequences \
	tests/models/test_bad_input.py tests/models/test_decisions.py tests/models/test_mapped.py tests/evaluation/test_cross_validation.py
FUZZ ?= $(basename $(notdir $(shell grep -l atheris.Fuzz fuzz/*.py)))
FUZZ_SECONDS ?= 600

# Marks of what .venv has: the package, then each extra that a target has asked for.
INSTALLED := .venv/.installed
BUILT := .venv/.built
DEV := .venv/.with-dev

export MLFLOW_DISABLE_TELEMETRY := true
# Modules are compiled when first imported. If that were not kept, each subprocess would do it again.
unexport PYTHONDONTWRITEBYTECODE

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# What `make interop` tries the models with, each set in an environment of its own.
INTEROP_oldest := "scikit-learn==1.4.*" "numpy==2.0.*" "scipy==1.13.*" "pandas==2.2.*"
INTEROP_tools := scikit-learn shap mlflow-skinny skops pandas

FLOOR_TESTS ?= tests/cli tests/io tests/export tests/mixed/test_mixed_input.py tests/mixed/test_dates.py \
	tests/evaluation/test_plots.py tests/text/test_text_tokens.py
ARM := $(CURDIR)/build/arm64

# `wheels`, `pythons`, `cross`, `workflows` and `arm64` take Pythons and programs from conda-forge.
CONDA := micromamba create --quiet --yes --override-channels --channel conda-forge --prefix
TOOLS := $(CURDIR)/build/tools/bin
UV := "$(TOOLS)/uv" --quiet
PYTHONS ?= 3.11 3.12 3.13 3.14 3.14t
SDIST := build/sdist/.made
WHEEL_TESTS ?= --ignore tests/test_docs.py --ignore tests/test_structure.py --ignore tests/distributed

# Each platform's name to conda, to uv and to zig, and its flags. MSVC has none of GNU's extensions.
CROSS ?= win-64 osx-arm64 osx-64
TRIPLE_win-64 := x86_64-pc-windows-msvc
TRIPLE_osx-arm64 := aarch64-apple-darwin
TRIPLE_osx-64 := x86_64-apple-darwin
ZIG_win-64 := -target x86_64-windows-gnu -include tests/kernels/without_gnu.h -Wgnu -Wvla
ZIG_osx-arm64 := -target aarch64-macos
ZIG_osx-64 := -target x86_64-macos

.PHONY: demo check test platforms interop floors arm64 wheels pythons cross workflows
.PHONY: lint docs bench sanitize fuzz clean
.PRECIOUS: build/pythons/%/bin/python build/wheels/%/.made build/cross/%/.installed

demo: $(BUILT) .venv/.with-demo
	"$(BIN)/python" examples/demo.py

check: $(BUILT) lint
	FASTNB_DATA= "$(BIN)/python" -m pytest -q $(PARALLEL) --quick -rf $(TESTS)

test: $(BUILT) $(DEV)
	"$(BIN)/python" -m pytest -q $(PARALLEL) -m "not platform" $(TESTS)

# Other versions and other kinds of session. Each takes minutes to set up.
platforms: $(BUILT) $(DEV) interop floors
	"$(BIN)/python" -m pytest -q -m platform

interop: $(BUILT) build/interop/oldest/.installed build/interop/tools/.installed
	build/interop/tools/bin/python -c "import mlflow.sklearn, shap"
	for name in oldest tools; do \
		build/interop/$$name/bin/python -m pytest -q tests/models/test_other_tools.py || exit; \
	done

# Dask 2025.5 can hang as it closes a cluster that has lost a worker, whatever the job was.
floors: $(BUILT) build/floors/.installed
	PYTHONPATH="$(CURDIR)" build/floors/bin/python -m pytest -q --quick -n 2 $(FLOOR_TESTS)
	PYTHONPATH="$(CURDIR)" build/floors/bin/python -m pytest -q -k "not a_worker_ends" \
		tests/distributed/test_dask_jobs.py tests/distributed/test_spark_sessions.py

# It needs gcc-aarch64-linux-gnu, libc6-dev-arm64-cross, qemu-user and micromamba.
arm64: $(DEV) $(ARM)/.installed
	rm -rf $(ARM)/fastnb $(ARM)/tests
	cp -Rp fastnb tests setup.py pyproject.toml README.md LICENSE $(ARM)
	rm -f $(ARM)/fastnb/kernels/*.so
	cd $(ARM) && CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" \
		SETUPTOOLS_EXT_SUFFIX=.so "$(BIN)/python" setup.py --quiet build_ext --inplace \
		--include-dirs python/include/python3.11
	cd $(ARM) && PYTHONPATH=packages qemu-aarch64 -L /usr/aarch64-linux-gnu python/bin/python3.11 \
		-m pytest -q --quick $(KERNEL_TESTS)

# Each wheel is tried in an empty folder, with nothing but its own environment on the PATH.
wheels: $(PYTHONS:%=build/wheels/%/.made)
	set -e; away=$$(mktemp -d); trap 'rm -r "$$away"' EXIT; cd "$$away"; for name in $(PYTHONS); do \
		"$(CURDIR)/build/pythons/$$name/bin/python" -m venv --without-pip $$name; \
		PATH="$$away/$$name/bin" $(UV) pip install --python $$name/bin/python --only-binary :all: \
			"$(CURDIR)/build/wheels/$$name"/*.whl; \
		env -i PATH="$$away/$$name/bin" python -I "$(CURDIR)/tests/try_installed.py"; \
	done
	mkdir -p dist
	cp build/sdist/*.tar.gz $(PYTHONS:%=build/wheels/%/*.whl) dist

pythons: $(PYTHONS:%=python-%)

# The sdist's tests, on the wheel. Polars has no free-threaded build, so its tests are left out there.
python-%: build/wheels/%/.made
	rm -rf build/tested/$*
	$(UV) venv --python build/pythons/$*/bin/python build/tested/$*/.venv
	tar -xf build/sdist/*.tar.gz -C build/tested/$* --strip-components 1 --exclude '*/fastnb'
	echo $(if $(filter %t,$*),polars) | $(UV) pip install --python build/tested/$*/.venv --excludes - \
		--only-binary :all: --no-binary odfpy "$$(echo build/wheels/$*/*.whl)[cli,onnx,plot,sql,test]"
	cd build/tested/$* && FASTNB_DATA= .venv/bin/python -m pytest -q --quick -rf $(WHEEL_TESTS) \
		$(if $(filter %t,$*),$$(grep -rl '^import polars' tests | sed 's/^/--ignore=/'))

cross: $(CROSS:%=cross-%)

# Compiles the C that making the sdist leaves. It is neither linked nor run.
cross-%: $(SDIST) build/cross/%/.installed
	for source in build/cython/fastnb/kernels/*.c; do \
		"$(TOOLS)/python" -m ziglang cc $(ZIG_$*) -c $$source -o build/cross/$*/kernel.o \
			-O0 -g0 -fno-sanitize=undefined -DNPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION \
			-Werror -Ifastnb/kernels/shared \
			-isystem "$$(dirname "$$(find build/cross/$*/python -name Python.h)")" \
			-isystem build/cross/$*/numpy/_core/include || exit; \
	done

workflows: build/actionlint/bin/actionlint
	PATH="$(CURDIR)/$(<D):$$PATH" actionlint

docs: $(DEV)
	"$(BIN)/mkdocs" build

lint: $(DEV)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	PATH="$(BIN):$$PATH" cython-lint $(filter-out %.h,$(KERNEL_SOURCES))
	"$(BIN)/mypy"

bench: $(BUILT) $(DEV) .venv/.with-bench
	"$(BIN)/python" -m pytest -o testpaths=benchmarks --benchmark-quiet $(BENCH)

# Python itself is not instrumented, so the runtime is preloaded, with the C++ library whose
# exceptions it intercepts. It is told to ignore what the interpreter keeps until it exits.
sanitize: $(DEV)
	rm -rf build/sanitize
	FASTNB_CFLAGS="-O0 -Wno-psabi $(SANITIZERS)" LDFLAGS="$(SANITIZERS)" "$(BIN)/python" setup.py --quiet \
		build --build-base build/sanitize --build-lib build/sanitize/lib
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) libstdc++.so.6" PYTHONMALLOC=malloc FASTNB_DATA= \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		PYTHONPATH="$(CURDIR)/build/sanitize/lib" PYTHONSAFEPATH=1 \
		"$(BIN)/python" -m pytest -q $(PARALLEL) --quick --capture=sys $(KERNEL_TESTS)

# An input that fails is kept in build/fuzz, beside each fuzzer's corpus.
fuzz: $(BUILT) $(DEV) .venv/.with-fuzz
	for name in $(FUZZ); do \
		"$(BIN)/python" fuzz/$$name.py build/fuzz/$$name -artifact_prefix=build/fuzz/$$name- \
			-max_total_time=$(FUZZ_SECONDS) -timeout=10 || exit; \
	done

clean:
	rm -rf build dist .benchmarks .hypothesis .mypy_cache .pytest_cache .ruff_cache
	rm -f fastnb/kernels/*.so $(BUILT)
	find . -name .venv -prune -o -name __pycache__ -prune -exec rm -rf {} +

# Installing compiles the kernels too, so only later changes need the incremental build.
$(INSTALLED): pyproject.toml setup.py
	@echo "Compiling fastnb into .venv, which takes a minute or two."
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@ $(BUILT)

# pip finds fastnb installed, and adds only what the extra needs.
.venv/.with-%: $(INSTALLED)
	@echo "Installing the '$*' extra into .venv."
	$(PIP) "fastnb[$*]"
	touch $@

$(BUILT): $(KERNEL_SOURCES) | $(INSTALLED)
	@test $@ -nt "$$(ls -t $^ | head -n 1)" || { $(MAKE) -s $(DEV) && \
		"$(BIN)/python" setup.py --quiet build_ext --inplace; }
	touch $@

build/interop/%/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet pytest hypothesis pyarrow $(INTEROP_$*)
	touch $@

build/floors/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python tests/floors.py > $(@D)/floors.txt
	$(@D)/bin/python -m pip install --quiet -r $(@D)/floors.txt hypothesis odfpy onnxruntime \
		openpyxl polars "psycopg[binary]" pytest pytest-xdist scikit-learn
	touch $@

$(ARM)/.installed:
	$(CONDA) $(ARM)/python --platform linux-aarch64 python=3.11
	"$(BIN)/python" -m pip install --quiet --target $(ARM)/packages --only-binary :all: \
		--python-version 3.11 --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
		hypothesis lemminflect numpy pandas polars pyarrow PyStemmer pytest scikit-learn scipy
	touch $@

build/tools/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile auditwheel patchelf uv ziglang
	touch $@

build/pythons/%/bin/python:
	$(CONDA) "$(CURDIR)/build/pythons/$*" $(if $(filter %t,$*),python-freethreading,python)=$(*:t=)

$(SDIST): $(shell find fastnb tests -type f ! -name '*.pyc' ! -name '*.so') setup.py pyproject.toml \
		MANIFEST.in | build/tools/.installed
	rm -rf $(@D)
	$(UV) build --sdist --python $(PYTHON) --out-dir $(@D)
	touch $@

# From the sdist, so that a file missing from it fails here. Conda's own flags would write its
# folder into the kernels, as a place to look for libraries.
build/wheels/%/.made: $(SDIST) | build/pythons/%/bin/python
	rm -rf $(@D)
	CC="$(CC)" CFLAGS="-DNDEBUG -fwrapv" LDSHARED="$(CC) -shared" $(UV) build --wheel \
		--python build/pythons/$*/bin/python --out-dir $(@D)/unrepaired build/sdist/*.tar.gz
	PATH="$(TOOLS):$$PATH" auditwheel repair --wheel-dir $(@D) $(@D)/unrepaired/*.whl
	touch $@

build/cross/%/.installed: | build/tools/.installed
	rm -rf $(@D)
	CONDA_OVERRIDE_OSX=14.0 $(CONDA) "$(CURDIR)/$(@D)/python" --platform $* --no-deps python=3.13
	MACOSX_DEPLOYMENT_TARGET=14.0 $(UV) pip install --target $(@D) --only-binary :all: \
		--python-version 3.13 --python-platform $(TRIPLE_$*) numpy
	touch $@

build/actionlint/bin/actionlint:
	$(CONDA) "$(CURDIR)/build/actionlint" actionlint shellcheck
