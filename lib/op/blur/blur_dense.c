/* Planes are read once, into a ring that holds the reach of every job that is under way. */
#include "base/pipeline.h"
#include "kernels/array/convert.h"
#include "op/blur/blur_state.h"

/* Input of another type is converted this much at a time, within the level 2 cache. */
#define READ_STEP (64 * KIB)

/* Planes that are blurred together share their input in the cache, so a job has up to this many
 * even if they are large, while they fit the second number. */
#define SHARING_PLANES 4
#define SHARING_SIZE (4 * MIB)

struct flow {
    const struct blur_part *part;
    size_t job_planes;
    size_t ring_planes;
    size_t loaded; /* planes */
    size_t started;
};

/* Colours are premultiplied by alpha, so that transparent pixels do not tint their neighbours. */
static void premultiply(const struct gaussian_problem *problem, void *data, size_t count, bool undo)
{
    for (size_t pixel = 0; pixel < count; pixel += problem->channels) {
        size_t last = pixel + problem->channels - 1;
        float *narrow = data;
        double *wide = data;
        double alpha = problem->dtype == DTYPE_F32 ? narrow[last] : wide[last];
        double factor = undo && alpha != 0 ? 1 / alpha : alpha;

        for (size_t i = pixel; i < last; i++) {
            if (problem->dtype == DTYPE_F32)
                narrow[i] = (float)(narrow[i] * factor);
            else
                wide[i] *= factor;
        }
    }
}

/* Reads up to `most` elements, in the type of the arithmetic, and counts them. */
static int read_some(const struct blur_part *part, void *to, size_t most, size_t *count)
{
    enum dtype from = part->in->record.dtype;
    enum dtype real = part->gaussian->problem.dtype;
    size_t size = dtype_size(from);
    struct block *block = &part->blur->block;
    struct piece piece;

    if (from == real) {
        if (source_piece(part->in, most * size, &piece) < 0)
            return -1;
        *count = piece.size / size;
        return piece_read(&piece, to);
    }
    if (source_fill(part->in, size_min(most * size, READ_STEP), block) < 0)
        return -1;
    *count = block->size / size;
    convert(part->isa, real, to, from, block->data, *count);
    return 0;
}

static int read_elements(const struct blur_part *part, unsigned char *to, size_t count)
{
    size_t size = dtype_size(part->gaussian->problem.dtype);

    for (size_t done = 0, step; done < count; done += step) {
        if (read_some(part, to + done * size, count - done, &step) < 0)
            return -1;
        if (step == 0)
            return fail("the payload ends too soon");
    }
    return 0;
}

static int read_job(void *context, unsigned index, bool *ended)
{
    struct flow *flow = context;
    const struct blur_part *part = flow->part;
    const struct gaussian *gaussian = part->gaussian;
    struct span *planes = &part->blur->slots[index].planes;

    *planes = (struct span){flow->started,
                            size_min(flow->job_planes, gaussian->axes[0].length - flow->started)};
    flow->started += planes->count;
    *ended = planes->count == 0;

    struct span reach = gaussian_reach(&gaussian->axes[0], *planes);
    for (size_t step; flow->loaded < reach.first + reach.count; flow->loaded += step) {
        size_t place = flow->loaded % flow->ring_planes;
        unsigned char *to = part->blur->ring.data + place * gaussian->plane_size;

        step = size_min(reach.first + reach.count - flow->loaded, flow->ring_planes - place);

        size_t count = step * gaussian->plane_size / dtype_size(gaussian->problem.dtype);
        if (read_elements(part, to, count) < 0)
            return -1;
        if (part->has_alpha)
            premultiply(&gaussian->problem, to, count, false);
    }
    return 0;
}

static int compute_job(void *context, unsigned index, unsigned worker)
{
    const struct flow *flow = context;
    const struct blur_part *part = flow->part;
    struct blur_slot *slot = &part->blur->slots[index];
    enum dtype real = part->gaussian->problem.dtype;
    enum dtype dtype = part->blur->result.dtype;

    if (buffer_prepare(&slot->result, slot->planes.count, part->gaussian->plane_size) < 0)
        return -1;

    struct gaussian_job job = {part->blur->ring.data, flow->ring_planes, slot->planes,
                               slot->result.data};
    size_t count = slot->result.size / dtype_size(real);
    if (op_plan_run(part->plan, &(struct blur_job){.dense = job}, worker) < 0)
        return -1;
    if (part->has_alpha)
        premultiply(&part->gaussian->problem, job.out, count, true);
    if (dtype == real)
        return 0;
    if (buffer_prepare(&slot->converted, count, dtype_size(dtype)) < 0)
        return -1;
    convert(part->isa, dtype, slot->converted.data, real, job.out, count);
    return 0;
}

static int write_job(void *context, unsigned index)
{
    const struct blur_part *part = ((struct flow *)context)->part;
    const struct blur_slot *slot = &part->blur->slots[index];
    const struct buffer *result = part->blur->result.dtype == part->gaussian->problem.dtype
                                      ? &slot->result
                                      : &slot->converted;

    return sink_write(part->out, result->data, result->size);
}

size_t blur_job_planes(size_t plane_size, size_t job_size)
{
    return size_max(job_size / plane_size,
                    size_clamp(SHARING_SIZE / plane_size, 1, SHARING_PLANES));
}

int blur_dense(const struct blur_part *part)
{
    const struct gaussian *gaussian = part->gaussian;
    const struct gaussian_axis *axis = &gaussian->axes[0];
    struct flow flow = {
        part, blur_job_planes(gaussian->plane_size, part->plan->implementation->job_size)};
    size_t workers = size_clamp(axis->length / flow.job_planes, 1, part->plan->device->queues);
    size_t slots = workers > 1 ? workers * PIPELINE_SLOTS_PER_WORKER : 1;

    flow.ring_planes = size_min(slots * flow.job_planes + 2 * axis->radius, axis->length);
    if (source_confirm_size(part->in, flow.ring_planes * gaussian->plane_size) < 0 ||
        buffer_prepare(&part->blur->ring, flow.ring_planes, gaussian->plane_size) < 0)
        return -1;
    return pipeline_run(
        &(struct pipeline){read_job, compute_job, write_job, &flow, (unsigned)workers},
        engine_host(part->blur->engine)->pool);
}
