/* Motion on a GPU. A plan keeps its camera's recent images and its mask there, as far as memory
 * allows, so each crosses the bus once. Only the blocks that hold motion come back. */
#include <stdlib.h>

#include "device/check/check.h"
#include "device/gpu/marks.h"
#include "kernels/motion/gpu/motion_compare.h"
#include "op/motion/operation.h"

_Static_assert(MOTION_BLOCK == sizeof(quad), "kernels take a block as one quad");

/* One thread cannot copy fast enough to fill the bus, so strips go side by side, each on a queue:
 * one is compared while others are copied. A smaller strip would cost more in launches than it
 * saves. */
#define LEAST_STRIP (2 * MIB)

enum {
    /* A job's inputs are the kernel's first regions, with scratch slots of the same numbers. */
    NOW,
    FIRST_OTHER,
    MASK = FIRST_OTHER + MOTION_MEDIAN_OF,
    INPUTS,

    RESULT = INPUTS,
    KEPT,
    NUMBERS,
};

enum {
    GRAIN = GPU_ALIGNMENT, /* pixels: strips and tiles begin at multiples of this */
    LEAST_GUESS = 1024,    /* blocks */
    RESULT_SIZES = 3,      /* the scratch for a tile's result, in sizes of the tile */
};

struct copy {
    struct gpu_buffer *buffer; /* NULL until it is needed */
    uint64_t serial;           /* of what it holds in full, or 0 */
};

struct gpu_image {
    const unsigned char *data; /* NULL if the job does not read it */
    size_t pixel_size;
    uint64_t serial;
    struct copy *copy; /* NULL if it must go through scratch */
    bool must_send;
};

struct strip {
    const struct gpu_plan *gpu;
    size_t first; /* pixel */
    size_t end;
    size_t guess; /* how many blocks to fetch before their count is known */
    struct buffer numbers;
    struct runs motion;
};

struct gpu_plan {
    struct op_plan plan;
    size_t pixels;
    struct gpu_queue *queue; /* the camera's own, for its first strip */
    size_t strip_count;
    struct strip strips[GPU_MAX_QUEUES];

    /* The current job. */
    struct gpu_image inputs[INPUTS];
    struct motion_thresholds thresholds;
    motion_compare_arguments arguments;
    struct block *spent;

    bool is_full; /* the device has refused a copy */
    struct copy mask;
    size_t copy_count;
    struct copy *copies; /* by serial number, in a ring */
};

static void release(struct op_plan *plan)
{
    struct gpu_plan *gpu = (struct gpu_plan *)plan;

    gpu_queue_free(gpu->queue);
    gpu_buffer_free(gpu->mask.buffer);
    for (size_t i = 0; i < gpu->copy_count; i++)
        gpu_buffer_free(gpu->copies[i].buffer);
    for (size_t i = 0; i < gpu->strip_count; i++) {
        buffer_free(&gpu->strips[i].numbers);
        runs_free(&gpu->strips[i].motion);
    }
    free(gpu->copies);
}

static int init(struct op_plan *plan)
{
    struct gpu_plan *gpu = (struct gpu_plan *)plan;
    const struct motion_problem *problem = plan->problem;
    size_t copy_count =
        1 + (problem->depth > 0 ? problem->depth : motion_other_frames(problem->mode));
    size_t pixels = problem->pixels;

    gpu->copies = allocate(copy_count, sizeof *gpu->copies);
    if (!gpu->copies)
        return -1;
    gpu->pixels = pixels;
    gpu->copy_count = copy_count;
    gpu->strip_count =
        size_clamp(pixels * dtype_size(problem->dtype) / LEAST_STRIP, 1, plan->device->queues);

    size_t length = size_round_up(size_div_up(pixels, gpu->strip_count), GRAIN);
    for (size_t i = 0; i < gpu->strip_count; i++)
        gpu->strips[i] = (struct strip){gpu, i * length, size_min((i + 1) * length, pixels)};
    gpu->queue = gpu_queue_new(plan->device);
    return gpu->queue ? 0 : -1;
}

/* Gives an input its copy, unless there is no memory or an earlier input has that for another
 * image. A copy that is about to be overwritten holds nothing until the job has succeeded. */
static void find_copy(struct gpu_plan *gpu, struct gpu_image *input, struct copy *copy)
{
    input->must_send = true;
    if (input->serial == 0)
        return;
    for (const struct gpu_image *earlier = gpu->inputs; earlier < input; earlier++) {
        if (earlier->copy != copy)
            continue;
        input->must_send = earlier->serial != input->serial;
        input->copy = input->must_send ? NULL : copy;
        return;
    }
    if (!copy->buffer && !gpu->is_full)
        copy->buffer = gpu_buffer_new(gpu->plan.device, gpu->pixels * input->pixel_size);
    gpu->is_full |= !copy->buffer;
    input->copy = copy->buffer ? copy : NULL;
    input->must_send = copy->serial != input->serial;
    if (input->must_send)
        copy->serial = 0;
}

