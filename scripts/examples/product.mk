# C = A @ B with make -j. No tool leaves half a file, so after a failure or an interrupt, make does
# only the shards that are left.
#
# Usage: make -j8 -f scripts/examples/product.mk [A=A.npy B=B.npy C=C.npy SHARDS=16] [HOSTS='a b']
# With HOSTS, shards go to them in turn by $(SSH), and they must have B under the same path.

A ?= A.npy
B ?= B.npy
C ?= C.npy
SHARDS ?= 16
SSH ?= ssh

PARTS := $(patsubst %,$(C).parts/%-of-$(SHARDS).tsr,$(shell seq 0 $$(($(SHARDS) - 1))))
host = $(word $(shell echo $$(($(1) % $(words $(HOSTS)) + 1))),$(HOSTS))

# The parts depend on a stamp file with the inputs' names, which is written only when those change.
STAMP := $(C).parts/inputs
$(shell mkdir -p $(C).parts; echo '$(A) $(B)' | cmp -s - $(STAMP) || echo '$(A) $(B)' >$(STAMP))

$(C): $(PARTS)
	tgather $^ -o $@

# A failure anywhere in a pipeline reaches its last tool, so the shell needs no pipefail.
$(C).parts/%-of-$(SHARDS).tsr: $(A) $(B) $(STAMP)
	tshard -n $(SHARDS) -i $* $(A) | $(if $(HOSTS),$(SSH) $(call host,$*)) tmatmul - $(B) | tcat -o $@
