/* A dense record is read a batch of rows at a time, where a row is one step along the first axis
 * whose steps are small. The axes before that one are walked by skipping, or by reading at random
 * if one of them runs backward. From each row, cells are copied by a table of their offsets. */
#include "op/array/slice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "op/array/batches.h"
#include "op/array/meaning.h"
#include "op/array/slice_sparse.h"
#include "stream/spool.h"
#include "stream/stored_payload.h"

/* Rows that lie further apart are read one by one, and what is between them is skipped. */
#define NEAR_ROWS (32 * KIB)

struct slicer {
    const struct subscripts *subscripts;
    struct pool *pool;
    struct source *in;
    struct window window;
    struct record result;

    uint64_t strides[MAX_RANK]; /* in bytes */
    unsigned axis;              /* of the rows */
    size_t cell_size;
    struct buffer cells; /* their offsets in a row, as uint32_t */
    uint64_t rows;       /* to take in all */
    uint64_t position;   /* in the payload, unless it is stored */
    bool is_stored;

    struct stored_payload stored;
    struct batches batches;
    struct sparse_slicer sparse;
};

struct slicer *slicer_new(const struct subscripts *subscripts, struct pool *pool)
{
    struct slicer *slicer = allocate(1, sizeof *slicer);

    if (slicer)
        *slicer = (struct slicer){subscripts, pool};
    return slicer;
}

void slicer_free(struct slicer *slicer)
{
    if (!slicer)
        return;
    record_free(&slicer->result);
    buffer_free(&slicer->cells);
    stored_payload_free(&slicer->stored);
    batches_free(&slicer->batches);
    sparse_slicer_free(&slicer->sparse);
    free(slicer);
}

/* Offsets wrap, so that a negative step needs no case of its own. */
static uint64_t offset_along(const struct slicer *slicer, unsigned axis, uint64_t index)
{
    const struct indices *span = &slicer->window.spans[axis];

    return (span->start + index * (uint64_t)span->step) * slicer->strides[axis];
}

static int list_cells(struct slicer *slicer)
{
    const struct indices *spans = slicer->window.spans;
    unsigned end = slicer->in->record.shape.rank;
    uint32_t first = 0;
    size_t count = 1;

    slicer->cell_size = dtype_size(slicer->in->record.dtype);
    while (end > slicer->axis + 1 && spans[end - 1].step == 1 &&
           slicer->cell_size == slicer->strides[end - 1]) {
        slicer->cell_size *= spans[--end].count;
        first += (uint32_t)offset_along(slicer, end, 0);
    }
    for (unsigned axis = slicer->axis + 1; axis < end; axis++)
        count *= spans[axis].count;
    if (buffer_prepare(&slicer->cells, count, sizeof first) < 0)
        return -1;

    uint32_t *cells = (void *)slicer->cells.data;
    cells[0] = first;
    for (count = 1; --end > slicer->axis; count *= spans[end].count) {
        for (size_t index = spans[end].count; index-- > 0;) {
            for (size_t i = 0; i < count; i++)
                cells[index * count + i] = cells[i] + (uint32_t)offset_along(slicer, end, index);
        }
    }
    return 0;
}

static int plan(struct slicer *slicer)
{
    const struct record *record = &slicer->in->record;

    for (unsigned axis = 0; axis < record->shape.rank; axis++)
        slicer->strides[axis] = shape_product(&record->shape, axis + 1) * dtype_size(record->dtype);
    slicer->is_stored = false;
    slicer->position = 0;
    slicer->rows = 1;
    for (slicer->axis = 0;; slicer->axis++) {
        slicer->is_stored |= slicer->window.spans[slicer->axis].step < 0;
        slicer->rows *= slicer->window.spans[slicer->axis].count;
        if (slicer->strides[slicer->axis] <= BATCH_SIZE)
            return list_cells(slicer);
    }
}

/* Of the row that is taken after so many others. */
static uint64_t row_offset(const struct slicer *slicer, uint64_t row)
{
    uint64_t offset = 0;

    for (unsigned axis = slicer->axis + 1; axis-- > 0; row /= slicer->window.spans[axis].count)
        offset += offset_along(slicer, axis, row % slicer->window.spans[axis].count);
    return offset;
}

static int skip_to(struct slicer *slicer, uint64_t offset)
{
    uint64_t gap = offset - slicer->position;

    slicer->position = offset;
    return source_skip(slicer->in, gap);
}

static int read_rows(void *context, struct batch *batch)
{
    struct slicer *slicer = context;
    const struct indices *span = &slicer->window.spans[slicer->axis];
    size_t row_size = slicer->strides[slicer->axis];
    uint64_t pitch = (uint64_t)llabs(span->step);

    batch->count = 0;
    if (batch->first == slicer->rows)
        return 0;

    size_t most =
        (pitch - 1) * row_size < NEAR_ROWS ? size_div_up(2 * BATCH_SIZE, pitch * row_size) : 1;
    size_t count = size_min(most, span->count - batch->first % span->count);
    size_t covered = (count - 1) * pitch + 1;
    uint64_t offset = row_offset(slicer, batch->first + (span->step < 0 ? count - 1 : 0));
    if (slicer->is_stored) {
        struct buffer *memory = &batch->in.memory;

        batch->count = count;
        if (buffer_prepare(memory, covered, row_size) < 0)
            return -1;
        batch->in.data = memory->data;
        return stored_payload_read(&slicer->stored, offset, memory->size, memory->data);
    }
    if (skip_to(slicer, offset) < 0 || source_take(slicer->in, row_size, covered, &batch->in) < 0)
        return -1;
    slicer->position += batch->in.size;
    batch->count = size_div_up(batch->in.size / row_size, pitch);
    return 0;
}

