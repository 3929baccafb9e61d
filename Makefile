# `make` builds build/tracemill. docs/development.md describes the other targets.
VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g -flto=auto
PYTHON ?= python3
PREFIX ?= /usr/local
MAKEFLAGS += --no-builtin-rules

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
            -Wno-unused-parameter -Wno-missing-field-initializers
# Figures from a file can be anything, so signed overflow must be defined. Fused arithmetic would vary by machine.
# Moving an event's fields in pairs, just after they were stored one by one, stalls the processor.
LANGUAGE := -std=c11 -fwrapv -ffp-contract=off -fno-tree-slp-vectorize -pthread -D_GNU_SOURCE \
            -D_FILE_OFFSET_BITS=64 -DTM_VERSION='"$(VERSION)"' -Isrc -isystem $(BUILD)/generated
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
# Loading these and what they bring would take a tenth of a typical conversion, so their static archives are linked
# unless SHARED is set. The C library stays shared, since iconv loads its converters at run time.
DEPENDENCIES := -larchive -lolecf -lbfio -lprotobuf-c -ljansson -lexpat -lsqlite3 -ldw -lelf -liberty \
                -lzstd -llzma -lbz2 -ldeflate -lz
NEEDED_BY_LIBARCHIVE := -lnettle -lacl -llz4
LINKED_IN := -Wl,--push-state,-Bstatic $(DEPENDENCIES) $(NEEDED_BY_LIBARCHIVE) -Wl,--pop-state
LIBRARIES := $(if $(SHARED),$(DEPENDENCIES),$(LINKED_IN)) -lresolv -lm
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -DTM_SANITIZED
SANITIZE_THREADS := -O1 -g -fsanitize=thread

SOURCES := $(sort $(shell find src -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/generated/profile.pb-c.o $(BUILD)/generated/page.o
PAGE := src/write/page
INDEX := src/fleet/page/index
PAGE_SCRIPTS := $(PAGE)/data.js $(filter-out %/data.js %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
MAIN := $(BUILD)/src/cli/main.o
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.PHONY: static install uninstall dist deb
.PHONY: all sanitized test test-unit test-cli test-build test-threads test-runtimes test-cluster fuzz lint format bench clean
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

# Prints the files $(2), joined, as the C string $(1).
embed = echo 'const unsigned char $(1)[] = {'; od -An -v -tu1 $(2) | sed 's/[0-9][0-9]*/&,/g'; echo '0};'

$(BUILD)/generated/page.c: $(PAGE) $(PAGE)/page.html $(PAGE)/page.css $(PAGE_SCRIPTS) $(INDEX).css $(INDEX).js
	@mkdir -p $(@D)
	@echo "embed $(PAGE)"
	@{ $(call embed,tm_page_markup,$(PAGE)/page.html); $(call embed,tm_page_styles,$(PAGE)/page.css); \
	    $(call embed,tm_page_script,$(PAGE_SCRIPTS)); \
	    $(call embed,tm_index_styles,$(INDEX).css); $(call embed,tm_index_script,$(INDEX).js); } > $@

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c
	$(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/%.o: %.c | $(BUILD)/generated/profile.pb-c.h
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -MD -MP -c -o $@ $<

$(BUILD)/tests/unit/test_unpack_peers: LDLIBS += -lfwnt -lwim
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

test-threads:
	TRACEMILL_SANITIZED=1 $(MAKE) BUILD=$(BUILD)/threads CFLAGS='$(SANITIZE_THREADS)' test-build

test-runtimes: $(BUILD)/tracemill
	scripts/dotnet-tools
	scripts/dotnet-runtimes
	TRACEMILL=$(abspath $<) TRACEMILL_REQUIRE_TOOLS=1 PYTHONPATH=tests/cli \
	    $(PYTHON) -B -m unittest discover --verbose --start-directory tests/runtimes $(addprefix -k ,$(TESTS))

test-cluster: $(BUILD)/tracemill
	scripts/test-cluster $(abspath $<)

lint: $(BUILD)/generated/profile.pb-c.h
	$(MAKE) BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror'
	scripts/lint $(BUILD)/strict/src $(LANGUAGE)

$(BUILD)/fuzzer: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fuzz/*.c)) $(BUILD)/libtracemill.a
	$(COMPILE) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

fuzz: $(BUILD)/tracemill
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/fuzzer
	$(PYTHON) scripts/fuzz.py --binary $< --fuzzer $(BUILD)/fuzz/fuzzer --work $(BUILD)/fuzz/work $(FUZZ)

format:
	clang-format -i $$(find src tests -name '*.[ch]')

bench: $(BUILD)/tracemill
	$(PYTHON) scripts/bench/run.py --binary $< --work $(BUILD)/bench $(BENCH)

# src/io/containers/archive.c says why nl_langinfo is wrapped.
static:
	$(MAKE) BUILD=$(BUILD)/static CPPFLAGS=-DTM_STATIC LDFLAGS='-static -s -Wl,--wrap=nl_langinfo'

GENERATED := man:share/man/man1/tracemill.1 bash:share/bash-completion/completions/tracemill \
             zsh:share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_tracemill \
             fish:share/fish/vendor_completions.d/tracemill.fish
MANUAL := README.md CHANGELOG.md LICENSE $(wildcard docs/*)

install: $(BUILD)/tracemill
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/bin/tracemill"
	set -e; for file in $(MANUAL); do install -D -m 644 $$file "$(DESTDIR)$(PREFIX)/share/doc/tracemill/$$file"; done
	set -e; for pair in $(GENERATED); do $< generate $${pair%:*} > $(BUILD)/generated/text; \
	    install -D -m 644 $(BUILD)/generated/text "$(DESTDIR)$(PREFIX)/$${pair#*:}"; done

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/tracemill"
	rm -rf "$(DESTDIR)$(PREFIX)/share/doc/tracemill"
	for pair in $(GENERATED); do rm -f "$(DESTDIR)$(PREFIX)/$${pair#*:}"; done

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=tracemill-$(VERSION)/ -o $(BUILD)/tracemill-$(VERSION).tar.gz HEAD

# Sets the variable $(1) as Debian does for a hardened package, and adds $(2).
debian_flags = $(1)='$(shell DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get $(1)) $(2)'

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install BUILD=$(BUILD)/hardened SHARED=1 PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb/debian/tracemill \
	    $(call debian_flags,CPPFLAGS) $(call debian_flags,CFLAGS,-flto=auto) $(call debian_flags,LDFLAGS)
	scripts/make-deb $(BUILD) $(VERSION)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(wildcard $(BUILD)/tests/fuzz/*.d)
