/* In each pass the host works out which tiles there will be, and the GPU their values. Sorted along
 * the pass's axis, the tiles that one result reads are neighbours, so any run of results needs just
 * a run of the input. Between passes the job's result holds the tiles, in the last pass's order. */
#include <stdlib.h>

#include "op/blur/gpu.h"

_Static_assert(6 * (size_t)GAUSSIAN_MAX_SIGMA + 3 * (size_t)TILE_SIZE <= BLUR_MOST_TURNS,
               "lavapipe would cut the sums short");

/* The extents of a launch, in tiles. */
enum {
    INPUTS,
    OUTPUTS
};

enum {
    LEAST_TILES = 32
};

/* These are the kernel's regions too. */
enum {
    PART_IN,
    PART_OUT,
    PART_WEIGHTS,
    PART_SCALES,
    PART_PLACES,
    PART_TARGETS,
};

/* A tile's key is its number in an array that has the pass's axis last. */
struct entry {
    uint64_t key;
    size_t index;
};

struct pass {
    const struct gpu_blur *blur;
    struct gpu_blur_workspace *workspace;
    struct tiles *out;
    unsigned axis;
    size_t width;       /* of a tile along the axis, in elements; all else is in tiles */
    uint64_t stride;    /* of the numbers, along the axis */
    uint64_t length;    /* of the axis */
    struct span wanted; /* along it */
    size_t spread;
    size_t inputs;
};

static uint64_t key_of(const struct pass *pass, uint64_t number)
{
    uint64_t line = number / pass->stride;

    return (line / pass->length * pass->stride + number % pass->stride) * pass->length +
           line % pass->length;
}

static uint64_t number_of(const struct pass *pass, uint64_t key)
{
    uint64_t track = key / pass->length;

    return (track / pass->stride * pass->length + key % pass->length) * pass->stride +
           track % pass->stride;
}

static int compare_entries(const void *a, const void *b)
{
    uint64_t left = ((const struct entry *)a)->key;
    uint64_t right = ((const struct entry *)b)->key;

    return (left > right) - (left < right);
}

/* Copies some tiles to the workspace, by their keys. */
static int sort_inputs(const struct pass *pass, const struct tiles *in, struct span tiles)
{
    struct gpu_blur_workspace *workspace = pass->workspace;

    if (buffer_prepare(&workspace->entries, tiles.count, sizeof(struct entry)) < 0 ||
        buffer_prepare(&workspace->places, tiles.count, sizeof(uint32_t)) < 0 ||
        buffer_prepare(&workspace->values, tiles.count, TILE_SIZE) < 0)
        return -1;

    struct entry *entries = (void *)workspace->entries.data;
    uint32_t *places = (void *)workspace->places.data;
    for (size_t i = 0; i < tiles.count; i++)
        entries[i] =
            (struct entry){key_of(pass, tiles_numbers(in)[tiles.first + i]), tiles.first + i};
    qsort(entries, tiles.count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < tiles.count; i++) {
        places[i] = (uint32_t)(entries[i].key % pass->length);
        memcpy(workspace->values.data + i * TILE_SIZE,
               in->values.data + entries[i].index * TILE_SIZE, TILE_SIZE);
    }
    return 0;
}

/* The keys within the spread of this one, as far as they lie among these places of its track. */
static struct span around(const struct pass *pass, uint64_t key, struct span places)
{
    uint64_t place = key % pass->length;
    uint64_t first = size_max(place - size_min(place, pass->spread), places.first);
    uint64_t end = size_min(place + pass->spread + 1, places.first + places.count);

    return (struct span){key - place + first, end - first};
}

