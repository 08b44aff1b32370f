/* One suite that holds every variant of every operation to `ref`.
 *
 * A variant is a backend at an ISA with a number of threads. main.c makes each variant that this
 * machine can run, and gives it every operation of op/operations.c: its file of edge cases here,
 * if it has one, and then its benchmarks at small sizes. */
#ifndef TESTS_CONFORMANCE_SUITE_H
#define TESTS_CONFORMANCE_SUITE_H

#include <stdint.h>

#include "device/engine.h"
#include "tests/lib/check.h"

struct variant {
    const char *backend;
    enum isa isa;
    bool exact; /* it must give the bits that `ref` does at this ISA */
    bool is_gpu;
    bool capped;              /* the GPU has little memory, so work must be tiled */
    struct engine *engine;    /* chooses this backend or fails */
    struct engine *reference; /* chooses `ref` */
};

/* Each returns how many comparisons it made: none if the backend lacks the operation. */
size_t conform_convert(const struct variant *variant);
size_t conform_elementwise(const struct variant *variant);
size_t conform_queue(const struct variant *variant);
size_t conform_matmul(const struct variant *variant);
size_t conform_motion(const struct variant *variant);
size_t conform_views(const struct variant *variant);
size_t conform_rays(const struct variant *variant);
size_t conform_scale(const struct variant *variant);
size_t conform_blur(const struct variant *variant);
size_t conform_color(const struct variant *variant);
size_t conform_search(const struct variant *variant);
size_t conform_benchmarks(const struct variant *variant, const struct operation *operation);

/* A plan on the device that the engine chooses; NULL if its backend does not support the problem.
 */
struct op_plan *plan_on(struct engine *engine, const struct operation *operation,
                        const void *problem);

/* Repeatable: the sequence starts again for each case. */
uint64_t test_random(uint64_t below);

/* Memory that ends at an inaccessible page, with marked bytes before it that are checked when it
 * is freed. It starts full of 0xff, which as a float is NaN. Aligned only as far as `size` is. */
void *guarded_new(size_t size);
void guarded_free(void *memory, size_t size);

#endif
