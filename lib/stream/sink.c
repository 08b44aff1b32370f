#include "stream/sink.h"

#include <inttypes.h>
#include <stdlib.h>

/* Pieces change their kind this much at a time, within the level 2 cache. */
#define STEP (256 * KIB)

void *sink_new(const struct sink_ops *ops, size_t size, struct output *output)
{
    struct sink *sink = allocate(1, size);

    if (sink)
        *sink = (struct sink){ops, output};
    return sink;
}

void sink_free(struct sink *sink)
{
    if (!sink)
        return;
    if (sink->ops->release)
        sink->ops->release(sink);
    record_free(&sink->record);
    buffer_free(&sink->dense);
    buffer_free(&sink->split);
    runs_free(&sink->runs);
    free(sink);
}

/* An open record with empty rows cannot be stored as such. It has no payload, so it is begun at its
 * end. */
static bool is_deferred(const struct record *record)
{
    return record->open && record_row_size(record) == 0;
}

static int call(struct sink *sink, int (*op)(struct sink *))
{
    return op ? op(sink) : 0;
}

int sink_begin(struct sink *sink, const struct record *record)
{
    sink->written = 0;
    if (record_check(record) < 0 || record_copy(&sink->record, record) < 0)
        return -1;
    return is_deferred(record) ? 0 : call(sink, sink->ops->begin);
}

static int put_as_is(struct sink *sink, const struct piece *piece)
{
    if (block_check_known_faults() < 0)
        return -1;
    if (!size_add(sink->written, piece->size, &sink->written) ||
        sink->written > record_size(&sink->record))
        return fail("found more data than %s holds", record_phrase(&sink->record).text);
    return sink->ops->put(sink, piece);
}

/* Puts the front of `rest` by way of dense memory. */
static int put_converted(struct sink *sink, struct piece *rest, bool as_runs)
{
    size_t element_size = dtype_size(sink->record.dtype);
    size_t step = size_min(rest->size, STEP);
    struct piece piece;

    /* Take from a pipe no more than has come, so that it is passed on at once. */
    if (rest->kind == PIECE_INPUT) {
        uint64_t row_size = size_clamp(record_row_size(&sink->record), element_size, step);
        step = size_clamp(size_round_down(input_available(rest->input), row_size), row_size, step);
    }
    if (piece_split(rest, step, &sink->split, &piece) < 0)
        return -1;
    if (piece.kind != PIECE_MEMORY) {
        if (buffer_prepare(&sink->dense, step, 1) < 0 || piece_read(&piece, sink->dense.data) < 0)
            return -1;
        piece = piece_of_memory(sink->dense.data, step);
    }
    if (as_runs) {
        if (runs_from_dense(&sink->runs, piece.data, step, element_size) < 0)
            return -1;
        piece = runs_piece(&sink->runs, step / element_size, element_size);
    }
    return put_as_is(sink, &piece);
}

int sink_put(struct sink *sink, const struct piece *piece)
{
    bool as_runs = sink->record.sparse && sink->ops->takes_runs;
    bool dense_as_is =
        piece->kind == PIECE_MEMORY || (piece->kind == PIECE_INPUT && sink->ops->takes_input);

    if (piece->size == 0)
        return 0;
    if (sink->ops->takes_any || (as_runs ? piece->kind == PIECE_RUNS : dense_as_is))
        return put_as_is(sink, piece);
    for (struct piece rest = *piece; rest.size > 0;) {
        if (put_converted(sink, &rest, as_runs) < 0)
            return -1;
    }
    return 0;
}

int sink_write(struct sink *sink, const void *data, size_t size)
{
    struct piece piece = piece_of_memory(data, size);

    return sink_put(sink, &piece);
}

int sink_copy(struct sink *sink, struct source *source, uint64_t size)
{
    for (struct piece piece; size > 0; size -= piece.size) {
        if (source_piece(source, size, &piece) < 0 || sink_put(sink, &piece) < 0)
            return -1;
        if (piece.size == 0)
            break;
    }
    return 0;
}

int sink_end_rows(struct sink *sink, uint64_t rows)
{
    struct record *record = &sink->record;
    bool deferred = is_deferred(record);

    if (record->open) {
        record->open = false;
        record->shape.dims[0] = rows;
    }
    if ((sink->output && block_check_faults() < 0) ||
        shape_check(&record->shape, record->dtype) < 0)
        return -1;
    if (sink->written != record_size(record))
        return fail("found %" PRIu64 " bytes of data, expected %" PRIu64 " for %s", sink->written,
                    record_size(record), record_phrase(record).text);
    if (deferred && call(sink, sink->ops->begin) < 0)
        return -1;
    return call(sink, sink->ops->end);
}

int sink_end(struct sink *sink)
{
    return sink_end_rows(sink, sink->written / size_max(record_row_size(&sink->record), 1));
}

int sink_record(struct sink *sink, const struct record *record, const void *data)
{
    if (sink_begin(sink, record) < 0 || sink_write(sink, data, record_size(record)) < 0)
        return -1;
    return sink_end(sink);
}

int sink_copy_record(struct sink *sink, struct source *source)
{
    if (sink_begin(sink, &source->record) < 0 || sink_copy(sink, source, UINT64_MAX) < 0)
        return -1;
    return sink_end(sink);
}

int sink_open_shard(struct sink *sink, const struct shard *shard)
{
    return sink->ops->open_shard ? sink->ops->open_shard(sink, shard) : 0;
}

int sink_close_shard(struct sink *sink, const struct shard *shard)
{
    return sink->ops->close_shard ? sink->ops->close_shard(sink, shard) : 0;
}

int sink_copy_shard(struct sink *sink, struct source *source)
{
    enum item item;

    if (sink_open_shard(sink, &source->shard) < 0)
        return -1;
    while (source_next(source, &item) == 0) {
        if (item != ITEM_RECORD)
            return sink_close_shard(sink, &source->shard);
        if (sink_copy_record(sink, source) < 0)
            break;
    }
    return -1;
}

int sink_finish(struct sink *sink)
{
    return block_check_faults() < 0 ? -1 : call(sink, sink->ops->finish);
}
