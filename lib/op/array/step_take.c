/* Rows in ascending order are read as the input passes. Rows in any other order are read at random:
 * from the input's file if they all lie in one, and else from a copy of just the listed rows. */
#include "op/array/step_take.h"

#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "op/array/steps.h"
#include "stream/spool.h"
#include "stream/stored_payload.h"

/* Bytes in a piece of the result, and in the part of it that one thread gathers at a time. */
#define PIECE_SIZE MIB
#define SHARE_SIZE (64 * KIB)

/* A system call takes about as long as reading or mapping so many bytes that are not needed. */
#define CALL_SIZE (2 * KIB)

/* Longer rows are never mapped, so that the pages of a large file do not stay resident. */
#define MAPPED_ROW_SIZE 256

struct taking {
    struct source source;
    struct row_list *list;
    struct pool *pool;
    bool started;
    size_t row_size;

    size_t given;    /* rows of the list */
    uint64_t passed; /* rows of the input */
    bool is_stored;

    struct stored_payload stored;
    struct block block; /* some rows of the input, or all of `stored` if it is mapped */
    struct buffer gathered;
};

/* Any offset that overflows is past the end. */
static uint64_t bytes_in(const struct taking *step, uint64_t rows)
{
    uint64_t size;

    return size_mul(rows, step->row_size, &size) ? size : UINT64_MAX;
}

/* Inlined with a constant size, a copy is a move. */
static inline void copy_sized(unsigned char *out, const unsigned char *in, int64_t first,
                              const int64_t *rows, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * size, in + (size_t)(rows[i] - first) * size, size);
}

/* `in` starts with row `first`. */
static void copy_rows(const struct taking *step, unsigned char *out, const unsigned char *in,
                      int64_t first, const int64_t *rows, size_t count)
{
    if (step->row_size == sizeof(float))
        copy_sized(out, in, first, rows, count, sizeof(float));
    else if (step->row_size == sizeof(double))
        copy_sized(out, in, first, rows, count, sizeof(double));
    else
        copy_sized(out, in, first, rows, count, step->row_size);
}

static size_t piece_rows(const struct taking *step, size_t left)
{
    return size_min(left, size_div_up(PIECE_SIZE, step->row_size));
}

/* Rows that lie near one another are read as one block. */
static int gather_in_order(struct taking *step, const int64_t *rows, size_t count)
{
    struct source *in = step->source.inner;

    if (buffer_prepare(&step->gathered, count, step->row_size) < 0)
        return -1;
    for (size_t at = 0, end = 1; at < count; at = end++) {
        while (end < count &&
               bytes_in(step, (uint64_t)(rows[end] - rows[end - 1] - 1)) < CALL_SIZE &&
               bytes_in(step, (uint64_t)(rows[end] - rows[at])) < PIECE_SIZE)
            end++;

        size_t size = bytes_in(step, (uint64_t)(rows[end - 1] - rows[at] + 1));
        if (source_skip(in, bytes_in(step, (uint64_t)rows[at] - step->passed)) < 0 ||
            source_fill(in, size, &step->block) < 0)
            return -1;
        if (step->block.size < size)
            return row_list_fail_range(step->list, rows[end - 1], source_rows(in));
        step->passed = (uint64_t)rows[end - 1] + 1;
        block_prefetch(&step->block);
        copy_rows(step, step->gathered.data + at * step->row_size, step->block.data, rows[at],
                  rows + at, end - at);
    }
    return 0;
}

static size_t share_rows(const struct taking *step)
{
    return size_div_up(SHARE_SIZE, step->row_size);
}

static int gather_share(void *context, size_t share, unsigned worker)
{
    const struct taking *step = context;
    const struct input *file = step->stored.file;
    size_t first = share * share_rows(step);
    size_t count = size_min(share_rows(step), step->gathered.size / step->row_size - first);
    const int64_t *rows = step->list->rows + step->given + first;
    unsigned char *out = step->gathered.data + first * step->row_size;

    (void)worker;
    if (!file || step->block.mapping) {
        copy_rows(step, out, file ? step->block.data : step->stored.memory.data, 0, rows, count);
        return 0;
    }
    for (size_t i = 0; i < count; i++, out += step->row_size) {
        uint64_t offset = (uint64_t)rows[i] * step->row_size;

        if ((input_is_direct(file)
                 ? io_read_at(file->fd, out, step->row_size, file->position + offset)
                 : input_read_at(file, out, step->row_size, offset)) < 0)
            return fail_at("%s", file->name);
    }
    return input_check_unchanged(file) < 0 ? fail_at("%s", file->name) : 0;
}

static int gather_stored(struct taking *step, size_t count)
{
    if (buffer_prepare(&step->gathered, count, step->row_size) < 0)
        return -1;
    return pool_run(step->pool, size_div_up(count, share_rows(step)), gather_share, step);
}

