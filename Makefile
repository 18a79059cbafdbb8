# Short ways into the CMake presets. See docs/building.md.
PRESET ?= default
BUILD := $(patsubst build-default,build,build-$(PRESET))
VENV := .deps/venv
PREFIX ?= /usr/local

.PHONY: all install wheel windows run fuzz lint clean configure
.PHONY: test test-threads test-extras test-models test-packages test-opencl test-windows

all: configure
	cmake --build $(BUILD)

configure:
	scripts/install-build-needs.sh
	cmake --preset $(PRESET)

# After `make`, so that `sudo make install` leaves nothing of root's in the build folder.
install:
	cmake --install $(BUILD) --prefix $(PREFIX)

wheel:
	scripts/build-wheel.sh

windows:
	scripts/build-windows.sh

run: all
	mkdir -p $(BUILD)/samples
	$(BUILD)/make_samples $(BUILD)/samples
	$(BUILD)/jetpeg devices
	$(BUILD)/jetpeg thumbnail $(BUILD)/samples -o $(BUILD)/thumbnails --size 512x512 --overwrite
	@echo "The thumbnails are in $(BUILD)/thumbnails"

test: export LSAN_OPTIONS = suppressions=$(CURDIR)/tests/leaks.supp:print_suppressions=0
test: all $(VENV)/installed
	scripts/apt-install.sh pocl-opencl-icd libimage-exiftool-perl libjpeg-turbo-progs ffmpeg libheif-examples
	ctest --test-dir $(BUILD) --parallel $(shell nproc) --output-on-failure --no-tests=error
	@sed -n '/^skipped /p' $(BUILD)/Testing/Temporary/LastTest.log
	JETPEG=$(CURDIR)/$(BUILD)/jetpeg $(VENV)/bin/pytest
	tests/compat/run.sh $(BUILD) $(VENV)/bin/pytest
	if [ -d $(BUILD)/python/jetpeg ]; then export PYTHONPATH=$(CURDIR)/$(BUILD)/python; \
	    $(VENV)/bin/pytest tests/python && \
	    JETPEG_AVX2=off JETPEG_TEST_DEVICES=cpu $(VENV)/bin/pytest tests/python/test_color.py; fi

THREAD_TESTS := threads requests sharing stress

test-threads: export TSAN_OPTIONS = halt_on_error=1
test-threads:
	scripts/apt-install.sh pocl-opencl-icd
	$(MAKE) configure PRESET=threads
	cmake --build build-threads --target $(THREAD_TESTS:%=test_%)
	set -e; for name in $(THREAD_TESTS); do build-threads/test_$$name; done

FUZZ_SECONDS ?= 600

fuzz:
	scripts/apt-install.sh clang-14 libclang-rt-14-dev
	$(MAKE) configure PRESET=fuzz
	tests/fuzz/run.sh build-fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

test-extras: all $(VENV)/installed
	scripts/test-extras.sh $(BUILD)

test-models: all
	scripts/test-extras.sh $(BUILD) models

test-packages: all
	tests/package/check_builds.sh $(BUILD)
	scripts/test-free-threaded.sh

# PoCL is not the only compiler of the kernels. DRIVER is rusticl or intel.
DRIVER ?= rusticl
KERNEL_SUITES := $(wildcard $(patsubst %,tests/test_%.c,decode_* encode_* convert load lossless \
    orient resize threshold views warp yuv_geometry))
test-opencl: all
	scripts/with-opencl.sh $(DRIVER) $(BUILD)/jetpeg devices
	set -e; for suite in $(basename $(notdir $(KERNEL_SUITES))); do \
	    JETPEG_TEST_DEVICES=opencl:0 scripts/with-opencl.sh $(DRIVER) $(BUILD)/$$suite; done

test-windows: all windows $(VENV)/installed
	scripts/apt-install.sh wine wine64 pocl-opencl-icd
	JETPEG=$(CURDIR)/$(BUILD)/jetpeg $(VENV)/bin/pytest tests/windows

lint: configure $(VENV)/installed
	scripts/lint.sh $(BUILD)

clean:
	rm -rf $(BUILD)

$(VENV)/installed: scripts/requirements.txt
	scripts/apt-install.sh python3-venv
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@
