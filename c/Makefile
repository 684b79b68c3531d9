# Builds the libraries, and installs them with the header and a file for pkg-config.

PREFIX ?= /usr/local
PROFILE ?= release
CARGO_TARGET_DIR ?= ../target
VERSION := $(shell sed -n 's/^version = "\(.*\)"$$/\1/p' ../Cargo.toml)
BUILT := $(CARGO_TARGET_DIR)/$(PROFILE:dev=debug)
ROOT := $(DESTDIR)$(PREFIX)

.PHONY: libraries install

libraries:
	cargo build --profile $(PROFILE) --locked -p halfwave-c

install: libraries
	install -d "$(ROOT)/include" "$(ROOT)/lib/pkgconfig"
	install -m 644 include/halfwave.h "$(ROOT)/include"
	install "$(BUILT)/libhalfwave.so" "$(ROOT)/lib"
	objcopy --strip-unneeded --remove-section='.llvm*' "$(BUILT)/libhalfwave.a" "$(ROOT)/lib/libhalfwave.a"
	sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' halfwave.pc.in >"$(ROOT)/lib/pkgconfig/halfwave.pc"