static void take_job(struct gpu_plan *gpu, const struct motion_job *job)
{
    size_t size = dtype_size(job->dtype);
    float threshold = motion_threshold(job->dtype, job->threshold);

    gpu->arguments = (motion_compare_arguments){
        .others = motion_other_frames(job->mode),
        .bits = (uint)(8 * size),
        .is_centered = job->mode == MOTION_CENTERED,
        .threshold = job->dtype == DTYPE_F32 ? float_bits(threshold) : (uint)threshold,
        .has_mask = job->mask != NULL,
    };
    gpu->thresholds = job->thresholds;
    memset(gpu->inputs, 0, sizeof gpu->inputs);
    gpu->inputs[NOW] = (struct gpu_image){job->now, size, job->now_serial};
    for (unsigned i = 0; i < gpu->arguments.others; i++) {
        gpu->inputs[FIRST_OTHER + i] =
            (struct gpu_image){job->others[i], size, job->other_serials[i]};
        gpu->arguments.gains[i] = job->exposures[i].gain;
        gpu->arguments.offsets[i] = job->exposures[i].offset;
    }
    if (job->mask)
        gpu->inputs[MASK] = (struct gpu_image){job->mask, 1, job->mask_serial};
    for (unsigned i = 0; i < INPUTS; i++) {
        struct gpu_image *input = &gpu->inputs[i];

        find_copy(gpu, input,
                  i == MASK ? &gpu->mask : &gpu->copies[input->serial % gpu->copy_count]);
    }
}

static struct gpu_region send(const struct gpu_plan *gpu, struct gpu_queue *queue, unsigned which,
                              size_t first, size_t count)
{
    const struct gpu_image *input = &gpu->inputs[which];
    size_t offset = first * input->pixel_size;
    size_t size = count * input->pixel_size;

    if (!input->data)
        return (struct gpu_region){0};

    struct gpu_region there = input->copy ? gpu_part(gpu_whole(input->copy->buffer), offset, size)
                                          : gpu_scratch(queue, which, size);
    if (input->must_send)
        gpu_write(queue, there, input->data + offset);
    return there;
}

/* Finds the rows of thresholds that a tile needs, and returns their size. */
static size_t select_thresholds(const struct gpu_plan *gpu, size_t first, size_t count,
                                motion_compare_arguments *arguments, const void **rows)
{
    const struct motion_thresholds *map = &gpu->thresholds;
    size_t row_size = map->width * gpu->inputs[NOW].pixel_size;
    size_t band = map->width * map->repeat;

    if (!map->rows)
        return 0;
    *rows = (const char *)map->rows + (map->first + first) / band * row_size;
    arguments->width = (uint)map->width;
    arguments->repeat = (uint)map->repeat;
    arguments->first_pixel = (uint)((map->first + first) % band);
    return size_div_up(arguments->first_pixel + count, band) * row_size;
}

/* Leaves the blocks that hold motion, and their numbers, in the regions of `gather`. */
static void compare(const struct gpu_plan *gpu, struct gpu_queue *queue, size_t first, size_t count,
                    struct gpu_gather *gather, uint32_t *kept)
{
    motion_compare_arguments arguments = gpu->arguments;
    size_t blocks = size_div_up(count * gpu->inputs[NOW].pixel_size, MOTION_BLOCK);
    size_t marks_size = gpu_marks_size(blocks);
    size_t result_size = marks_size + blocks * MOTION_BLOCK;
    const void *rows = NULL;
    size_t rows_size = select_thresholds(gpu, first, count, &arguments, &rows);
    struct gpu_region result = gpu_scratch(queue, RESULT, result_size + rows_size);
    struct gpu_region marks = gpu_part(result, 0, marks_size);
    struct gpu_launch launch = {"motion_compare", blocks, &arguments, sizeof arguments};

    *gather = (struct gpu_gather){
        .from = result,
        .items = blocks,
        .to = gpu_scratch(queue, KEPT, blocks * MOTION_BLOCK),
        .numbers = gpu_scratch(queue, NUMBERS, blocks * sizeof(uint32_t)),
    };
    arguments.pixels = (uint)count;
    arguments.first_block = (uint)(marks_size / MOTION_BLOCK);
    arguments.first_word = (uint)(result_size / sizeof(uint));
    if (rows)
        gpu_write(queue, gpu_part(result, result_size, rows_size), rows);
    for (unsigned i = 0; i < INPUTS; i++)
        launch.regions[i] = send(gpu, queue, i, first, count);
    launch.regions[RESULT] = result;
    gpu_zero(queue, marks);
    gpu_launch(queue, &launch);
    gpu_marks_rank(queue, marks, blocks, kept);
    gpu_marks_gather(queue, gather);
}