/* `reads` holds the inputs of the target before, and only moves forward. */
static int add_target(const struct pass *pass, uint64_t key, struct span *reads)
{
    const struct entry *entries = (const void *)pass->workspace->entries.data;
    struct span keys = around(pass, key, (struct span){0, pass->length});
    uint64_t before = key % pass->length * pass->width;
    uint64_t left = pass->blur->gaussian->axes[pass->axis].length - before;
    size_t end = reads->first + reads->count;

    while (entries[reads->first].key < keys.first)
        reads->first++;
    while (end < pass->inputs && entries[end].key < keys.first + keys.count)
        end++;
    reads->count = end - reads->first;

    blur_target target = {(uint)reads->first, (uint)reads->count, (uint)(key % pass->length),
                          (uint)(size_min(before, UINT16_MAX) | size_min(left, UINT16_MAX) << 16)};
    if (!tiles_add(pass->out, number_of(pass, key), 1))
        return -1;
    return buffer_append(&pass->workspace->targets, &target, sizeof target);
}

static int find_targets(const struct pass *pass)
{
    const struct entry *entries = (const void *)pass->workspace->entries.data;
    struct span reads = {0};
    uint64_t key = 0;

    pass->workspace->targets.size = 0;
    tiles_drop(pass->out, tiles_count(pass->out));
    for (size_t i = 0; i < pass->inputs; i++) {
        struct span keys = around(pass, entries[i].key, pass->wanted);

        for (key = size_max(key, keys.first); key < keys.first + keys.count; key++) {
            if (add_target(pass, key, &reads) < 0)
                return -1;
        }
    }
    return 0;
}

static size_t taps_of(const struct pass *pass)
{
    return 2 * pass->blur->gaussian->axes[pass->axis].radius + 1;
}

/* A launch has at least the inputs of one result. */
static size_t most_inputs(const struct pass *pass, const size_t *extents)
{
    return size_min(extents[INPUTS] + 2 * pass->spread, pass->inputs);
}

static void tile_sizes(const void *context, const size_t *extents, size_t *sizes)
{
    const struct pass *pass = context;

    sizes[PART_IN] = most_inputs(pass, extents) * TILE_SIZE;
    sizes[PART_PLACES] = most_inputs(pass, extents) * sizeof(uint32_t);
    sizes[PART_OUT] = extents[OUTPUTS] * TILE_SIZE;
    sizes[PART_TARGETS] = extents[OUTPUTS] * sizeof(blur_target);
    sizes[PART_WEIGHTS] = gpu_blur_scratch(pass->blur, pass->axis, taps_of(pass));
    sizes[PART_SCALES] = sizes[PART_WEIGHTS];
}

static void send_items(struct gpu_queue *queue, struct gpu_region to, const struct buffer *items,
                       struct span some, size_t size)
{
    gpu_write(queue, gpu_part(to, 0, some.count * size), items->data + some.first * size);
}

/* The inputs that these results read. */
static struct span inputs_of(const struct pass *pass, struct span outputs)
{
    const blur_target *first =
        (const blur_target *)(void *)pass->workspace->targets.data + outputs.first;
    const blur_target *last = first + outputs.count - 1;

    return (struct span){first->first_input, last->first_input + last->inputs - first->first_input};
}

