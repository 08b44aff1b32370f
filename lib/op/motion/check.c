/* Checks samples of a GPU's motion, by chunks of the image. A job brings all its images, so what
 * the device keeps of earlier frames is checked along with the rest. */
#include <string.h>

#include "base/size.h"
#include "device/check/sample.h"
#include "op/motion/operation.h"

struct motion_check {
    struct check check;
    struct span last_lit;
};

static int init(struct op_plan *plan)
{
    ((struct motion_check *)plan)->last_lit = SAMPLE_ANYWHERE;
    return 0;
}

/* The runs that have not been passed yet. */
struct cursor {
    const struct run *run;
    size_t runs_left;
    const unsigned char *values;
};

/* Copies what the runs hold of some pixels, which lie after all that have been asked for. */
static void expand(struct cursor *cursor, struct span pixels, size_t size, unsigned char *dense)
{
    size_t end = pixels.first + pixels.count;

    for (; cursor->runs_left > 0 && cursor->run->offset < end; cursor->run++, cursor->runs_left--) {
        const struct run *run = cursor->run;
        size_t from = size_max(run->offset, pixels.first);
        size_t to = size_min(run->offset + run->length, end);

        if (from < to)
            memcpy(dense + (from - pixels.first) * size,
                   cursor->values + (from - run->offset) * size, (to - from) * size);
        if (run->offset + run->length > end)
            break;
        cursor->values += run->length * size;
    }
}

static int compare(struct check *check, const void *data, struct span chunks, unsigned queue)
{
    const struct motion_problem *problem = check->plan.problem;
    const struct motion_request *job = data;
    size_t size = dtype_size(problem->dtype);
    struct cursor cursor = {runs_table(job->motion), runs_count(job->motion),
                            job->motion->values.data};
    struct motion_blocks kept;
    int status = 0;

    (void)queue;
    for (size_t chunk = chunks.first; status == 0 && chunk < chunks.first + chunks.count; chunk++) {
        size_t first = chunk * (MOTION_CHUNK / size);
        size_t count = size_min(problem->pixels - first, MOTION_CHUNK / size);
        _Alignas(float) unsigned char found[MOTION_CHUNK] = {0};
        _Alignas(float) unsigned char expected[MOTION_CHUNK] = {0};

        expand(&cursor, (struct span){first, count}, size, found);
        motion_scan(check->processor.host.isa, &job->frames, first, count, &kept);
        for (size_t i = 0; i < kept.count; i++)
            memcpy(expected + (size_t)kept.index[i] * MOTION_BLOCK, kept.values + i * MOTION_BLOCK,
                   MOTION_BLOCK);
        status = sample_compare(check, problem->dtype, found, expected, count * size);
    }
    return status;
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    struct motion_check *own = (struct motion_check *)plan;
    const struct motion_problem *problem = plan->problem;
    const struct runs *motion = ((const struct motion_request *)data)->motion;
    size_t chunk_pixels = MOTION_CHUNK / dtype_size(problem->dtype);
    struct sample_space chunks = {
        .length = size_div_up(problem->pixels, chunk_pixels), .share = 1, .compare = compare};
    struct span lit = {0};

    if (check_run_on_gpu(&own->check, data, queue) < 0 ||
        sample_check_runs(&own->check, motion, 0, problem->pixels) < 0)
        return -1;
    if (runs_count(motion) > 0) {
        size_t index = sample_random(&own->check, runs_count(motion));

        lit = (struct span){runs_table(motion)[index].offset / chunk_pixels, 1};
    }
    sample_focus(&chunks, lit, &own->last_lit);
    return sample_check(&own->check, data, queue, chunks);
}

const struct implementation motion_check = {
    .plan_size = sizeof(struct motion_check),
    .init = init,
    .run = run,
};
