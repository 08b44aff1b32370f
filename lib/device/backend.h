/* Backends, their devices, and the one table that says which backend does which operation.
 *
 * A device has queues. A queue does one piece of work at a time and has whatever that needs
 * (scratch memory; on a GPU, a stream and staging buffers). A call on a queue returns when its
 * result is in the caller's memory, and an operation overlaps transfers with arithmetic by driving
 * each queue from a lane of a pipeline. What outlasts a call, such as a matrix B, lives on the
 * device in a plan that the operation's table creates, and is opaque to the caller.
 *
 * A call that fails with ERROR_DEVICE or ERROR_DEVICE_MEMORY may have written part of its result,
 * and may be made again on another device. */
#ifndef DEVICE_BACKEND_H
#define DEVICE_BACKEND_H

#include <stdint.h>

#include "base/cpu.h"
#include "base/pool.h"

/* What the processor may contribute. */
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
    char obstacle[192]; /* why it cannot be used; empty if it can */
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

struct device {
    const struct backend *backend;
    struct host host;
    unsigned index; /* in its backend's survey */
    struct device_facts facts;
    uint64_t memory_cap; /* the most of a GPU's memory to use; 0 is all that is free */
    unsigned queues;     /* at most the pool's threads */
    void *state;         /* the backend's own */
};

struct backend {
    const char *name;
    double startup_seconds; /* that `survey`, `open` and a first job take, at a guess */
    bool only_by_name;      /* `auto` never picks it */

    /* Only GPU backends have these two. The first loads no library: it says why there can be no
     * card, or gives NULL if there may be one. A software device needs none. The second lists at
     * least one device, always in the same order, or fails with the reason. */
    const char *(*why_absent)(void);
    int (*enumerate)(struct device_facts facts[BACKEND_MAX_DEVICES], size_t *count);

    /* Fills in queues and state, and the name if there is no survey; or says why it cannot. */
    int (*open)(struct device *device);
    void (*close)(struct device *device); /* may be NULL */
};

extern const struct backend backend_ref;
extern const struct backend backend_cpu;
extern const struct backend backend_blas;
extern const struct backend backend_cuda;
extern const struct backend backend_vulkan;

enum operation {
    OPERATION_ELEMENTWISE, /* folds and maps */
    OPERATION_MATMUL,
    OPERATION_SCALE,
    OPERATION_COLOR,
    OPERATION_BLUR,
    OPERATION_MOTION,
    OPERATION_VIEWS,
    OPERATION_RAYS,
};

enum {
    OPERATION_COUNT = OPERATION_RAYS + 1
};

/* The first member of each operation's table of functions. `problem` is that operation's own
 * description of the work. No function here may load a library or touch a device. */
struct offer {
    /* Why the backend cannot do this case, or NULL if it can. May itself be NULL. */
    const char *(*declines)(const void *problem);

    /* The features that a device must have for it. May be NULL. */
    unsigned (*needs)(const void *problem);
};

struct implementation {
    enum operation operation;
    const struct backend *backend;
    const struct offer *offer;
};

/* Both end with a row of zeros. */
extern const struct backend *const backends[];
extern const struct implementation implementations[];

#endif
