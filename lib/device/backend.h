/* Backends and their devices.
 *
 * A device has queues. A queue runs one job at a time and owns what that needs: scratch memory,
 * and on a GPU a stream and staging buffers. To overlap transfers with arithmetic, an operation
 * drives each queue from its own worker of a pipeline.
 *
 * A job that fails with ERROR_DEVICE or ERROR_DEVICE_MEMORY may be run again on another device. */
#ifndef DEVICE_BACKEND_H
#define DEVICE_BACKEND_H

#include <stdint.h>

#include "base/cpu.h"
#include "base/pool.h"

/* The instruction set and the threads that work on the processor may use. */
struct host {
    enum isa isa;
    struct pool *pool;
};

enum {
    BACKEND_MAX_DEVICES = 16
};

/* GPUs are preferred in this order. */
enum device_kind {
    DEVICE_HOST,
    DEVICE_DISCRETE,
    DEVICE_INTEGRATED,
    DEVICE_SOFTWARE, /* a GPU's driver that runs on the processor */
};

/* What not every GPU has. */
enum feature {
    FEATURE_F64 = 1 << 0,
    FEATURE_I64 = 1 << 1,
    FEATURE_TENSOR_CORES = 1 << 2,
    FEATURE_BLAS = 1 << 3, /* its maker's library for products is installed */
};

/* What can be known of a device without opening it. Numbers that are not known are 0. */
struct device_facts {
    char name[128];
    char driver[96];    /* its name and version */
    char obstacle[512]; /* why it cannot be used; empty if it can */
    enum device_kind kind;
    unsigned features;
    unsigned major; /* CUDA's compute capability, or the version of Vulkan */
    unsigned minor;
    unsigned multiprocessors;
    uint64_t memory;
    uint64_t free_memory;
    uint64_t cache;
    unsigned char uuid[16]; /* a card has the same under each backend, but so may two devices */
};

/* What the checks have seen a GPU do. device/check/check.c has its lock. */
struct device_usage {
    double fully_checked; /* the processor's seconds, for jobs that it has done again whole */

    /* Since the kind of work last changed. */
    const struct throughput *throughput;
    double effort;
    double bytes;
    double busy_seconds; /* in which any job was running */

    unsigned running;
    double busy_since;
};

struct device {
    const struct backend *backend;
    struct host host;
    unsigned index; /* among its backend's devices */
    struct device_facts facts;
    uint64_t memory_cap; /* the most of a GPU's memory to use; 0 is all that is free */
    unsigned queues;     /* at most the pool's threads */
    bool is_multi;       /* it stands for several: see multi/multi_device.h */
    unsigned twins;      /* earlier devices of its backend that have its UUID */
    struct device_usage usage;
    void *state; /* the backend's own */
};

struct backend {
    const char *name;
    double startup_seconds; /* an estimate for `enumerate`, `open` and a first job */
    bool only_by_name;      /* `auto` never picks it */

    /* Only GPU backends have these two. The first loads no library: it says why there can be no
     * card, or gives NULL if there may be one. A software device needs none. The second lists at
     * least one device, always in the same order, or fails with the reason. */
    const char *(*why_absent)(void);
    int (*enumerate)(struct device_facts facts[BACKEND_MAX_DEVICES], size_t *count);

    /* Fills in queues and state, and the name if there is no `enumerate`; or says why it cannot. */
    int (*open)(struct device *device);
    void (*close)(struct device *device); /* may be NULL */
};

extern const struct backend backend_ref;
extern const struct backend backend_cpu;
extern const struct backend backend_blas;
extern const struct backend backend_cuda;
extern const struct backend backend_vulkan;

/* All five, and then NULL. */
extern const struct backend *const backends[];

static inline bool backend_is_gpu(const struct backend *backend)
{
    return backend->enumerate != NULL;
}

static inline bool device_is_gpu(const struct device *device)
{
    return device->facts.kind != DEVICE_HOST;
}

#endif
