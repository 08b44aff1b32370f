/* The case that every operation gets: each of its benchmarks at small odd sizes, checked in full.
 */
#include "op/bench/trial.h"
#include "tests/conformance/suite.h"

static uint64_t small_side(uint64_t own, uint64_t least)
{
    return size_min(own, least + test_random(least));
}

static struct bench_sizes small_sizes(struct bench_sizes sizes)
{
    for (size_t i = 0; i < COUNT_OF(sizes.product); i++)
        sizes.product[i] = small_side(sizes.product[i], 24);
    for (size_t i = 0; i < COUNT_OF(sizes.image); i++)
        sizes.image[i] = small_side(sizes.image[i], 32);
    sizes.grid = small_side(sizes.grid, 8);
    sizes.frames = size_min(sizes.frames, 2);
    sizes.cameras = size_min(sizes.cameras, 3);
    sizes.moving = sizes.moving > 0 ? 0.1 : 0;
    return sizes;
}

static struct device *reference_device(const struct variant *variant)
{
    struct device_entry *entry;
    size_t count;

    CHECK(engine_list_admitted(variant->reference, &entry, &count) == 0);
    for (; !entry->admitted; entry++)
        CHECK(--count > 0);
    CHECK(inventory_open(entry) == 0);
    return &entry->device;
}

/* Returns false if the variant's backend does not support the case. */
static bool try_case(const struct variant *variant, const struct bench_case *each)
{
    const struct benchmark *benchmark = each->benchmark;
    struct device *reference = reference_device(variant);
    struct trial *trial = allocate(1, benchmark->size);
    struct choice choice;

    CHECK(trial);
    *trial = (struct trial){each->variant, small_sizes(each->sizes), 1, reference,
                            reference,     .thorough = true};
    benchmark->describe(trial);

    bool supported =
        engine_choose(variant->engine, trial->operation, trial->problem, each->name, &choice) == 0;
    CHECK(supported || !variant->exact);
    if (supported) {
        trial->device = choice.device;
        if (benchmark->start(trial) < 0 || benchmark->run(trial) < 0 ||
            benchmark->check(trial) < 0) {
            fprintf(stderr, "%s: %s\n", each->name, error_last()->text);
            exit(EXIT_FAILURE);
        }
        if (benchmark->stop)
            benchmark->stop(trial);
    }
    free(trial);
    return supported;
}

size_t conform_benchmarks(const struct variant *variant, const struct operation *operation)
{
    size_t comparisons = 0;

    for (const struct bench_case *each = operation->benchmarks; each->name; each++)
        comparisons += try_case(variant, each);
    return comparisons;
}
