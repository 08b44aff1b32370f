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

struct library {
    struct blas blas;
    const char *(*core_name)(void);
    const char *(*configuration)(void);
    int (*threading)(void); /* 0 if it was built without threads, and so maybe without locks */
    void (*set_threads)(int count);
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

static int load(struct library *library)
{
    void *handle = library_open("TENSORUTILS_OPENBLAS", "libopenblas.so.0");

    if (!handle)
        return fail_within("OpenBLAS is not installed");
    if (library_find(handle, "cblas_sgemm", &library->blas.sgemm) < 0 ||
        library_find(handle, "cblas_dgemm", &library->blas.dgemm) < 0 ||
        library_find(handle, "openblas_get_corename", &library->core_name) < 0 ||
        library_find(handle, "openblas_get_config", &library->configuration) < 0 ||
        library_find(handle, "openblas_get_parallel", &library->threading) < 0 ||
        library_find(handle, "openblas_set_num_threads", &library->set_threads) < 0)
        return fail_within("cannot use this OpenBLAS");
    if (strstr(library->configuration(), "USE64BITINT"))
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
    /* The library stays loaded for the life of the process. */
    static struct library library;
    unsigned threads = (unsigned)size_min(pool_threads(device->host.pool), MAX_CALLERS);

    configure();
    if (blas_check_room(threads) < 0 || load(&library) < 0)
        return -1;
    library.set_threads(1);

    device->queues = library.threading() ? threads : 1;
    device->state = &library.blas;
    snprintf(device->facts.name, sizeof device->facts.name, "OpenBLAS for %s, %u thread%s",
             library.core_name(), device->queues, device->queues == 1 ? "" : "s");
    snprintf(device->facts.driver, sizeof device->facts.driver, "%s", library.configuration());
    return 0;
}

const struct backend backend_blas = {.name = "blas", .startup_seconds = 4e-3, .open = open_blas};
