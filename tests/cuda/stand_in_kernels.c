/* Modules and launches. A kernel is the host's build of the same source. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/size.h"
#include "kernels/common/gpu/dialect.h"
#include "kernels/cuda/launch.h"
#include "tests/cuda/stand_in.h"

struct CUfunc_st {
    char name[64];
    const struct host_kernel *kernel;
};

static struct CUfunc_st functions[128];

/* A fatbin is this header and then entries, each a header and its code. */
struct fatbin {
    uint32_t magic;
    uint16_t version;
    uint16_t header_size;
    uint64_t size;
};

struct fatbin_entry {
    uint16_t kind; /* 1 is PTX, and 2 machine code */
    uint16_t version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unused[3];
    uint32_t architecture;
};

/* Only a card that is newer than all the machine code should have to compile the PTX. */
static bool has_code_for(const struct fatbin *fatbin, const struct CUctx_st *card)
{
    const unsigned char *entries = (const unsigned char *)fatbin + fatbin->header_size;
    uint32_t wanted = (uint32_t)(card->major * 10 + card->minor);
    uint32_t newest = 0;
    bool has_ptx = false;
    struct fatbin_entry entry;

    for (size_t at = 0; at < fatbin->size; at += entry.header_size + entry.size) {
        memcpy(&entry, entries + at, sizeof entry);
        if (entry.kind == 2 && entry.architecture / 10 == wanted / 10 &&
            entry.architecture <= wanted)
            return true;
        has_ptx |= entry.kind == 1 && entry.architecture <= wanted;
        newest = (uint32_t)size_max(newest, entry.architecture);
    }
    return has_ptx && wanted > newest;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    CUresult result = enter_context(__func__, ALLOCATES);
    const struct fatbin *fatbin = image;

    REQUIRE((uintptr_t)image % 8 == 0 && fatbin->magic == 0xba55ed50, "this is no aligned fatbin");
    REQUIRE(setting("STAND_IN_DRIVER", CUDA_VERSION) / 1000 >= CUDA_VERSION / 1000,
            "the driver is too old for this code");
    REQUIRE(has_code_for(fatbin, current), "there is no machine code for this card");
    if (result == CUDA_SUCCESS)
        *module = object_new("cuModuleLoadData", sizeof(struct object));
    return leave(result);
}

CUresult cuModuleUnload(CUmodule module)
{
    return leave_freeing(enter_context(__func__, FREES), "cuModuleLoadData", (uintptr_t)module);
}

static CUfunction function_named(const char *name)
{
    CUfunction function = functions;
    char symbol[128];

    while (function->kernel && strcmp(function->name, name) != 0)
        function++;
    if (!function->kernel) {
        REQUIRE(function + 1 < functions + COUNT_OF(functions), "there are too many kernels");
        snprintf(function->name, sizeof function->name, "%s", name);
        snprintf(symbol, sizeof symbol, "host_kernel_%s", name);
        function->kernel = dlsym(RTLD_DEFAULT, symbol);
        REQUIRE(function->kernel, "there is no kernel %s", name);
    }
    return function;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    CUresult result = enter_context(__func__, ALLOCATES);

    object_find("cuModuleLoadData", (uintptr_t)module);
    if (result == CUDA_SUCCESS)
        *function = function_named(name);
    return leave(result);
}

struct launch {
    struct work work;
    CUfunction function;
    uint threads;
    region regions[CUDA_REGIONS];
    uint arguments[64];
};

static const struct launch *running_launch;
static uint running_thread;
static uint launches_run;

/* The linker sends a kernel's failed assertions here. */
_Noreturn void __wrap___assert_fail(const char *condition, const char *file, unsigned line);

void __wrap___assert_fail(const char *condition, const char *file, unsigned line)
{
    misuse("kernel %s, thread %u of %u: %s:%u: failed: %s", running_launch->function->name,
           running_thread, running_launch->threads, file, line, condition);
}

/* Who has touched a word in one launch, in each way: a thread's index plus 1, or else 0 or MANY. */
struct touches {
    uint launch;
    uint by[WORD_ATOMIC + 1];
};