/* Inlined with a constant size, a copy is a move or two. */
static inline void copy_cells(const struct slicer *slicer, const struct batch *batch, size_t size)
{
    const uint32_t *cells = (const void *)slicer->cells.data;
    size_t count = slicer->cells.size / sizeof *cells;
    int64_t step = slicer->window.spans[slicer->axis].step;
    int64_t pitch = step * (int64_t)slicer->strides[slicer->axis];
    const unsigned char *in = batch->in.data - (step < 0 ? (int64_t)(batch->count - 1) * pitch : 0);
    unsigned char *out = batch->out.data;

    for (int64_t row = 0, rows = (int64_t)batch->count; row < rows; row++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++, out += size)
            memcpy(out, in + row * pitch + cells[i], size);
    }
}

static int gather_rows(void *context, struct batch *batch)
{
    const struct slicer *slicer = context;

    /* clang-format off */
    switch (slicer->cell_size) {
    case 1:  copy_cells(slicer, batch, 1); break;
    case 2:  copy_cells(slicer, batch, 2); break;
    case 3:  copy_cells(slicer, batch, 3); break;
    case 4:  copy_cells(slicer, batch, 4); break;
    case 8:  copy_cells(slicer, batch, 8); break;
    case 12: copy_cells(slicer, batch, 12); break;
    default: copy_cells(slicer, batch, slicer->cell_size); break;
    }
    /* clang-format on */
    return 0;
}

/* Whole rows that follow one another are passed on without copying. */
static int copy_rows(struct slicer *slicer, struct sink *out)
{
    uint64_t count = slicer->window.spans[slicer->axis].count;
    bool ended = false;

    for (uint64_t row = 0; row < slicer->rows; row += count) {
        if (skip_to(slicer, row_offset(slicer, row)) < 0 ||
            source_payload_ended(slicer->in, &ended) < 0)
            return -1;
        if (ended)
            break;
        if (sink_copy(out, slicer->in, count * slicer->cell_size) < 0)
            return -1;
        slicer->position += count * slicer->cell_size;
    }
    return 0;
}

static int slice_dense(struct slicer *slicer, struct sink *out)
{
    struct source *in = slicer->in;

    if (in->record.shape.rank == 0)
        return sink_copy(out, in, UINT64_MAX);
    if (plan(slicer) < 0 || (slicer->is_stored && stored_payload_take(&slicer->stored, in) < 0))
        return -1;
    if (!slicer->is_stored && slicer->window.spans[slicer->axis].step == 1 &&
        slicer->cell_size == slicer->strides[slicer->axis])
        return copy_rows(slicer, out);

    struct batch_work work = {
        .in = in,
        .out = out,
        .out_unit = slicer->cells.size / sizeof(uint32_t) * slicer->cell_size,
        .read = read_rows,
        .compute = gather_rows,
        .context = slicer,
    };
    return batches_run(&slicer->batches, &work, slicer->pool);
}

static bool selects_nothing(const struct slicer *slicer, unsigned first_axis)
{
    for (unsigned axis = first_axis; axis < slicer->in->record.shape.rank; axis++) {
        if (slicer->window.spans[axis].count == 0)
            return true;
    }
    return false;
}

static bool can_stay_open(const struct slicer *slicer)
{
    const struct window *window = &slicer->window;
    const struct record *record = &slicer->in->record;

    if (record->sparse || selects_nothing(slicer, 1) || meaning_image(record).y == 0 ||
        !subscript_runs_forward(&window->by_axis[0]))
        return false;
    for (unsigned axis = 1; axis < record->shape.rank; axis++) {
        uint64_t extent = shape_product(&record->shape, axis) * dtype_size(record->dtype);

        if (window->spans[axis].step < 0 && extent > BATCH_SIZE)
            return false;
    }
    return window->by_axis[0].kind == SUBSCRIPT_INDEX || window->from[0] == 0;
}

static int check_cut(const struct slicer *slicer)
{
    const struct window *window = &slicer->window;
    const struct source *in = slicer->in;

    if (!in->in_shard || in->shard.cut != CUT_ROWS)
        return 0;
    if (window->rank == 0 || window->from[0] != 0 || !window_takes_all(window, 0))
        return fail(
            "found shards cut by rows, so the first axis can only be taken whole, with ':'; "
            "use tgather first");
    if (meaning_image(&in->record).y == 0 && !tags_has(&in->record.tags, "rows"))
        return fail("found shards cut by rows from an image of unknown height: use tgather first");
    return 0;
}

int slicer_record(struct slicer *slicer, struct source *in, struct sink *out)
{
    const struct record *record = &in->record;
    struct window *window = &slicer->window;

    slicer->in = in;
    if (record_require_array(record) < 0 || window_find(window, slicer->subscripts, record) < 0 ||
        check_cut(slicer) < 0)
        return -1;
    if (record->open && !can_stay_open(slicer) &&
        (spool_settle(in) < 0 || window_find(window, slicer->subscripts, record) < 0))
        return -1;
    if (window_describe(window, record, &slicer->result) < 0)
        return -1;
    if (record->sparse && !selects_nothing(slicer, 0))
        return slice_sparse(&slicer->sparse, window, in, &slicer->result, out);
    if (sink_begin(out, &slicer->result) < 0 ||
        (!selects_nothing(slicer, 0) && slice_dense(slicer, out) < 0))
        return -1;
    if (record->open && !slicer->result.open && out->written == 0)
        return fail("found %" PRIu64 " rows, so no index %" PRIu64 " along axis 0", source_rows(in),
                    window->spans[0].start);
    return sink_end(out);
}
