/* Picks the devices for a piece of work, and keeps those that it has opened. One thread at a time
 * may use an engine. tensorutils-backends(7) gives the rules. */
#ifndef DEVICE_ENGINE_H
#define DEVICE_ENGINE_H

#include "device/select/decision.h"

struct engine;

/* Borrows the pool. Opens no device. */
MUST_CHECK struct engine *engine_new(const struct engine_options *options, struct pool *pool);
void engine_free(struct engine *engine);

const struct host *engine_host(const struct engine *engine);

/* Fails if the options name a backend or a device that is absent, whether or not work will come. */
MUST_CHECK int engine_check_names(struct engine *engine);

/* Gives every device of every backend, and an entry for each backend that has none. This loads
 * their libraries. The entries are the engine's, and inventory_open opens one. */
MUST_CHECK int engine_list(struct engine *engine, struct device_entry **entries, size_t *count);

/* The same, but where a backend is named, it leaves the GPU libraries of the others alone. */
MUST_CHECK int engine_list_admitted(struct engine *engine, struct device_entry **entries,
                                    size_t *count);

/* The rates that predictions for an entry use. */
struct rates engine_rates(struct engine *engine, const struct device_entry *entry);

/* Says how many bytes of input the whole run will have, so that a long one starts a GPU at once. */
void engine_expect(struct engine *engine, uint64_t input_size);

struct choice {
    struct device *device; /* open, and the engine's */

    /* The rest belongs to engine.c. */
    const struct backend *host_backend; /* NULL on a GPU */
    struct operation_usage *usage;
    unsigned review; /* the number of the last review that it has had */
    double effort;   /* of the largest work that it has been reviewed for */
};

/* A named backend runs the work or this fails. A single device of a named backend is given as it
 * is, and other GPUs as a multi-device. `what` names the work in messages. The devices of two
 * choices may be at work at the same time only if they are the same. */
MUST_CHECK int engine_choose_for(struct engine *engine, const struct work *work, const char *what,
                                 struct choice *choice);

/* The same for work that is one problem. */
MUST_CHECK int engine_choose(struct engine *engine, const struct operation *operation,
                             const void *problem, const char *what, struct choice *choice);

/* Of the last choice, which succeeded: what --explain says after the work's name, and all of it. */
MUST_CHECK int engine_print_decision(const struct engine *engine, struct buffer *line);
const struct decision *engine_last_decision(const struct engine *engine,
                                            const struct selection_input **input);

/* Counts work that a plan is about to do, and says whether so much has added up that the caller
 * should drop the plan and choose again. It loads nothing, and is cheap enough for each record. */
bool engine_reconsider(struct engine *engine, const struct work *work, struct choice *choice);

#endif