static int piece_taken(struct source *source, struct piece *piece)
{
    struct taking *step = (struct taking *)source;
    const struct row_list *list = step->list;

    if (step->given == list->count || step->row_size == 0)
        return 0;

    size_t count = piece_rows(step, list->count - step->given);
    if ((step->is_stored ? gather_stored(step, count)
                         : gather_in_order(step, list->rows + step->given, count)) < 0)
        return -1;
    step->given += count;
    *piece = piece_of_memory(step->gathered.data, step->gathered.size);
    return 0;
}

static int compare_rows(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;

    return (left > right) - (left < right);
}

/* Stores each listed row once, and makes the list name the stored ones. */
static int store_distinct(struct taking *step, int64_t *distinct)
{
    struct row_list *list = step->list;
    size_t count = 0;

    memcpy(distinct, list->rows, list->count * sizeof *distinct);
    qsort(distinct, list->count, sizeof *distinct, compare_rows);
    for (size_t i = 0; i < list->count; i++) {
        if (count == 0 || distinct[i] != distinct[count - 1])
            distinct[count++] = distinct[i];
    }
    for (size_t at = 0, rows; at < count; at += rows) {
        rows = piece_rows(step, count - at);
        if (gather_in_order(step, distinct + at, rows) < 0 ||
            stored_payload_append(&step->stored,
                                  piece_of_memory(step->gathered.data, step->gathered.size)) < 0)
            return -1;
    }
    block_release(&step->block);
    for (size_t i = 0; i < list->count; i++) {
        const int64_t *found =
            bsearch(&list->rows[i], distinct, count, sizeof *distinct, compare_rows);

        list->rows[i] = found - distinct;
    }
    return stored_payload_finish(&step->stored);
}

static int store_copy(struct taking *step)
{
    int64_t *distinct = allocate(step->list->count, sizeof *distinct);
    int status = distinct ? store_distinct(step, distinct) : -1;

    free(distinct);
    return status;
}

/* Whether the listed rows lie so close together in `size` bytes that it pays to read them all. */
static bool is_dense(const struct taking *step, uint64_t size)
{
    return size / (step->row_size + CALL_SIZE) < step->list->count;
}

static int choose_method(struct taking *step)
{
    const struct row_list *list = step->list;
    int64_t last = -1;
    bool ascends = true;

    for (size_t i = 0; i < list->count; i++) {
        ascends &= list->rows[i] > last;
        last = list->rows[i] > last ? list->rows[i] : last;
    }

    uint64_t size = bytes_in(step, (uint64_t)last + 1);
    if (size == 0 || (ascends && is_dense(step, size)))
        return 0;
    if (stored_payload_take_in_place(&step->stored, step->source.inner, size) < 0)
        return -1;
    step->is_stored = step->stored.file || !ascends;
    if (!step->stored.file && !ascends && store_copy(step) < 0)
        return -1;

    /* If the system will not map it, it is read. */
    const struct input *file = step->stored.file;
    if (file && step->row_size <= MAPPED_ROW_SIZE && is_dense(step, step->stored.size))
        block_map(&step->block, file->file, file->position, step->stored.size);
    return 0;
}

static int start_record(struct taking *step)
{
    struct source *in = step->source.inner;
    struct record *record = &step->source.record;

    if ((row_list_needs_length(step->list) && spool_settle(in) < 0) ||
        (!in->record.open && row_list_resolve(step->list, source_rows(in)) < 0))
        return -1;
    record->open = false;
    record->shape.dims[0] = step->list->count;
    tags_remove(&record->tags, "field-order");
    if (record->shape.rank == 1)
        tags_remove(&record->tags, "columns");
    step->row_size = record_row_size(record);
    return choose_method(step);
}

static int next_taken(struct source *source, enum item *item)
{
    struct taking *step = (struct taking *)source;
    bool is_first = !step->started;

    step->started = true;
    if (source_pass_next(source, item) < 0)
        return -1;
    if (*item == ITEM_RECORD)
        return start_record(step);
    return is_first ? row_list_resolve(step->list, 0) : 0;
}

static void release(struct source *source)
{
    struct taking *step = (struct taking *)source;

    block_free(&step->block);
    stored_payload_free(&step->stored);
    buffer_free(&step->gathered);
}

struct source *step_take(struct source *in, struct row_list *list, struct pool *pool)
{
    static const struct source_ops ops = {next_taken, piece_taken, release};
    struct source *joined = step_concat(in);
    struct taking *step = joined ? source_new(&ops, sizeof *step, NULL, joined) : NULL;

    if (!step)
        return NULL;
    step->list = list;
    step->pool = pool;
    return &step->source;
}

int step_take_resolve(struct source *in, struct row_list *list)
{
    struct source *joined = step_concat(in);
    enum item item;

    if (!joined)
        return -1;

    int status = source_next(joined, &item);
    if (status == 0 && item == ITEM_RECORD)
        status =
            source_skip(joined, UINT64_MAX) < 0 ? -1 : row_list_resolve(list, source_rows(joined));
    if (status < 0)
        source_locate(joined);
    source_free(joined);
    return status;
}
