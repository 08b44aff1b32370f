/* In rounds: read a batch of tiles, blur the planes whose reach is complete, and drop the tiles
 * that no later plane needs. */
#include <string.h>

#include "base/pipeline.h"
#include "kernels/array/convert.h"
#include "op/blur/blur_state.h"

enum {
    ROUND_TILES = 1 << 16,
    JOB_TILES = 1 << 10, /* of the input: their result may be many times that */
    READ_ELEMENTS = 1 << 16,
};

struct flow {
    const struct blur_part *part;
    uint64_t per_plane;    /* tiles */
    uint64_t plane_length; /* elements */
    uint64_t read;         /* elements */
    size_t started;        /* planes */
    size_t ready;
};

static int store_piece(struct flow *flow, const struct piece *piece)
{
    const struct blur_part *part = flow->part;
    enum dtype from = part->in->record.dtype;
    enum dtype real = part->gaussian->problem.dtype;
    struct buffer *converted = &part->blur->converted;
    const struct run whole = {0, piece->size / dtype_size(from)};
    const struct run *runs = piece->kind == PIECE_RUNS ? piece->runs : &whole;
    size_t count = piece->kind == PIECE_RUNS ? piece->run_count : 1;
    const unsigned char *values = piece->data;

    if (from != real) {
        size_t stored =
            piece->kind == PIECE_RUNS ? piece_values_size(piece) / dtype_size(from) : whole.length;

        if (buffer_prepare(converted, stored, dtype_size(real)) < 0)
            return -1;
        convert(part->isa, real, converted->data, from, values, stored);
        values = converted->data;
    }
    for (size_t i = 0; i < count; values += runs[i++].length * dtype_size(real)) {
        if (tiles_store(&part->blur->tiles, part->gaussian->line_size,
                        (flow->read + runs[i].offset) * dtype_size(real), values,
                        runs[i].length * dtype_size(real)) < 0)
            return -1;
    }
    flow->read += whole.length;
    return 0;
}

/* At least doubles what is held, so that moving the rest to the front costs little. */
static int read_round(struct flow *flow)
{
    const struct blur_part *part = flow->part;
    const struct gaussian_axis *axis = &part->gaussian->axes[0];
    struct tiles *tiles = &part->blur->tiles;
    size_t needed = gaussian_reach(axis, (struct span){flow->started, 0}).first;

    tiles_drop(tiles, tiles_seek(tiles, needed * flow->per_plane));
    for (size_t enough = 2 * tiles_count(tiles) + ROUND_TILES;
         tiles_count(tiles) < enough && flow->read < axis->length * flow->plane_length;) {
        struct piece piece;

        if (source_take_piece(part->in, READ_ELEMENTS, &part->blur->block, &piece) < 0)
            return -1;
        if (piece.size == 0)
            return fail("the payload ends too soon");
        if (store_piece(flow, &piece) < 0)
            return -1;
    }

    size_t whole = flow->read / flow->plane_length;
    flow->ready = whole == axis->length ? whole : whole - size_min(whole, axis->radius);
    return 0;
}

static int cut_job(void *context, unsigned index, bool *ended)
{
    struct flow *flow = context;
    const struct tiles *tiles = &flow->part->blur->tiles;
    size_t radius = flow->part->gaussian->axes[0].radius;
    size_t beyond = tiles_seek(tiles, (flow->started + radius) * flow->per_plane) + JOB_TILES;
    size_t end = flow->ready;

    /* Up to where the reach would take in more than a job's worth of new tiles. */
    if (beyond < tiles_count(tiles))
        end = size_min(end, size_max(tiles_numbers(tiles)[beyond] / flow->per_plane - radius,
                                     flow->started + 1));
    flow->part->blur->slots[index].planes = (struct span){flow->started, end - flow->started};
    *ended = end == flow->started;
    flow->started = end;
    return 0;
}

static bool is_zero(const unsigned char *element, size_t size)
{
    static const unsigned char zeros[DTYPE_MAX_SIZE];

    return size == sizeof(float) ? memcmp(element, zeros, sizeof(float)) == 0
                                 : memcmp(element, zeros, size) == 0;
}

/* A run for each sequence of adjacent tiles in a line, less the zeros at its ends. */
static int gather_runs(const struct flow *flow, struct blur_slot *slot, const unsigned char *values)
{
    const struct gaussian *gaussian = flow->part->gaussian;
    const uint64_t *numbers = tiles_numbers(&slot->tiles);
    size_t size = dtype_size(flow->part->blur->result.dtype);
    size_t tile_length = TILE_SIZE / dtype_size(gaussian->problem.dtype);
    size_t per_line = tiles_per_line(gaussian->line_size);

    runs_clear(&slot->runs);
    for (size_t first = 0, end; first < tiles_count(&slot->tiles); first = end) {
        uint64_t number = numbers[first] - slot->planes.first * flow->per_plane;
        size_t most = size_min(first + per_line - number % per_line, tiles_count(&slot->tiles));
        uint64_t offset =
            number / per_line * gaussian->axes[2].length + number % per_line * tile_length;

        for (end = first + 1; end < most && numbers[end] == numbers[end - 1] + 1;)
            end++;

        size_t low = first * tile_length;
        size_t high = end * tile_length;
        for (; low < high && is_zero(values + low * size, size); low++)
            offset++;
        while (low < high && is_zero(values + (high - 1) * size, size))
            high--;
        if (low < high &&
            runs_append(&slot->runs, offset, high - low, values + low * size, size) < 0)
            return -1;
    }
    return 0;
}

static int compute_job(void *context, unsigned index, unsigned worker)
{
    const struct flow *flow = context;
    const struct blur_part *part = flow->part;
    struct blur_slot *slot = &part->blur->slots[index];
    struct gaussian_sparse_job job = {&part->blur->tiles, slot->planes, &slot->tiles};
    enum dtype real = part->gaussian->problem.dtype;
    enum dtype dtype = part->blur->result.dtype;

    if (op_plan_run(part->plan, &(struct blur_job){.sparse = job}, worker) < 0)
        return -1;
    if (dtype == real)
        return gather_runs(flow, slot, slot->tiles.values.data);

    size_t count = slot->tiles.values.size / dtype_size(real);
    if (buffer_prepare(&slot->converted, count, dtype_size(dtype)) < 0)
        return -1;
    convert(part->isa, dtype, slot->converted.data, real, slot->tiles.values.data, count);
    return gather_runs(flow, slot, slot->converted.data);
}

static int write_job(void *context, unsigned index)
{
    const struct flow *flow = context;
    const struct blur *blur = flow->part->blur;
    const struct blur_slot *slot = &blur->slots[index];
    struct piece piece = runs_piece(&slot->runs, slot->planes.count * flow->plane_length,
                                    dtype_size(blur->result.dtype));

    return sink_put(flow->part->out, &piece);
}

int blur_sparse(const struct blur_part *part)
{
    const struct gaussian_axis *axes = part->gaussian->axes;
    struct tiles *tiles = &part->blur->tiles;
    struct flow flow = {part, axes[1].length * tiles_per_line(part->gaussian->line_size),
                        axes[1].length * axes[2].length};

    tiles_drop(tiles, tiles_count(tiles));
    while (flow.started < axes[0].length) {
        if (read_round(&flow) < 0)
            return -1;

        size_t workers = size_clamp(tiles_count(tiles) / JOB_TILES, 1, part->plan->device->queues);
        struct pipeline pipeline = {cut_job, compute_job, write_job, &flow, (unsigned)workers};
        if (pipeline_run(&pipeline, engine_host(part->blur->engine)->pool) < 0)
            return -1;
    }
    return 0;
}
