#include "remote/fresh.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "format/format.h"

/* The command's input and output, and the sink for the result. `item` is the current item of
 * `output`. Under --shards, `input` is NULL, and so is `output` if there is none. */
struct conversion {
    struct source *input;
    struct source *output;
    enum item item;
    struct sink *sink;
    struct shard marks; /* for output that has none */
    bool any_format;
};

static int fail_unmarked(const char *found)
{
    return fail("found %s; output without shard marks must match its input record for record and "
                "row for row",
                found);
}

/* The command did not know the record's position in the whole, so the input's tags supply it. */
static int copy_at_input_position(struct conversion *conversion)
{
    static const char *const position_tags[] = {"row", "rows", "frame", "time", "camera"};
    struct source *input = conversion->input;
    struct source *output = conversion->output;

    if (input->record.partial)
        return fail("found no shard marks on the result of a partial record: use tgather first");
    for (size_t i = 0; i < COUNT_OF(position_tags); i++) {
        if (tags_adopt(&output->record.tags, &input->record.tags, position_tags[i]) < 0)
            return -1;
    }
    if (sink_copy_record(conversion->sink, output) < 0 || source_skip(input, UINT64_MAX) < 0)
        return -1;
    if (input->shard.cut == CUT_FRAMES ||
        (output->record.shape.rank > 0 && source_rows(output) == source_rows(input)))
        return 0;

    struct phrase found;
    snprintf(found.text, sizeof found.text, "%.200s for %" PRIu64 " rows",
             record_phrase(&output->record).text, source_rows(input));
    return fail_unmarked(found.text);
}

/* One table may be the result of any number of frames, because tables are concatenated. */
static int copy_unmarked_records(struct conversion *conversion)
{
    struct source *input = conversion->input;
    struct source *output = conversion->output;
    bool is_summary = input->shard.cut == CUT_FRAMES && conversion->item == ITEM_RECORD &&
                      record_is_table(&output->record);

    if (is_summary && (sink_copy_record(conversion->sink, output) < 0 ||
                       source_next(output, &conversion->item) < 0))
        return -1;
    for (enum item item; source_next(input, &item) == 0;) {
        if (item != ITEM_RECORD)
            return conversion->item == ITEM_END ? 0 : fail_unmarked("too many records");
        if (input->record.lead_in)
            return fail(
                "found no shard marks, so the results of the lead-in cannot be removed: cut "
                "without --overlap");
        if (is_summary)
            continue;
        if (conversion->item != ITEM_RECORD)
            return fail_unmarked("too few records");
        if (copy_at_input_position(conversion) < 0 || source_next(output, &conversion->item) < 0)
            break;
    }
    return -1;
}

static int copy_all_records(struct conversion *conversion)
{
    while (conversion->item == ITEM_RECORD) {
        if (sink_copy_record(conversion->sink, conversion->output) < 0 ||
            source_next(conversion->output, &conversion->item) < 0)
            return -1;
    }
    return conversion->item == ITEM_END ? 0 : fail("found a shard after other records");
}

/* Without an input to tell the cut, images follow one another and all else is joined by rows. */
static int add_marks(struct conversion *conversion)
{
    if (conversion->output && !conversion->any_format)
        return fail(
            "found no shard marks, expected shard %" PRIu64 " as from tshard -n "
            "$TRUN_SHARDS -i $TRUN_SHARD (--fresh is for commands that do not write shards)",
            conversion->marks.index);
    if (!conversion->input && conversion->item == ITEM_RECORD &&
        !tags_has(&conversion->output->record.tags, "pixfmt"))
        conversion->marks.cut = CUT_ROWS;
    if (sink_open_shard(conversion->sink, &conversion->marks) < 0 ||
        (conversion->input ? copy_unmarked_records : copy_all_records)(conversion) < 0)
        return -1;
    return sink_close_shard(conversion->sink, &conversion->marks);
}

static int convert(struct sink *sink, void *context)
{
    struct conversion *conversion = context;

    conversion->sink = sink;
    if (conversion->output && source_next(conversion->output, &conversion->item) < 0)
        return -1;
    if (conversion->item != ITEM_SHARD_OPEN)
        return add_marks(conversion);
    if (sink_copy_shard(sink, conversion->output) < 0 ||
        source_next(conversion->output, &conversion->item) < 0)
        return -1;
    return conversion->item == ITEM_END ? 0 : fail("found more after the shard, expected its end");
}

static struct source *open_any_format(const struct stored_shard *stored)
{
    static const struct read_options options = {.threads = 1};
    const struct format *format;

    if (stored->size == 0) {
        error_set(ERROR_DATA, "found no bytes at all, expected a result");
        return NULL;
    }

    struct input *input = input_range(stored->fd, stored->offset, stored->size, "output");
    if (!input || format_detect(input, &format) < 0) {
        input_close(input);
        return NULL;
    }
    return format->reader(input, &options);
}

static int open_sources(struct conversion *conversion, const struct task *task,
                        const struct stored_shard *output)
{
    if (task_has_input(task)) {
        conversion->input = stored_shard_open(&task->input, "input");
        if (!conversion->input)
            return -1;
    } else if (output->size == 0) {
        conversion->marks.fingerprint = FRESH_NO_OUTPUT;
        return 0;
    }
    conversion->output = open_any_format(output);
    return conversion->output ? 0 : -1;
}

int fresh_make_result(const struct task *task, const struct stored_shard *output, uint64_t key,
                      bool any_format, struct shard_store *store, struct stored_shard *result)
{
    struct conversion conversion = {
        .item = ITEM_END,
        .marks = task->marks,
        .any_format = any_format,
    };

    conversion.marks.fingerprint = hash_number(task->marks.fingerprint, key);

    int status = open_sources(&conversion, task, output) < 0
                     ? -1
                     : stored_shard_write(result, store, convert, &conversion);
    source_free(conversion.output);
    source_free(conversion.input);
    return status < 0 ? -1 : task_check_result(task, result);
}
