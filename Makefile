# `make` builds build/tracemill. docs/development.md describes the other targets.
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g -flto=auto
PYTHON ?= python3
MAKEFLAGS += --no-builtin-rules

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
            -Wno-unused-parameter -Wno-missing-field-initializers
# Figures from a file can be anything, so signed overflow must be defined. Fused arithmetic would vary by machine.
LANGUAGE := -std=c11 -fwrapv -ffp-contract=off -pthread -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
            -DTM_VERSION='"$(VERSION)"' -Isrc -isystem $(BUILD)/generated
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LIBRARIES := -larchive -lprotobuf-c -ljansson -lexpat -ldw -lelf -lsupc++ -lzstd -llzma -lbz2 -lz -lm
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -DTM_SANITIZED

SOURCES := $(sort $(shell find src -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/generated/profile.pb-c.o
MAIN := $(BUILD)/src/cli/main.o
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.PHONY: all sanitized test test-unit test-cli test-build test-cluster fuzz lint format bench clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/tracemill

$(BUILD)/tracemill: $(MAIN) $(BUILD)/libtracemill.a
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

$(BUILD)/libtracemill.a: $(filter-out $(MAIN),$(OBJECTS))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: proto/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=proto --c_out=$(@D) $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c
	$(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/%.o: %.c | $(BUILD)/generated/profile.pb-c.h
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -MD -MP -c -o $@ $<

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(BUILD)/libtracemill.a
	@$(COMPILE) $(LDFLAGS) -o $@ $^ $(LIBRARIES) -lcmocka $(LDLIBS)

sanitized:
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)'

test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

test-cli: $(BUILD)/tracemill
	TRACEMILL=$(abspath $<) $(PYTHON) tests/run.py $(TESTS)

test-build: test-unit test-cli

test: test-build
	TRACEMILL_SANITIZED=1 $(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' test-build

test-cluster: $(BUILD)/tracemill
	scripts/test-cluster $(abspath $<)

lint: $(BUILD)/generated/profile.pb-c.h
	$(MAKE) BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror'
	scripts/lint $(LANGUAGE)

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/targets.o $(BUILD)/tests/fuzz/listener.o $(BUILD)/libtracemill.a
	$(COMPILE) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

fuzz: $(BUILD)/tracemill
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/fuzzer
	$(PYTHON) scripts/fuzz.py --binary $< --fuzzer $(BUILD)/fuzz/fuzzer --work $(BUILD)/fuzz/work $(FUZZ)

format:
	clang-format -i $$(find src tests -name '*.[ch]')

bench: $(BUILD)/tracemill
	$(PYTHON) scripts/bench/run.py --binary $< --work $(BUILD)/bench $(BENCH)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(wildcard $(BUILD)/tests/fuzz/*.d)
