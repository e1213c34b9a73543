# Each target installs what it needs. All use the release profile, so that isl and MLIR are built once.

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
CARGO ?= vendor/cargo
CARGO_TARGET_DIR ?= target

EVERYTHING := --release --workspace --locked
BUILT := $(CARGO_TARGET_DIR)/release
ARCHIVE := raise-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-x86_64-linux
SCRIPTS := .ci/run bench/blas/run bench/gpu/build bench/gpu/check bench/srl/run examples/compare vendor/cargo vendor/install vendor/libpet vendor/mkl vendor/ptxas vendor/wheel
# The matcher library and the crates that it needs. They must package, and must build without LLVM.
LIBRARY := --package raise-isl --package raise-scop --package raise-matchers

.PHONY: build demo test test-all fuzz fuzz-udir bench bench-blas bench-srl gpu-check mkl lint install dist clean
.NOTPARALLEL:

build:
	@vendor/install run build
	$(CARGO) build $(EVERYTHING)

demo: build
	$(BUILT)/raise explain examples/matmul.c
	examples/compare $(BUILT)/raise-cc examples/matmul.c

test:
	@vendor/install run build test
	@vendor/libpet $(CARGO_TARGET_DIR)/tmp >/dev/null
	@vendor/mkl $(CARGO_TARGET_DIR)/tmp >/dev/null
	@vendor/ptxas $(CARGO_TARGET_DIR)/tmp >/dev/null
	$(CARGO) test $(EVERYTHING) --no-fail-fast

# Also builds each program under tests/programs in the ways that `test` takes only a sample of.
test-all: export EVERY_BUILD := 1
test-all: test

# Each run has a new seed, which it prints. tests/generated/main.rs lists the variables.
fuzz: export FUZZ_COUNT ?= 10000
fuzz: export FUZZ_SEED ?= $(shell date +%s)
fuzz:
	@vendor/install run build test
	$(CARGO) test $(EVERYTHING) --test generated -- --nocapture

fuzz-udir: export FUZZ_COUNT ?= 2000
fuzz-udir: export FUZZ_SEED ?= $(shell date +%s)
fuzz-udir:
	@vendor/install run build test
	$(CARGO) test $(EVERYTHING) --test udir -- --nocapture random

# A part of it: make bench ONLY='--size MEDIUM gemm lu'. docs/benchmark.md describes the words.
bench: build
	@vendor/install bench
	$(BUILT)/raise bench $(ONLY)

# A part of it: make bench-blas ONLY='gemm tall,flat double one'. bench/blas/main.c describes the words.
bench-blas: build
	@vendor/install test
	@CARGO_TARGET_DIR=$(CARGO_TARGET_DIR) bench/blas/run $(BUILT)/raise-cc $(ONLY)

bench-srl: build
	@bench/srl/run $(BUILT)/raise

# Building it needs no GPU. docs/gpu.md says what it checks.
gpu-check: build
	rm -rf $(CARGO_TARGET_DIR)/gpu-check
	bench/gpu/build $(BUILT) $(CARGO_TARGET_DIR)/gpu-check
	@echo "Copy $(CARGO_TARGET_DIR)/gpu-check to a machine with a GPU, and run its script, check"

# Without MKLROOT, intel-mkl-src would download a release of 2020.
mkl:
	@test -n "$$MKLROOT" || { echo "Set MKLROOT to a folder with MKL's static libraries and headers." >&2; exit 1; }
	$(CARGO) build --release --locked --package raise-mkl --examples --features intel-mkl-src
	@echo "Wrote $(BUILT)/examples/libraise_mkl.so"

lint:
	@vendor/install run build lint
	$(CARGO) fmt --all --check
	shellcheck $(SCRIPTS)
	$(CARGO) clippy $(EVERYTHING) --all-targets -- --deny warnings
	$(CARGO) package $(LIBRARY) --locked --allow-dirty --no-verify
	needs=$$($(CARGO) tree $(LIBRARY) --locked --edges normal,build --format '{lib}') && \
	! echo "$$needs" | grep -E 'bindgen|clang|llvm|mlir'

define install-commands
	install -d $(1)
	install $(BUILT)/raise $(BUILT)/raise-cc $(BUILT)/raise-cxx $(1)
	ln -sf raise-cxx $(1)/raise-c++
endef

install: build
	$(call install-commands,"$(DESTDIR)$(PREFIX)/bin")

# On another machine, the archive's `vendor/install run` fetches what the commands need.
dist: build
	rm -rf $(CARGO_TARGET_DIR)/dist
	$(call install-commands,$(CARGO_TARGET_DIR)/dist/$(ARCHIVE)/bin)
	cp --parents -r LICENSE README.md docs examples vendor/install vendor/packages $(CARGO_TARGET_DIR)/dist/$(ARCHIVE)
	tar -C $(CARGO_TARGET_DIR)/dist --owner=0 --group=0 -czf $(CARGO_TARGET_DIR)/dist/$(ARCHIVE).tar.gz $(ARCHIVE)
	@echo "Wrote $(CARGO_TARGET_DIR)/dist/$(ARCHIVE).tar.gz"

clean:
	$(CARGO) clean