static int attempt(void *context, struct gpu_queue *queue, size_t room)
{
    const struct pass *pass = context;
    const struct gaussian *gaussian = pass->blur->gaussian;
    enum dtype dtype = gaussian->problem.dtype;
    struct span all = {0, tiles_count(pass->out)};
    struct span taps = {0, taps_of(pass)};
    struct gpu_tile tile = {{pass->inputs, all.count}, {LEAST_TILES, LEAST_TILES}};
    const struct gpu_region *parts = tile.parts;

    gpu_tile_fit(&tile, queue, room, tile_sizes, pass);

    struct gpu_table_part weights =
        gpu_blur_get(pass->blur, pass->axis, GPU_BLUR_WEIGHTS, taps, queue, parts[PART_WEIGHTS]);
    struct gpu_table_part scales =
        gpu_blur_get(pass->blur, pass->axis, GPU_BLUR_SCALES, taps, queue, parts[PART_SCALES]);
    blur_sparse_arguments job = {gpu_blur_axis(&gaussian->axes[pass->axis]), weights.start,
                                 scales.start, (uint)(TILE_SIZE / dtype_size(dtype)),
                                 pass->width > 1};
    struct gpu_launch launch = {dtype == DTYPE_F32 ? "blur_sparse_f32" : "blur_sparse_f64",
                                .arguments = &job,
                                sizeof job,
                                {parts[PART_IN], parts[PART_OUT], weights.region, scales.region,
                                 parts[PART_PLACES], parts[PART_TARGETS]},
                                2 * gaussian->axes[pass->axis].radius + 1};
    for (struct span outputs = {0}; gpu_next_part(&outputs, all, tile.extents[OUTPUTS]);) {
        while (inputs_of(pass, outputs).count > most_inputs(pass, tile.extents))
            outputs.count = size_div_up(outputs.count, 2);

        struct span inputs = inputs_of(pass, outputs);
        job.first_input = (uint)inputs.first;
        launch.threads = outputs.count * job.tile_length;
        send_items(queue, parts[PART_IN], &pass->workspace->values, inputs, TILE_SIZE);
        send_items(queue, parts[PART_PLACES], &pass->workspace->places, inputs, sizeof(uint32_t));
        send_items(queue, parts[PART_TARGETS], &pass->workspace->targets, outputs,
                   sizeof(blur_target));
        gpu_launch(queue, &launch);
        gpu_read(queue, gpu_part(parts[PART_OUT], 0, outputs.count * TILE_SIZE),
                 pass->out->values.data + outputs.first * TILE_SIZE);
    }
    return 0;
}

static int run_pass(struct pass *pass, const struct tiles *in, struct span tiles,
                    struct gpu_queue *queue)
{
    if (tiles.count > UINT32_MAX)
        return fail("found %zu tiles at once, expected at most %u", tiles.count, UINT32_MAX);
    pass->inputs = tiles.count;
    pass->spread = size_div_up(pass->blur->gaussian->axes[pass->axis].radius, pass->width);
    if (sort_inputs(pass, in, tiles) < 0 || find_targets(pass) < 0)
        return -1;
    return tiles.count > 0 ? gpu_in_tiles(queue, attempt, pass) : 0;
}

int gpu_blur_sparse(struct gpu_blur *blur, const struct gaussian_sparse_job *job, unsigned index)
{
    struct gpu_blur_workspace *workspace = &blur->workspaces[index];
    struct gpu_queue *queue = gpu_queue_of(blur->plan.device, index);
    const struct gaussian_axis *axes = blur->gaussian->axes;
    size_t tile_length = TILE_SIZE / dtype_size(blur->gaussian->problem.dtype);
    uint64_t per_line = tiles_per_line(blur->gaussian->line_size);
    uint64_t per_plane = axes[1].length * per_line;
    struct pass passes[] = {
        {blur, workspace, job->out, 0, 1, per_plane, axes[0].length, job->planes},
        {blur, workspace, job->out, 1, 1, per_line, axes[1].length, {0, axes[1].length}},
        {blur, workspace, job->out, 2, tile_length, 1, per_line, {0, per_line}},
    };
    struct span reach = gaussian_reach(&axes[0], job->planes);
    size_t first = tiles_seek(job->in, reach.first * per_plane);
    size_t end = tiles_seek(job->in, (reach.first + reach.count) * per_plane);

    if (gpu_blur_use(blur, queue) < 0 ||
        run_pass(&passes[0], job->in, (struct span){first, end - first}, queue) < 0)
        return -1;
    for (struct pass *pass = passes + 1; pass < passes + GPU_BLUR_AXES; pass++) {
        if (run_pass(pass, job->out, (struct span){0, tiles_count(job->out)}, queue) < 0)
            return -1;
    }
    return 0;
}
