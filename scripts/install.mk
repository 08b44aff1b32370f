# make install, uninstall, dist and deb. PREFIX is where the files will be used; DESTDIR goes before it.

PREFIX ?= /usr/local
# Most shells leave the tilde of PREFIX=~/.local as it is.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
DOCDIR ?= $(PREFIX)/share/doc/tensorutils
# STRIP=true keeps the symbols and the debugging data.
STRIP ?= $(shell $(CC) -print-prog-name=strip)

# The tools write their own completions. A cross build needs an EMULATOR for that, or goes without.
EMULATOR ?=
RUNNABLE := $(if $(or $(EMULATOR),$(filter $(shell uname -m),$(MACHINE))),$(TOOLS))
BASH_COMPLETIONS := $(RUNNABLE:%=$(BUILD)/completions/%)
ZSH_COMPLETIONS := $(RUNNABLE:%=$(BUILD)/completions/_%)

# So that `sudo make install` leaves no file of root's in the tree.
all: $(BASH_COMPLETIONS) $(ZSH_COMPLETIONS)

$(BASH_COMPLETIONS): $(BUILD)/completions/%: $(BUILD)/bin/%
	@mkdir -p $(@D)
	$(EMULATOR) $< --completion bash >$@

$(ZSH_COMPLETIONS): $(BUILD)/completions/_%: $(BUILD)/bin/%
	@mkdir -p $(@D)
	$(EMULATOR) $< --completion zsh >$@

# $(call each_place,ACTION) calls ACTION with a folder, options of install(1) and the files that belong there.
define each_place
$(call $(1),$(BINDIR),-m 755 -s --strip-program=$(STRIP),$(PROGRAMS))
$(call $(1),$(MANDIR)/man1,-m 644,$(wildcard man/*.1))
$(call $(1),$(MANDIR)/man5,-m 644,$(wildcard man/*.5))
$(call $(1),$(MANDIR)/man7,-m 644,$(wildcard man/*.7))
$(call $(1),$(BASHDIR),-m 644,$(BASH_COMPLETIONS))
$(call $(1),$(ZSHDIR),-m 644,$(ZSH_COMPLETIONS))
$(call $(1),$(DOCDIR)/examples,-m 755,$(wildcard scripts/examples/*.sh scripts/examples/*.py))
$(call $(1),$(DOCDIR)/examples,-m 644,$(wildcard scripts/examples/*.mk))
endef
put = $(if $(3),install -D $(2) -t '$(DESTDIR)$(1)' $(3))
remove = rm -f $(foreach file,$(notdir $(3)),'$(DESTDIR)$(1)/$(file)')

.PHONY: install uninstall dist deb

install: all
	$(call each_place,put)
	for tool in $(LINKED_TOOLS); do ln -sf tensorutils '$(DESTDIR)$(BINDIR)'/$$tool || exit; done
	$(if $(RUNNABLE),,@echo 'installed without completions: set EMULATOR, such as qemu-$(MACHINE)')

uninstall:
	$(call each_place,remove)
	$(call remove,$(BINDIR),,$(LINKS))
	rmdir '$(DESTDIR)$(DOCDIR)/examples' '$(DESTDIR)$(DOCDIR)' 2>/dev/null || true

VERSION := $(shell cut -s -d'"' -f2 lib/base/version.h)
RELEASE := tensorutils-$(VERSION)
SHIPPED := Makefile README.md cmd kernels lib man scripts tests \
           .ci .clang-format .clang-tidy .flake8 .gitignore

dist:
	tar --create --gzip --file $(BUILD)/$(RELEASE).tar.gz --transform 's,^,$(RELEASE)/,S' \
	    --sort=name --owner=0 --group=0 --numeric-owner --mode=go=rX --exclude=__pycache__ $(SHIPPED)
	@echo $(BUILD)/$(RELEASE).tar.gz

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) --no-print-directory install DESTDIR='$(abspath $(BUILD))/deb/debian/tensorutils' \
	    PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	scripts/pack-deb $(BUILD)/deb $(VERSION)
