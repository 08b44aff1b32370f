/* Backends, their devices, and the one table that says which backend does which operation.
 *
 * A device has queues. A queue does one piece of work at a time and has whatever that needs
 * (scratch memory; on a GPU, a stream and staging buffers). A call on a queue returns when its
 * result is in the caller's memory, and an operation overlaps transfers with arithmetic by driving
 * each queue from a lane of a pipeline. What outlasts a call, such as a matrix B, lives on the
 * device in a plan that the operation's table creates, and is opaque to the caller. */
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include "base/cpu.h"
#include "base/pool.h"

/* What the processor may contribute. */
struct host {
    enum isa isa;
    struct pool *pool;
};

struct device {
    const struct backend *backend;
    struct host host;
    char name[128];
    unsigned queues; /* at most the pool's threads */
    void *state;     /* the backend's own */
};

struct backend {
    const char *name;
    double wake_seconds; /* that `open` takes */
    bool only_by_name;   /* `auto` never picks it */

    /* Fills in name, queues and state, or says why the backend is not available. */
    int (*open)(struct device *device);
    void (*close)(struct device *device); /* may be NULL */
};

extern const struct backend backend_ref;
extern const struct backend backend_cpu;
extern const struct backend backend_blas;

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

/* The first member of each operation's table of functions. `problem` is that operation's own
 * description of the work. Neither function may load a library or touch a device. */
struct offer {
    /* Why the backend cannot do this case, or NULL if it can. May itself be NULL. */
    const char *(*declines)(const void *problem);

    /* The predicted time on an open device, transfers included. May be NULL if nothing competes. */
    double (*seconds)(const void *problem, const struct host *host);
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
