# The CUDA backend needs nvcc and the headers of cuBLAS. A cross build has neither for its target.
# With NVCCFLAGS= every kernel checks its bounds on the card.
NVCC ?= $(firstword $(shell command -v nvcc) \
          $(wildcard $(addsuffix /bin/nvcc,$(CUDA_HOME) $(CONDA_PREFIX) /usr/local/cuda)))
NVCCFLAGS ?= -DNDEBUG

# What is kept here is named after all that goes into it, so the folders under build/ can share it.
CUDA_CACHE ?= $(if $(filter build/%,$(BUILD)),build,$(BUILD))/cuda

CUDA_INCLUDE := $(and $(NVCC),$(if $(filter cuda,$(WITHOUT)),,wanted), \
                  $(filter-out clean dist uninstall,$(or $(MAKECMDGOALS),all)), \
                  $(filter $(shell uname -m)-%,$(shell $(CC) -dumpmachine)), \
                  $(shell kernels/cuda/probe $(CUDA_CACHE) $(NVCC) $(NVCCFLAGS)))

ifeq ($(CUDA_INCLUDE),)
ABSENT += cuda
else
FEATURES += -DHAVE_CUDA $(patsubst %,-isystem %,$(filter-out /usr/include,$(CUDA_INCLUDE)))
CUDA_KERNELS := $(sort $(GPU_KERNELS) $(wildcard kernels/cuda/*.c))
CUDA_STEM := $(CUDA_CACHE)/$(firstword $(shell { $(NVCC) --version; echo $(NVCCFLAGS) $(CUDA_KERNELS); \
               cat $(sort $(wildcard kernels/*/gpu/* kernels/cuda/*)); } | md5sum))
CUDA_IMAGE := $(BUILD)/obj/kernels/cuda/image-$(notdir $(CUDA_STEM)).o
GPU_OBJECTS += $(CUDA_IMAGE)

$(CUDA_STEM).fatbin:
	kernels/cuda/compile $(CUDA_STEM) $(CUDA_KERNELS) -- $(NVCC) $(NVCCFLAGS)

# An older image must go: if its kernels came back, the library would seem to be up to date.
$(CUDA_IMAGE): $(CUDA_STEM).fatbin
	@mkdir -p $(@D)
	@rm -f $(@D)/image-*.o
	cp $(CUDA_STEM).log $(BUILD)/ptxas.log
	$(CC) -DFATBIN='"$<"' -c -o $@ kernels/cuda/image.S

# The tests' stand-in for the driver and cuBLAS. It is loaded into tools whose ASan is static and so
# out of its reach, and it checks bounds itself. It runs every kernel, so it is always optimised.
STAND_IN := $(BUILD)/tests/cuda/stand_in.so
STAND_IN_FLAGS := -O2 -fPIC -fno-semantic-interposition -fno-sanitize=address -UNDEBUG
STAND_IN_SOURCES := $(wildcard tests/cuda/stand_in*.c) $(CUDA_KERNELS)
GPU_CHECKS += $(STAND_IN)

$(BUILD)/obj/stand_in/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(STAND_IN_FLAGS) -MMD -MP -c -o $@ $<

$(STAND_IN): $(STAND_IN_SOURCES:%.c=$(BUILD)/obj/stand_in/%.o)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(STAND_IN_FLAGS) -shared -pthread -Wl,--wrap=__assert_fail -o $@ $^ -lm -ldl

CUDA_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(filter-out $(STAND_IN_SOURCES),$(wildcard tests/cuda/*.c)))
GPU_CHECKS += $(CUDA_PROGRAMS)

$(CUDA_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libtensorutils.a
	$(link)

tidy: $(patsubst %.c,$(BUILD)/obj/%.tidy,$(wildcard kernels/cuda/*.c))
endif
