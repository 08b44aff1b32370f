#include "device/host/blas.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/library.h"
#include "base/size.h"

/* Each calling thread maps a buffer of 128 MiB. The rest is for the library, and for what we
 * allocate after asking. */
#define ADDRESS_SPACE_PER_THREAD (224 * MIB)
#define ADDRESS_SPACE_FIXED (128 * MIB)

/* Distributions build it with buffers for at least this many callers. */
enum {
    MAX_CALLERS = 32
};

static struct {
    struct blas blas;
    const char *(*core_name)(void);
    const char *(*configuration)(void);
    int (*threading)(void); /* 0 if it was built without threads, and so maybe without locks */
    void (*set_threads)(int count);
} openblas;

static const struct library_symbol symbols[] = {
    {"cblas_sgemm", &openblas.blas.sgemm},
    {"cblas_dgemm", &openblas.blas.dgemm},
    {"openblas_get_corename", &openblas.core_name},
    {"openblas_get_config", &openblas.configuration},
    {"openblas_get_parallel", &openblas.threading},
    {"openblas_set_num_threads", &openblas.set_threads},
    {0},
};

int blas_check_room(unsigned threads)
{
    size_t size = ADDRESS_SPACE_FIXED + threads * ADDRESS_SPACE_PER_THREAD;
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (room == MAP_FAILED)
        return fail(
            "OpenBLAS needs %zu MiB of address space, which the memory limit does not leave",
            size / MIB);
    munmap(room, size);
    return 0;
}

static int load(void)
{
    static struct library library = {symbols, .variable = "TENSORUTILS_OPENBLAS"};

    if (library_load(&library, "libopenblas.so.0") < 0)
        return fail_within("OpenBLAS is not installed, or is too old");
    if (strstr(openblas.configuration(), "USE64BITINT"))
        return fail("this OpenBLAS takes 64-bit sizes, expected the usual build");
    return 0;
}

/* OpenBLAS reads these variables when it loads. */
static void configure(void)
{
    /* Otherwise it starts worker threads, which spin. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    setenv("OMP_NUM_THREADS", "1", 1);

    /* Otherwise it falls back to SSE3 kernels on a processor that is newer than itself. */
    if (isa_allows(isa_native(), ISA_AVX2))
        setenv("OPENBLAS_CORETYPE", isa_native() == ISA_AVX512 ? "SkylakeX" : "Haswell", 0);
}

static int open_blas(struct device *device)
{
    unsigned threads = (unsigned)size_min(pool_threads(device->host.pool), MAX_CALLERS);

    configure();
    if (blas_check_room(threads) < 0 || load() < 0)
        return -1;
    openblas.set_threads(1);

    device->queues = openblas.threading() ? threads : 1;
    device->state = &openblas.blas;
    snprintf(device->facts.name, sizeof device->facts.name, "OpenBLAS for %s, %u thread%s",
             openblas.core_name(), device->queues, device->queues == 1 ? "" : "s");
    snprintf(device->facts.driver, sizeof device->facts.driver, "%s", openblas.configuration());
    return 0;
}

const struct backend backend_blas = {.name = "blas", .startup_seconds = 4e-3, .open = open_blas};
