#include "op/bench/trial.h"

#include <math.h>
#include <string.h>

#include "base/pipeline.h"
#include "base/size.h"
#include "kernels/array/convert.h"
#include "kernels/array/random.h"

enum {
    RANDOM_STEP = 4096 /* elements that are made at a time */
};

static const char *obstacle_to(const struct implementation *implementation,
                               const struct device *device, const void *problem)
{
    if (!implementation)
        return "it lacks the operation";

    const char *obstacle =
        implementation->unsupported ? implementation->unsupported(problem) : NULL;
    if (!obstacle && implementation->features &&
        implementation->features(problem) & ~device->facts.features)
        return "the device lacks a type that this needs";
    return obstacle;
}

void trial_use(struct trial *trial, const struct operation *operation, const void *problem)
{
    const struct implementation *implementation = operation_on(operation, trial->device->backend);

    trial->operation = operation;
    trial->problem = problem;
    trial->job_size =
        implementation && implementation->job_size > 0 ? implementation->job_size : MIB;
    trial->lacking |= !implementation;
    if (!trial->obstacle)
        trial->obstacle = obstacle_to(implementation, trial->device, problem);
}

struct spread {
    struct trial *trial;
    trial_job *job;
    size_t count;
    size_t next;
    size_t *slots;
};

static int take_job(void *context, unsigned slot, bool *ended)
{
    struct spread *spread = context;

    *ended = spread->next == spread->count;
    spread->slots[slot] = spread->next++;
    return 0;
}

static int do_job(void *context, unsigned slot, unsigned worker)
{
    const struct spread *spread = context;

    return spread->job(spread->trial, spread->slots[slot], worker);
}

static int leave_result(void *context, unsigned slot)
{
    (void)context;
    (void)slot;
    return 0;
}

int trial_parallel_for(struct trial *trial, size_t count, size_t workers, trial_job *job)
{
    size_t slots[POOL_MAX_THREADS * PIPELINE_SLOTS_PER_WORKER];
    struct spread spread = {trial, job, count, 0, slots};
    const struct pipeline pipeline = {
        take_job, do_job, leave_result, &spread,
        (unsigned)size_min(size_min(count, workers), trial->device->queues)};

    return pipeline_run(&pipeline, trial->device->host.pool);
}

struct filling {
    struct buffer *data;
    enum dtype dtype;
    enum isa isa;
    uint64_t key;
};

static int fill_step(void *context, size_t index, unsigned worker)
{
    const struct filling *filling = context;
    size_t size = dtype_size(filling->dtype);
    size_t first = index * RANDOM_STEP;
    size_t count = size_min(filling->data->size / size - first, RANDOM_STEP);
    unsigned char *out = filling->data->data + first * size;
    double reals[RANDOM_STEP];

    (void)worker;
    if (!dtype_is_float(filling->dtype)) {
        random_integers(out, count, size, filling->key, first);
        return 0;
    }
    random_uniform(reals, count, filling->key, first, 53);
    for (size_t i = 0; i < count; i++)
        reals[i] = 2 * reals[i] - 1;
    convert(filling->isa, filling->dtype, out, DTYPE_F64, reals, count);
    return 0;
}

int trial_random(const struct trial *trial, struct buffer *data, enum dtype dtype, size_t count,
                 uint64_t key)
{
    const struct host *host = &trial->device->host;
    struct filling filling = {data, dtype, host->isa, random_bits(0, key)};

    if (buffer_prepare(data, count, dtype_size(dtype)) < 0)
        return -1;
    return pool_run(host->pool, size_div_up(count, RANDOM_STEP), fill_step, &filling);
}

int trial_result(struct buffer *result, size_t count, size_t size)
{
    if (buffer_prepare(result, count, size) < 0)
        return -1;
    trial_poison(result);
    return 0;
}

void trial_poison(struct buffer *result)
{
    memset(result->data, 0xff, result->size);
}

int trial_compare(const struct trial *trial, enum dtype dtype, const void *got,
                  const void *expected, size_t size)
{
    if (size == 0 || memcmp(got, expected, size) == 0)
        return 0;
    for (size_t at = 0; at < size; at += dtype_size(dtype)) {
        double found;
        double right;

        convert(ISA_PORTABLE, DTYPE_F64, &found, dtype, (const char *)got + at, 1);
        convert(ISA_PORTABLE, DTYPE_F64, &right, dtype, (const char *)expected + at, 1);

        double tolerance = dtype_is_float(dtype) ? 1e-5 * fmax(fabs(right), 1) : 1;
        if (!(fabs(found - right) <=
              (device_is_gpu(trial->device) && !trial->exact ? tolerance : 0)))
            return fail_wrong("found %.9g, expected %.9g", found, right);
    }
    return 0;
}
