# `make` builds the tools into $(BUILD)/bin and installs nothing. scripts/deps gets the packages.
# scripts/install.mk has `make install`, `uninstall`, `dist` and `deb`.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

PACKAGES := jansson libdeflate libxxhash zlib
MISSING := $(foreach package,$(PACKAGES),$(shell $(PKG_CONFIG) --exists $(package) || echo $(package)))
ifneq ($(and $(strip $(MISSING)),$(filter-out clean dist uninstall,$(or $(MAKECMDGOALS),all))),)
$(error missing libraries: $(strip $(MISSING)). Run scripts/deps)
endif

# Each of these defines HAVE_<name> if it is there. WITHOUT='libpng libssh2' leaves some out.
OPTIONAL := libpng libjpeg libssh2
FOUND := $(foreach package,$(filter-out $(WITHOUT),$(OPTIONAL)), \
           $(shell $(PKG_CONFIG) --exists $(package) && echo $(package)))
PACKAGES += $(FOUND)
FEATURES := $(addprefix -DHAVE_,$(shell echo $(FOUND) | tr a-z A-Z))
ABSENT := $(filter-out $(FOUND),$(OPTIONAL))

# These are optional too, but slow to load. Only their headers are used here: see base/library.h.
ON_DEMAND := ffmpeg lcms2 yaml expat isal
HEADERS_ffmpeg := libavformat libavcodec libavutil libswscale libswresample
HEADERS_lcms2 := lcms2
HEADERS_yaml := yaml-0.1
HEADERS_expat := expat
HEADERS_isal := libisal
LOADABLE := $(foreach name,$(filter-out $(WITHOUT),$(ON_DEMAND)), \
              $(shell $(PKG_CONFIG) --exists $(HEADERS_$(name)) && echo $(name)))
HEADERS := $(PACKAGES) $(foreach name,$(LOADABLE),$(HEADERS_$(name)))
FEATURES += $(addprefix -DHAVE_,$(shell echo $(LOADABLE) | tr a-z A-Z))
ABSENT += $(filter-out $(LOADABLE),$(ON_DEMAND))

