# A thin front for CMake. docs/development.md describes each target.
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory
VENV := build/venv
PYTEST := $(VENV)/bin/pytest -q -n $(JOBS) --dist loadfile
WARNINGS := -DPERCEP_WARNINGS_AS_ERRORS=$(if $(CI),ON,OFF)
STRICT := -DPERCEP_TESTS=ON $(WARNINGS)
C_FILES = $(shell find include src cli tests examples bench -name '*.[ch]' -o -name '*.cpp')

# $(call build,FOLDER,CMAKE OPTIONS[,TARGET])
build = echo "Building in $(1)" && cmake -S . -B $(1) $(2) -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF >/dev/null && \
	cmake --build $(1) -j $(JOBS) $(if $(3),--target $(3))

.PHONY: all demo python test test-slow sanitize fuzz lint coverage bench clean
.NOTPARALLEL:

all:
	@$(call build,build)

demo:
	@scripts/install-packages build
	@$(call build,build,$(WARNINGS))
	build/percep train examples/breast-cancer-train.csv -o build/tumour.percep
	build/percep eval build/tumour.percep examples/breast-cancer-test.csv

$(VENV)/ready: tests/requirements.txt
	@scripts/install-packages build test
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install -q -r tests/requirements.txt
	@touch $@

python: $(VENV)/ready
	$(VENV)/bin/pip install -q --no-deps --config-settings build-dir=build/python .

test: python
	@$(call build,build,$(STRICT))
	ctest --test-dir build -j $(JOBS) --output-on-failure
	$(PYTEST) -m "not slow"

test-slow: python
	@scripts/install-packages slow
	@$(call build,build,$(STRICT))
	@$(call build,build/arm,--toolchain cmake/aarch64.cmake -DPERCEP_MPI=OFF,percep_command)
	scripts/compile-for-macos $(VENV)/bin/python $(JOBS)
	mkdir -p build/locales && localedef -i de_DE -f UTF-8 build/locales/de_DE.UTF-8
	LOCPATH=build/locales build/tests/c/test_library
	PERCEP_ARM_COMMAND=$(CURDIR)/build/arm/percep $(PYTEST) -m "slow and not exhaustive"

sanitize: $(VENV)/ready
	@$(call build,build/address,$(STRICT) -DPERCEP_MPI=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 \
		-DPERCEP_SANITIZE='address$(comma)undefined' -DPERCEP_LINUX_TUNING=OFF)
	ctest --test-dir build/address -j $(JOBS) --output-on-failure
	PERCEP_SANITIZED=1 PERCEP_COMMAND=build/address/percep $(PYTEST) -m "not slow" tests/cli
	@$(call build,build/thread,$(STRICT) -DPERCEP_MPI=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 \
		-DPERCEP_SANITIZE=thread)
	setarch -R ctest --test-dir build/thread -j $(JOBS) --output-on-failure -R "library|threads"
	PERCEP_SANITIZED=1 PERCEP_COMMAND=build/thread/percep setarch -R $(PYTEST) -m "not slow" \
		tests/cli/test_reproducible.py tests/cli/test_hidden.py tests/cli/test_streaming.py \
		tests/cli/test_pipes.py -k "thread or stream_learns or long_pipe"
comma := ,

fuzz:
	@scripts/install-packages build slow
	tests/fuzz/run.sh 15

lint: $(VENV)/ready
	@scripts/install-packages lint
	@$(call build,build,$(STRICT))
	clang-format-22 --dry-run --Werror $(C_FILES)
	scripts/run-clang-tidy $(JOBS)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/python scripts/check_structure.py build/libpercep.so

coverage: python
	$(VENV)/bin/pip install -q gcovr
	@$(call build,build/coverage,$(STRICT) -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_C_FLAGS='-O1 --coverage -fprofile-update=atomic')
	ctest --test-dir build/coverage -j $(JOBS)
	PERCEP_COMMAND=build/coverage/percep $(PYTEST) -m "not slow" tests/cli
	$(VENV)/bin/gcovr build/coverage --filter src/ --merge-mode-functions=merge-use-line-min \
		--gcov-ignore-parse-errors all --fail-under-line 90

bench: python
	@scripts/install-packages bench
	@$(call build,build)
	$(VENV)/bin/pip install -q -r bench/requirements.txt
	$(VENV)/bin/python bench/run.py $(ONLY)

clean:
	rm -rf build
