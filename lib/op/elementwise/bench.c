/* The kernels of tfold and tmap, on frames. */
#include <string.h>

#include "kernels/array/fold.h"
#include "kernels/array/map.h"
#include "op/array/batches.h"
#include "op/bench/strips.h"
#include "op/elementwise/operation.h"

struct elementwise_trial {
    struct strips strips;
    size_t in_row_size;
    size_t term; /* the frame that is being folded in */
};

static enum isa isa_for(const struct trial *trial, const struct strips_job *job)
{
    return job->by_reference || trial->device == trial->reference ? ISA_PORTABLE
                                                                  : trial->device->host.isa;
}

static const void *input_at(const struct elementwise_trial *each, size_t frame, size_t row)
{
    return each->strips.in.data + (frame * each->strips.rows + row) * each->in_row_size;
}

/* The type of the results and the number of their frames are set already. */
static void describe_frames(struct elementwise_trial *each, enum dtype from)
{
    struct strips *strips = &each->strips;
    struct trial *trial = &strips->trial;
    const struct bench_sizes *sizes = &trial->sizes;

    each->in_row_size = sizes->image[0] * dtype_size(from);
    strips->in_dtype = from;
    strips->in_count = sizes->frames * sizes->image[0] * sizes->image[1];
    strips->rows = sizes->image[1];
    strips->row_sizes[0] = sizes->image[0] * dtype_size(strips->dtype);
    strips->strip_rows = size_div_up(BATCH_SIZE, each->in_row_size);
    trial->work =
        (struct amounts){.read = (double)(sizes->frames * strips->rows * each->in_row_size),
                         .written = (double)strips_size(strips)};
    trial_use(trial, &elementwise_operation, NULL);
}

/* The reference folds all frames in one call. */
static int fold_strip(struct trial *trial, const struct strips_job *job)
{
    const struct elementwise_trial *each = (struct elementwise_trial *)trial;
    struct fold_kernel kernel = *(const struct fold_kernel *)trial->variant;
    size_t first = job->by_reference ? 0 : each->term;
    size_t width = trial->sizes.image[0];

    kernel.isa = isa_for(trial, job);
    kernel.state = each->strips.dtype;
    if (!fold_down(&kernel, (struct fold_state){job->out[0], .seen = first},
                   input_at(each, first, job->rows.first), job->rows.count * width,
                   job->by_reference ? trial->sizes.frames : 1, each->strips.rows * width))
        return fail_wrong("a sum has overflowed");
    return 0;
}

static void describe_fold(struct trial *trial)
{
    struct elementwise_trial *each = (struct elementwise_trial *)trial;
    const struct fold_kernel *kernel = trial->variant;

    each->strips.compute = fold_strip;
    each->strips.dtype = fold_state_type(kernel->op, kernel->from, trial->sizes.frames);
    each->strips.frames = 1;
    describe_frames(each, kernel->from);
}

static int run_fold(struct trial *trial)
{
    struct elementwise_trial *each = (struct elementwise_trial *)trial;

    for (each->term = 0; each->term < trial->sizes.frames; each->term++) {
        if (strips_run(trial) < 0)
            return -1;
    }
    return 0;
}

static int map_strip(struct trial *trial, const struct strips_job *job)
{
    static const float operand = 0.3F;
    const struct elementwise_trial *each = (struct elementwise_trial *)trial;
    const struct map_loops *loops = map_loops_for(isa_for(trial, job), DTYPE_F32);
    enum map_op op = *(const enum map_op *)trial->variant;
    size_t width = trial->sizes.image[0];
    const void *in = input_at(each, job->frame, job->rows.first);

    if (map_takes_rows(op)) {
        memcpy(job->out[0], in, job->rows.count * each->in_row_size);
        loops->apply_to_rows(op, job->out[0], width, job->rows.count);
    } else {
        loops->apply(op, job->out[0], in, job->rows.count * width, &operand, true);
    }
    return 0;
}

static void describe_map(struct trial *trial)
{
    struct elementwise_trial *each = (struct elementwise_trial *)trial;

    each->strips.compute = map_strip;
    each->strips.dtype = DTYPE_F32;
    each->strips.frames = trial->sizes.frames;
    describe_frames(each, DTYPE_F32);
}

static const struct benchmark folding = {sizeof(struct elementwise_trial),
                                         TARGET_ANY,
                                         describe_fold,
                                         strips_start,
                                         run_fold,
                                         strips_check,
                                         strips_stop};
static const struct benchmark mapping = STRIPS_BENCHMARK(struct elementwise_trial, describe_map);

const struct bench_case elementwise_benchmarks[] = {
    {"fold/max", "the maximum of u8 frames", &folding,
     &(const struct fold_kernel){.op = FOLD_MAX, .from = DTYPE_U8}, FRAMES_HD(32)},
    {"fold/sum", "the sum of f32 frames", &folding,
     &(const struct fold_kernel){.op = FOLD_SUM, .from = DTYPE_F32}, FRAMES_HD(8)},
    {"map/mul", "f32 times a number", &mapping, &(const enum map_op){MAP_MUL}, FRAMES_HD(8)},
    {"map/exp", "the exponential of f32", &mapping, &(const enum map_op){MAP_EXP}, FRAMES_HD(8)},
    {"map/gelu", "the GELU of f32", &mapping, &(const enum map_op){MAP_GELU}, FRAMES_HD(8)},
    {"map/normalize", "rows of f32 to length 1", &mapping, &(const enum map_op){MAP_NORMALIZE},
     FRAMES_HD(8)},
    {0},
};