#define MANY UINT32_MAX

static struct touches *touches_of(const uint *word)
{
    struct object *const *used = running_launch->work.used;

    while ((uintptr_t)word - (uintptr_t)(*used)->memory >= (*used)->size)
        used++;
    if (!(*used)->touches)
        (*used)->touches = calloc((*used)->size / sizeof *word, sizeof(struct touches));
    REQUIRE((*used)->touches, "the host is out of memory");
    return (*used)->touches + ((uintptr_t)word - (uintptr_t)(*used)->memory) / sizeof *word;
}

/* A word that a thread stores is its own for the whole launch. Loads may meet atomic changes, as
 * the first step of a compare-and-swap does. */
static void watch_for_races(const uint *words, size_t count, enum word_access access)
{
    struct touches *first = touches_of(words);
    uint self = running_thread + 1;

    for (struct touches *word = first; word < first + count; word++) {
        if (word->launch != launches_run)
            *word = (struct touches){launches_run};
        for (enum word_access other = WORD_LOAD; other <= WORD_ATOMIC; other++)
            REQUIRE(word->by[other] == 0 || word->by[other] == self ||
                        (access != WORD_STORE && other != WORD_STORE),
                    "kernel %s, thread %u of %u: it races with another for a word",
                    running_launch->function->name, running_thread, running_launch->threads);
        word->by[access] = word->by[access] == 0 || word->by[access] == self ? self : MANY;
    }
}

/* Steps of a large prime visit every block once. The threads of each run backwards. */
static void run_launch(const struct work *work)
{
    const struct launch *launch = (const struct launch *)work;
    uint64_t blocks = size_div_up(launch->threads, CUDA_BLOCK);

    running_launch = launch;
    launches_run++;
    for (uint64_t turn = 1; turn <= blocks; turn++) {
        uint first = (uint)(turn * 2654435761U % blocks * CUDA_BLOCK);

        for (uint end = uint_min(first + CUDA_BLOCK, launch->threads); end > first; end--) {
            running_thread = end - 1;
            launch->function->kernel->thread(end - 1, launch->arguments, launch->regions);
        }
    }
}

static void take_parameters(struct launch *launch, void **extra)
{
    size_t arguments_size = launch->function->kernel->arguments_size;
    struct cuda_launch common;

    REQUIRE(extra && (uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT &&
                (uintptr_t)extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT && !extra[4],
            "only a block of parameters is modelled");
    size_t size = *(const size_t *)extra[3];
    REQUIRE(size == sizeof common + arguments_size, "%s got %zu bytes of arguments, expected %zu",
            launch->function->name, size - sizeof common, arguments_size);
    memcpy(&common, extra[1], sizeof common);
    memcpy(launch->arguments, (const char *)extra[1] + sizeof common, arguments_size);

    launch->threads = (uint)common.threads;
    for (size_t i = 0; i < CUDA_REGIONS; i++) {
        size_t words = common.words[i];

        if (common.addresses[i] != 0)
            launch->regions[i] =
                (region){work_reach(&launch->work, common.addresses[i], words * 4, sizeof(quad)),
                         words, getenv("STAND_IN_RACES") ? watch_for_races : NULL};
    }
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_size,
                        CUstream stream, void **parameters, void **extra)
{
    CUresult result = enter_context(__func__, PLAIN);

    REQUIRE(grid_x >= 1 && grid_x <= INT32_MAX && grid_y == 1 && grid_z == 1, "the grid is wrong");
    REQUIRE(block_x == CUDA_BLOCK && block_y == 1 && block_z == 1 && shared_size == 0,
            "the kernel was not compiled for this block");
    REQUIRE(!parameters, "parameters are given in two ways");
    if (result == CUDA_SUCCESS) {
        struct launch *launch = work_new(stream, sizeof *launch, run_launch);

        launch->work.computes = true;
        launch->function = function;
        take_parameters(launch, extra);
        REQUIRE(size_div_up(launch->threads, block_x) == grid_x,
                "the grid does not fit the threads");
        ++*counter(function->name);
        work_submit(&launch->work);
    }
    return leave(result);
}
