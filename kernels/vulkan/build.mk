# Vulkan needs its headers and glslc to build, and nothing to link. WITHOUT=vulkan leaves it out.

GLSLC ?= glslc
HAVE_VULKAN := $(if $(filter vulkan,$(WITHOUT)),,$(shell command -v $(GLSLC) >/dev/null && \
                 $(CC) $(CPPFLAGS) -E -include vulkan/vulkan_core.h -xc /dev/null >/dev/null 2>&1 && echo yes))

ifeq ($(HAVE_VULKAN),)
ABSENT += vulkan
else
FEATURES += -DHAVE_VULKAN
GPU_OBJECTS += $(BUILD)/vulkan/shaders.o
GPU_CHECKS += $(BUILD)/tests/libvulkan_faults.so

SHADERS := $(basename $(notdir $(GPU_KERNELS) $(wildcard kernels/vulkan/*.comp)))

# Cooperative matrices take headers and a glslc that know them.
HAVE_COOPERATIVE := $(shell \
    $(CC) $(CPPFLAGS) -E -dM -include vulkan/vulkan_core.h -xc /dev/null | \
        grep -w VK_KHR_cooperative_matrix >/dev/null && \
    $(GLSLC) -std=450core --target-env=vulkan1.1 -I. -o /dev/null \
        kernels/vulkan/gemm_cooperative.comp 2>/dev/null && echo yes)
ifeq ($(HAVE_COOPERATIVE),)
SHADERS := $(filter-out gemm_cooperative,$(SHADERS))
else
FEATURES += -DHAVE_COOPERATIVE_MATRICES
endif

$(shell mkdir -p $(BUILD)/vulkan; echo '$(SHADERS)' | cmp -s - $(BUILD)/vulkan/list || \
        echo '$(SHADERS)' >$(BUILD)/vulkan/list)

# Each becomes its words of SPIR-V, as a C initialiser.
compile_shader = $(GLSLC) -O -Werror -std=450core --target-env=vulkan1.1 -fshader-stage=compute \
                 -I. -mfmt=c -MD -MF $@.d -o $@ $< && sed -i 'p; s/^[^:]*: *//; s/$$/:/' $@.d

define shader_rule
$(BUILD)/vulkan/%.spirv: $(1)%.c
	$$(compile_shader)
endef
$(foreach folder,$(sort $(dir $(GPU_KERNELS))),$(eval $(call shader_rule,$(folder))))

$(BUILD)/vulkan/%.spirv: kernels/vulkan/%.comp
	$(compile_shader)

$(BUILD)/vulkan/shaders.c: $(SHADERS:%=$(BUILD)/vulkan/%.spirv) $(BUILD)/vulkan/list
	@{ echo '#include "kernels/vulkan/shaders.h"'; \
	   for name in $(SHADERS); do \
	       echo "static const uint32_t $${name}[] ="; cat $(@D)/$$name.spirv; echo ';'; \
	   done; \
	   echo 'const struct shader vulkan_shaders[] = {'; \
	   for name in $(SHADERS); do echo "{\"$$name\", $$name, sizeof $$name},"; done; \
	   echo '{0}};'; } >$@

$(BUILD)/vulkan/shaders.o: $(BUILD)/vulkan/shaders.c kernels/vulkan/shaders.h $(BUILD)/flags
	$(CC) $(ALL_CFLAGS) -c -o $@ $<

$(BUILD)/tests/libvulkan_faults.so: tests/vulkan/faults.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(filter-out -fsanitize=%,$(ALL_CFLAGS)) -shared -fPIC -o $@ $< -ldl

-include $(wildcard $(BUILD)/vulkan/*.d)
endif