/* Puts the first `count` blocks after the strip's values, without counting them in. */
static int fetch(struct strip *strip, struct gpu_queue *queue, const struct gpu_gather *gather,
                 size_t count)
{
    struct buffer *values = &strip->motion.values;
    bool has_room = buffer_reserve(values, values->size + count * MOTION_BLOCK) == 0 &&
                    buffer_prepare(&strip->numbers, count, sizeof(uint32_t)) == 0;

    if (has_room) {
        gpu_read(queue, gpu_part(gather->to, 0, count * MOTION_BLOCK), values->data + values->size);
        gpu_read(queue, gpu_part(gather->numbers, 0, strip->numbers.size), strip->numbers.data);
    }
    return gpu_finish(queue) == 0 && has_room ? 0 : -1;
}

/* A tile mostly has about as much motion as the last, and then takes a single round trip. */
static int do_tile(struct strip *strip, struct gpu_queue *queue, size_t first, size_t count)
{
    size_t size = strip->gpu->inputs[NOW].pixel_size;
    struct gpu_gather gather;
    uint32_t kept = 0;

    compare(strip->gpu, queue, first, count, &gather, &kept);
    if (fetch(strip, queue, &gather, size_min(strip->guess + LEAST_GUESS, gather.items)) < 0)
        return -1;
    if (kept > gather.items)
        return check_fail(strip->gpu->plan.check, "found an impossible count of blocks");
    if (kept > strip->guess + LEAST_GUESS && fetch(strip, queue, &gather, kept) < 0)
        return -1;
    strip->guess = kept + kept / 4;

    const uint32_t *numbers = (const void *)strip->numbers.data;
    for (size_t begin = 0, end = 1; begin < kept; begin = end++) {
        while (end < kept && numbers[end] == numbers[end - 1] + 1)
            end++;

        size_t offset = numbers[begin] * (MOTION_BLOCK / size);
        size_t length = size_min((end - begin) * (MOTION_BLOCK / size), count - offset);
        if (runs_extend(&strip->motion, first + offset, length) < 0)
            return -1;
        strip->motion.values.size += length * size;
    }
    return 0;
}

static int attempt_strip(void *context, struct gpu_queue *queue, size_t room)
{
    struct strip *strip = context;
    const struct gpu_image *inputs = strip->gpu->inputs;
    size_t scratch_a_pixel = RESULT_SIZES * inputs[NOW].pixel_size;

    for (unsigned i = 0; i < INPUTS; i++)
        scratch_a_pixel += inputs[i].copy ? 0 : inputs[i].pixel_size;

    size_t most = size_max(size_round_down(room / scratch_a_pixel, GRAIN), GRAIN);
    runs_clear(&strip->motion);
    for (size_t first = strip->first; first < strip->end; first += most) {
        if (do_tile(strip, queue, first, size_min(most, strip->end - first)) < 0)
            return -1;
    }
    return 0;
}

static int do_task(void *context, size_t index, struct gpu_queue *queue)
{
    struct gpu_plan *gpu = context;

    if (index < gpu->strip_count)
        return gpu_in_tiles(index == 0 ? gpu->queue : queue, attempt_strip, &gpu->strips[index]);
    block_release(gpu->spent);
    return 0;
}

static int run(struct op_plan *plan, const void *data, unsigned queue)
{
    struct gpu_plan *gpu = (struct gpu_plan *)plan;
    const struct motion_request *job = data;

    (void)queue;
    take_job(gpu, &job->frames);
    gpu->spent = job->spent;
    if (gpu_parallel_for(plan->device, gpu->strip_count + 1, do_task, gpu) < 0)
        return -1;
    for (const struct gpu_image *input = gpu->inputs; input < gpu->inputs + INPUTS; input++) {
        if (input->copy)
            input->copy->serial = input->serial;
    }
    runs_clear(job->motion);
    for (size_t i = 0; i < gpu->strip_count; i++) {
        if (runs_join(job->motion, &gpu->strips[i].motion) < 0)
            return -1;
    }
    return 0;
}

const struct implementation motion_gpu = {
    .plan_size = sizeof(struct gpu_plan),
    .init = init,
    .release = release,
    .run = run,
};
