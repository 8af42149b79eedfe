# `make demo` and `make test` each install what they need first. They are written for Debian 12.

BUILD_PACKAGES := g++ ca-certificates curl llvm-22-dev libmlir-22-dev libpolly-22-dev liblld-22-dev libclang-22-dev \
                  libzstd-dev zlib1g-dev
TEST_PACKAGES := clang-22 cmake gdb mlir-22-tools python3-numpy python3-pip python3-venv qemu-user strace valgrind \
                 gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-riscv64-linux-gnu libc6-dev-riscv64-cross \
                 g++-mingw-w64-x86-64-win32 lld-22 musl-tools wine wine64
# From conda-forge: Debian 12's software device gives wrong results.
VULKAN_PACKAGES := mesa-lavapipe=26.2 libvulkan-loader libvulkan-headers spirv-tools vulkan-validation-layers

export PATH := $(PATH):$(HOME)/.cargo/bin
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
COMPILER := $(TARGET)/release/tosa-aot
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST := tosa-aot-$(VERSION)-$(shell uname -m)-linux
WHEEL := $(TARGET)/wheel
WHEEL_COMPRESSION := 6
TOOLS := $(TARGET)/venv
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# Installs the packages that are missing, if any.
define install
	@missing=$$(for package in $(1); do \
	  dpkg-query -Wf '$${Status}' $$package 2>/dev/null | grep -q 'ok installed' || echo $$package; done); \
	[ -z "$$missing" ] || { $(SUDO) apt-get update && \
	  $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $$missing; }
endef

.PHONY: build demo test bench microbench dist distcheck wheel wheelcheck setup setup-build

build: setup-build
	env cargo build --release --locked

demo: build
	$(MAKE) --no-print-directory -B -C examples/c run TOSA_AOT="$(COMPILER)" BUILD="$(TARGET)/demo"

test: setup
	env cargo test --release --locked
	env cargo test --release --locked -p tosa-aot-runtime-cpu --features loom

bench: build
	$(call install,python3-venv)
	TOSA_AOT="$(COMPILER)" benches/peers/run $(ARGS)

microbench: setup-build
	env cargo bench --locked -p tosa-aot-benches -- $(ARGS)

dist: build
	rm -rf "$(TARGET)/$(DIST)"
	install -D --strip -t "$(TARGET)/$(DIST)/bin" "$(COMPILER)"
	tar -c --exclude build --exclude target LICENSE README.md cmake docs examples | tar -x -C "$(TARGET)/$(DIST)"
	cp -r runtime-cpu/include "$(TARGET)/$(DIST)"
	tar -C "$(TARGET)" --sort=name --owner=0 --group=0 -czf "$(TARGET)/$(DIST).tar.gz" $(DIST)
	@echo "$(TARGET)/$(DIST).tar.gz"

# Unpacks the archive elsewhere, and builds an example from it alone.
distcheck: dist
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; cd "$$away"; \
	tar -xzf "$(TARGET)/$(DIST).tar.gz" --strip-components 1; \
	if ldd bin/tosa-aot | grep -iE 'llvm|mlir|lld'; then exit 1; fi; \
	cmake -S examples/cpp -B build; cmake --build build; \
	build/classify < examples/digits/seven.txt | grep 'This is a 7'

# auditwheel finds the manylinux tag that the compiler earns, and copies in the libraries that the tag does not promise.
wheel: build
	$(call install,python3-venv)
	[ -d "$(TOOLS)" ] || python3 -m venv "$(TOOLS)"
	"$(TOOLS)/bin/python" -m pip install --quiet --disable-pip-version-check -r python/requirements.txt
	rm -rf python/data "$(WHEEL)/raw" "$(WHEEL)"/*.whl
	install --strip -t python/tosa_aot_command "$(COMPILER)"
	install -D -m 644 -t python/data/data/share/cmake/TosaAot cmake/*
	install -D -m 644 -t python/data/data/include runtime-cpu/include/*
	install -D -m 644 -t python/data/data/share/doc/tosa-aot LICENSE
	cd python && export PATH="$(TOOLS)/bin:$$PATH" CARGO_TARGET_DIR="$(TARGET)" && \
	  maturin build --release --compression-method stored --out "$(WHEEL)/raw" && \
	  auditwheel repair --zip-compression-level $(WHEEL_COMPRESSION) --wheel-dir "$(WHEEL)" "$(WHEEL)"/raw/*.whl
	rm -r python/data python/tosa_aot_command/tosa-aot "$(WHEEL)/raw"
	@ls "$(WHEEL)"/*.whl

# Installs the wheel in a new environment elsewhere, and tests it there.
wheelcheck: wheel
	$(call install,cmake)
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; cd "$$away"; \
	python3 -m venv --without-pip "an environment"; \
	"$(TOOLS)/bin/python" -m pip --python "an environment" install --quiet --no-compile "$(WHEEL)"/*.whl; \
	"an environment/bin/python" -B -m unittest discover -s "$(CURDIR)/python/tests"

setup: setup-build
	$(call install,$(TEST_PACKAGES))
	@test -e "$(TARGET)/tools/ziglang" || \
	  /usr/bin/python3 -m pip install --quiet --no-compile --target "$(TARGET)/tools" ziglang==0.17.1
	@test -e "$(TARGET)/vulkan/lib/libvulkan_lvp.so" || { \
	  command -v micromamba >/dev/null || { echo "The Vulkan tests need micromamba on PATH"; exit 1; }; \
	  micromamba create --yes --quiet --prefix "$(TARGET)/vulkan" --channel conda-forge $(VULKAN_PACKAGES); }

setup-build:
	$(call install,$(BUILD_PACKAGES))
	@command -v cargo >/dev/null || curl -fsS https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain none
