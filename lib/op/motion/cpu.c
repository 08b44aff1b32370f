/* Motion on the processor. `ref` and `cpu` cut an image alike, and differ only in their kernel. */
#include <stdlib.h>

#include "base/size.h"
#include "op/motion/operation.h"

/* Long enough to hide the cost of handing out a task, and short enough to share out evenly. */
#define STRIP_SIZE (256 * KIB)

struct host_plan {
    struct op_plan plan;
    size_t pixels;
    const struct motion_job *job;
    struct block *spent;
    size_t strip_pixels;
    size_t strip_count;
    struct runs *strips;
};

static int init(struct op_plan *plan)
{
    struct host_plan *host = (struct host_plan *)plan;
    const struct motion_problem *problem = plan->problem;

    host->pixels = problem->pixels;
    host->strip_pixels = STRIP_SIZE / dtype_size(problem->dtype);
    host->strip_count = size_div_up(problem->pixels, host->strip_pixels);
    host->strips = allocate(host->strip_count, sizeof *host->strips);
    return host->strips ? 0 : -1;
}

static void release(struct op_plan *plan)
{
    struct host_plan *host = (struct host_plan *)plan;

    for (size_t i = 0; host->strips && i < host->strip_count; i++)
        runs_free(&host->strips[i]);
    free(host->strips);
}

int motion_append_blocks(struct runs *runs, const struct motion_blocks *kept, size_t first,
                         size_t count, size_t size)
{
    size_t block_pixels = MOTION_BLOCK / size;
    size_t stored = 0;

    for (size_t begin = 0, end = 1; begin < kept->count; begin = end++) {
        while (end < kept->count && kept->index[end] == kept->index[end - 1] + 1)
            end++;

        size_t offset = kept->index[begin] * block_pixels;
        size_t length = size_min((end - begin) * block_pixels, count - offset);
        if (runs_extend(runs, first + offset, length) < 0)
            return -1;
        stored += length;
    }
    return stored > 0 ? buffer_append(&runs->values, kept->values, stored * size) : 0;
}

static int do_strip(struct host_plan *host, size_t index)
{
    const struct device *device = host->plan.device;
    size_t size = dtype_size(host->job->dtype);
    size_t end = size_min((index + 1) * host->strip_pixels, host->pixels);
    struct motion_blocks kept;

    runs_clear(&host->strips[index]);
    for (size_t first = index * host->strip_pixels, count; first < end; first += count) {
        count = size_min(end - first, MOTION_CHUNK / size);
        if (device->backend == &backend_ref)
            motion_reference(host->job, first, count, &kept);
        else
            motion_scan(device->host.isa, host->job, first, count, &kept);
        if (motion_append_blocks(&host->strips[index], &kept, first, count, size) < 0)
            return -1;
    }
    return 0;
}

static int do_task(void *context, size_t index, unsigned worker)
{
    struct host_plan *host = context;

    (void)worker;
    if (index > 0)
        return do_strip(host, index - 1);
    block_release(host->spent);
    return 0;
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    struct host_plan *host = (struct host_plan *)plan;
    const struct motion_request *job = data;

    (void)queue;
    host->job = &job->frames;
    host->spent = job->spent;
    if (pool_run(host->strip_count > 1 ? plan->device->host.pool : NULL, 1 + host->strip_count,
                 do_task, host) < 0)
        return -1;
    runs_clear(job->motion);
    for (size_t i = 0; i < host->strip_count; i++) {
        if (runs_join(job->motion, &host->strips[i]) < 0)
            return -1;
    }
    return 0;
}

const struct implementation motion_ref = {
    .plan_size = sizeof(struct host_plan),
    .init = init,
    .release = release,
    .run = run,
};

const struct implementation motion_cpu = {
    .plan_size = sizeof(struct host_plan),
    .init = init,
    .release = release,
    .run = run,
};