# Each GPU backend finds its compiler, and adds to FEATURES, GPU_OBJECTS and GPU_CHECKS or to ABSENT.
.DEFAULT_GOAL := all
GPU_KERNELS := $(wildcard kernels/*/gpu/*.c)
include kernels/vulkan/build.mk kernels/cuda/build.mk

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
            -Wvla -Wformat=2 -Wundef -Wwrite-strings -Wno-missing-field-initializers

# The compiler searches /usr/include/*-linux-gnu by itself. Naming it would hide C_INCLUDE_PATH.
INCLUDES := $(filter-out -I/usr/include/%-linux-gnu,$(shell $(PKG_CONFIG) --cflags $(HEADERS) 2>/dev/null))

# Results must not depend on whether a compiler chooses to fuse a multiply and an add.
LANGUAGE := -std=c11 -D_GNU_SOURCE -ffp-contract=off -fno-math-errno -pthread -I. -Ilib $(FEATURES) \
            $(patsubst -I%,-isystem %,$(INCLUDES))
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) -ffunction-sections -fdata-sections $(CPPFLAGS) $(CFLAGS)
ALL_LDFLAGS = -pthread -Wl,--gc-sections,--as-needed,--build-id $(CFLAGS) $(LDFLAGS)
# The one C++ file takes std::to_chars from libstdc++.a, because libstdc++.so is slow to load.
LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null) -l:libstdc++.a -lm -ldl

# A kernel's file name says which ISA it is compiled for. It is called only after a run-time check.
ISA_FLAGS_avx2 := -mavx2 -mfma -mf16c
ISA_FLAGS_avx512 := $(ISA_FLAGS_avx2) -mavx512f -mavx512bw -mavx512dq -mavx512vl
ISA_FLAGS_dotprod := -march=armv8.2-a+dotprod
isa_flags = $(ISA_FLAGS_$(lastword $(subst _, ,$(basename $(1)))))

SOURCES := $(wildcard lib/*/*.c lib/*/*/*.c lib/*/*/*/*.c kernels/*/*.c)
SOURCES := $(filter-out kernels/cuda/% $(foreach name,$(ABSENT),$(wildcard lib/*/$(name)/$(name)*)),$(SOURCES))
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
ISA_SOURCES_x86_64 := %_avx2.c %_avx512.c
ISA_SOURCES_aarch64 := %_neon.c %_dotprod.c
OTHER_ISAS := $(foreach machine,$(filter-out $(MACHINE),x86_64 aarch64),$(ISA_SOURCES_$(machine)))
SOURCES := $(filter-out $(OTHER_ISAS),$(SOURCES))

# A tool is cmd/NAME.c or cmd/NAME/*.c, and a link to the multi-call program cmd/tensorutils.c.
# Only trun is a program of its own, because libssh2 would slow down the start of every tool.
CMD_SOURCES := $(wildcard cmd/*.c cmd/*/*.c)
tool_name = $(basename $(word 2,$(subst /, ,$(1))))
tool_sources = $(filter $(1:%=cmd/%.c) $(addsuffix /%,$(1:%=cmd/%)),$(CMD_SOURCES))
TOOLS := $(filter-out tensorutils,$(sort $(foreach file,$(CMD_SOURCES),$(call tool_name,$(file)))))
LINKED_TOOLS := $(filter-out trun,$(TOOLS))
PROGRAMS := $(BUILD)/bin/tensorutils $(BUILD)/bin/trun
LINKS := $(LINKED_TOOLS:%=$(BUILD)/bin/%)

# trun sends tensorutils to hosts that may have only a C library, and each shared library adds 4% to
# the time of a small job. So it links every library statically whose archive is installed. With
# STATIC= it gets the system's updates without being rebuilt, and hosts need those libraries.
STATIC ?= $(filter-out m dl pthread :%,$(patsubst -l%,%,$(filter -l%,$(LIBS))))
ARCHIVES := $(foreach name,$(STATIC),$(if $(filter /%,$(shell $(CC) -print-file-name=lib$(name).a)),$(name)))
prefer_archive = $(if $(filter $(ARCHIVES:%=-l%),$(1)),$(1:-l%=-l:lib%.a),$(1))

LIBRARY := $(BUILD)/libtensorutils.a
# The tools' code. Test programs link it too, to test what is private to a tool.
TOOL_LIBRARY := $(BUILD)/libtools.a
CHECKS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
CONFORMANCE := $(BUILD)/tests/conformance
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
REPLAYS := $(patsubst tests/fuzz/%.c,$(BUILD)/tests/replay/%,$(wildcard tests/fuzz/*.c))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
TOOL_OBJECTS := $(call objects,$(call tool_sources,$(LINKED_TOOLS)))

.PHONY: all checks fuzzers clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAMS) $(LINKS)
	$(if $(ABSENT),@echo 'built without: $(strip $(ABSENT))')

checks: $(GPU_CHECKS) $(CHECKS) $(CONFORMANCE) $(REPLAYS)

# These need CC=clang and CFLAGS with -fsanitize=fuzzer-no-link, as scripts/fuzz gives them.
fuzzers: $(FUZZERS)
$(FUZZERS): ALL_LDFLAGS += -fsanitize=fuzzer

# A change of compiler, flags or the set of sources rebuilds what it affects.
remember = $(shell mkdir -p $(dir $(1)); echo '$(2)' | cmp -s - $(1) || echo '$(2)' >$(1))
$(call remember,$(BUILD)/flags,$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(LIBS))
$(call remember,$(BUILD)/sources,$(SOURCES) $(CMD_SOURCES) $(ARCHIVES))
$(call remember,$(BUILD)/include/tool_list.h,$(foreach tool,$(LINKED_TOOLS),TOOL($(tool))))

$(BUILD)/obj/kernels/%.o: FILE_FLAGS = $(if $(filter -O2,$(CFLAGS)),-O3) $(call isa_flags,$@)
$(TOOL_OBJECTS): FILE_FLAGS = -Dmain=$(call tool_name,$<)_main

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -I$(BUILD)/include $(FILE_FLAGS) -MMD -MP -c -o $@ $<

# The shell scripts that trun sends to hosts become C strings, without comments and indentation.
$(BUILD)/obj/lib/remote/script.o: $(patsubst lib/remote/sh/%,$(BUILD)/include/%.h,$(wildcard lib/remote/sh/*.sh))
$(BUILD)/include/%.sh.h: lib/remote/sh/%.sh
	sed -E 's/^ +//; /^(#|$$)/d; s/[\\"?]/\\&/g; s/.*/"&\\n"/' $< >$@

$(BUILD)/obj/%.o: %.cc $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(filter-out -std=% %-prototypes,$(ALL_CFLAGS)) -std=c++17 -fno-exceptions -fno-rtti \
	    -MMD -MP -c -o $@ $<

$(LIBRARY): $(BUILD)/obj/lib/base/charconv.o
$(LIBRARY): $(call objects,$(SOURCES)) $(GPU_OBJECTS)
$(TOOL_LIBRARY): $(TOOL_OBJECTS) $(call objects,$(filter-out %/main.c,$(call tool_sources,trun)))

# Files in different folders may have the same name, so members are appended and never replaced.
$(LIBRARY) $(TOOL_LIBRARY): $(BUILD)/sources
	rm -f $@
	$(AR) qcs $@ $(filter %.o,$^)

define link
@mkdir -p $(@D)
$(CC) $(ALL_LDFLAGS) -o $@ $^ $(LIBS)
endef

$(BUILD)/bin/tensorutils: $(BUILD)/obj/cmd/tensorutils.o $(TOOL_LIBRARY) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -o $@ $^ \
	    -Wl,--start-group $(foreach flag,$(LIBS),$(call prefer_archive,$(flag))) -Wl,--end-group

$(BUILD)/bin/trun: $(call objects,$(call tool_sources,trun)) $(LIBRARY)
	$(link)

$(LINKS): $(BUILD)/bin/tensorutils
	ln -sf $(<F) $@

$(CONFORMANCE): $(call objects,$(wildcard tests/conformance/*.c)) $(TOOL_LIBRARY) $(LIBRARY)
	$(link)

$(CHECKS) $(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(TOOL_LIBRARY) $(LIBRARY)
	$(link)

$(REPLAYS): $(BUILD)/tests/replay/%: $(call objects,tests/fuzz/%.c tests/lib/replay.c) \
            $(TOOL_LIBRARY) $(LIBRARY)
	$(link)

# For scripts/lint: clang-tidy on one file, again only when it or a header of its has changed.
TIDIED := $(SOURCES) $(GPU_KERNELS) $(CMD_SOURCES) \
          $(filter-out $(addsuffix /%,$(addprefix tests/,$(ABSENT))),$(wildcard tests/*/*.c))
.PHONY: tidy
tidy: $(patsubst %.c,$(BUILD)/obj/%.tidy,$(TIDIED))

$(BUILD)/obj/%.tidy: %.c $(BUILD)/obj/%.o .clang-tidy
	clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) -I$(BUILD)/include $(call isa_flags,$<) \
	    2>$@.log || { cat $@.log; false; }
	@mv $@.log $@

include scripts/install.mk

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d \
                    $(BUILD)/obj/*/*/*/*/*.d)
