#include "op/voxel/grid_output.h"

/* Voxels are written once this many have gathered. */
#define PIECE_VOXELS (64 * KIB)

int grid_output_begin(struct grid_output *output, const struct record *record, struct sink *sink)
{
    output->sink = sink;
    output->volume = shape_product(&record->shape, 0);
    output->written = 0;
    output->has_sum |= !sink;
    return sink ? sink_begin(sink, record) : 0;
}

/* Writes what has gathered, and the zeros up to voxel `end`. */
static int write_waiting(struct grid_output *output, uint64_t end)
{
    struct piece piece = runs_piece(&output->waiting, end - output->written, sizeof(float));
    int status = sink_put(output->sink, &piece);

    runs_clear(&output->waiting);
    output->written = end;
    return status;
}

/* Moves runs to the waiting piece until they end or it is full. `*done` voxels of the first have
 * been moved already. There are many, and short, so their values go in one copy. */
static int gather(struct grid_output *output, const struct run **run, const struct run *end,
                  uint64_t *done, const float **values)
{
    struct runs *waiting = &output->waiting;
    uint64_t room = PIECE_VOXELS - waiting->values.size / sizeof(float);
    size_t most_runs = size_min(room, (uint64_t)(end - *run));
    uint64_t taken = 0;

    if (buffer_reserve(&waiting->table, waiting->table.size + most_runs * sizeof **run) < 0)
        return -1;

    struct run *table = (void *)waiting->table.data;
    size_t count = runs_count(waiting);
    while (*run < end && taken < room) {
        struct run part = {(*run)->offset + *done - output->written,
                           size_min((*run)->length - *done, room - taken)};

        if (count > 0 && table[count - 1].offset + table[count - 1].length == part.offset)
            table[count - 1].length += part.length;
        else
            table[count++] = part;
        taken += part.length;
        *done += part.length;
        if (*done == (*run)->length) {
            ++*run;
            *done = 0;
        }
    }
    waiting->table.size = count * sizeof *table;
    *values += taken;
    if (buffer_append(&waiting->values, *values - taken, taken * sizeof(float)) < 0)
        return -1;
    return taken < room ? 0
                        : write_waiting(output, output->written + table[count - 1].offset +
                                                    table[count - 1].length);
}

static int add_to_grid(struct grid_output *output, const struct runs *voxels)
{
    const struct run *run = runs_table(voxels);
    const struct run *end = run + runs_count(voxels);
    const float *values = (const void *)voxels->values.data;

    for (uint64_t done = 0; run < end;) {
        if (gather(output, &run, end, &done, &values) < 0)
            return -1;
    }
    return 0;
}

int grid_output_add(struct grid_output *output, const struct runs *voxels)
{
    if (runs_count(voxels) == 0)
        return 0;
    return output->sink ? add_to_grid(output, voxels) : grid_sum_add(&output->sum, voxels);
}

int grid_output_end(struct grid_output *output)
{
    if (!output->sink)
        return 0;
    return write_waiting(output, output->volume) < 0 ? -1 : sink_end(output->sink);
}

int grid_output_sum(struct grid_output *output, const struct record *record, bool in_shard,
                    struct sink *sink)
{
    struct record *sum = &output->sum_record;
    uint64_t volume = shape_product(&record->shape, 0);

    if (record_copy(sum, record) < 0)
        return -1;
    if (in_shard) {
        sum->partial = PARTIAL_SUM;
        sum->final_dtype = sum->dtype;
        sum->dtype = DTYPE_F64;
    }
    if (segment_writer_begin(&output->writer, sink, sum) < 0 ||
        grid_sum_write(&output->sum, volume, &output->writer) < 0)
        return -1;
    grid_sum_free(&output->sum);
    output->has_sum = false;
    return segment_writer_end(&output->writer, volume);
}

void grid_output_free(struct grid_output *output)
{
    runs_free(&output->waiting);
    record_free(&output->sum_record);
    grid_sum_free(&output->sum);
    segment_writer_free(&output->writer);
}
