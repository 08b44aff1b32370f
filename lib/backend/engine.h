/* Picks a backend for a piece of work, and keeps the devices that it has opened. */
#ifndef BACKEND_ENGINE_H
#define BACKEND_ENGINE_H

#include "backend/backend.h"

struct engine_options {
    const char *backend;               /* a name or "auto"; NULL asks TENSORUTILS_BACKEND */
    void (*explain)(const char *line); /* if set, is told each choice that differs from the last */
};

struct engine;

/* Borrows the pool. Opens no device. */
MUST_CHECK struct engine *engine_new(const struct engine_options *options, struct pool *pool);
void engine_free(struct engine *engine);

const struct host *engine_host(const struct engine *engine);

struct choice {
    struct device *device; /* open, and the engine's */
    const void *functions; /* the operation's table, whose first member is its struct offer */
};

/* A named backend runs the work or this fails. `auto` takes the least predicted time, waking
 * included, among the backends that can do it and will open. `what` names the work in messages. */
MUST_CHECK int engine_choose(struct engine *engine, enum operation operation, const void *problem,
                             const char *what, struct choice *choice);

#endif
