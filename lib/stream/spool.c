#include "stream/spool.h"

#include "stream/tsr.h"

/* An open record up to this size is measured in memory. */
#define MEMORY_LIMIT (4 * MIB)

/* Lead-in and partial records are valid only inside a shard, so a lone record is given one. */
static int copy_lone_record(struct sink *sink, struct source *source)
{
    static const struct shard wrapper = {.cut = CUT_FRAMES};

    if (sink_open_shard(sink, &wrapper) < 0 || sink_copy_record(sink, source) < 0)
        return -1;
    return sink_close_shard(sink, &wrapper);
}

static int store(struct spill *spill, struct source *source, struct spill_range *range,
                 int (*copy)(struct sink *, struct source *))
{
    if (spill_begin(spill, range) < 0)
        return -1;

    struct sink *sink = tsr_writer(&spill->output);
    int status = !sink || copy(sink, source) < 0 || sink_finish(sink) < 0 ? -1 : 0;
    sink_free(sink);
    return status < 0 ? -1 : spill_end(spill, range);
}

int spool_record(struct spill *spill, struct source *source, struct spill_range *range)
{
    return store(spill, source, range, copy_lone_record);
}

int spool_shard(struct spill *spill, struct source *source, struct spill_range *range)
{
    return store(spill, source, range, sink_copy_shard);
}

static struct source *open_past(const struct spill *spill, struct spill_range range,
                                const char *name, unsigned items)
{
    struct source *source = tsr_reader(spill_read(spill, range, name));
    enum item item;

    for (; source && items > 0; items--) {
        if (source_next(source, &item) < 0) {
            source_free(source);
            return NULL;
        }
    }
    return source;
}

struct source *spool_open_shard(const struct spill *spill, struct spill_range range,
                                const char *name)
{
    return open_past(spill, range, name, 1);
}

struct source *spool_open_record(const struct spill *spill, struct spill_range range,
                                 const char *name)
{
    struct source *source = open_past(spill, range, name, 2);

    if (source)
        source->in_shard = false;
    return source;
}

static int count_rows_on_disk(struct source *source, uint64_t *rows)
{
    struct spill spill = {0};
    struct spill_range range;
    struct source *replacement = NULL;

    if (spool_record(&spill, source, &range) == 0)
        replacement = spool_open_record(&spill, range, spill.output.name);
    spill_free(&spill);
    if (!replacement)
        return -1;
    *rows = source_rows(source);
    source->payload = (struct payload){.replacement = replacement};
    return 0;
}

int spool_settle(struct source *source)
{
    struct record *record = &source->record;
    const void *data;
    size_t size;

    if (!record->open)
        return 0;
    if (source_peek(source, MEMORY_LIMIT, &data, &size) < 0)
        return -1;

    uint64_t rows = size / record_row_size(record);
    if (size == MEMORY_LIMIT && count_rows_on_disk(source, &rows) < 0)
        return -1;
    record->open = false;
    record->shape.dims[0] = rows;
    return 0;
}
