#include "io/file_list.h"
#include "io/operand.h"
#include "op/array/steps.h"
#include "op/shard/cut.h"
#include "op/shard/cut_labels.h"
#include "stream/spool.h"

/* Unless the plan says otherwise. A worker takes far longer for so much than to be handed it. */
#define SHARD_SIZE (32 * MIB)

struct cutter {
    const struct cut_plan *plan;
    struct source *in;
    struct sink *out;
    struct record whole;
    struct record part;
    uint64_t row_size;
    struct shard shard;
    struct read_options options; /* the input's, with `labels` */
};

/* Files can be measured and then read, so their rows need not wait in a spill. */
static int count_rows(struct cut_input input, uint64_t *rows)
{
    struct read_options options = *input.options;
    enum item item;

    options.meter = NULL;
    struct source *joined = step_concat(files_in_turn(input.operands, input.count, &options));
    if (!joined)
        return -1;

    int status = source_next(joined, &item) < 0 || source_skip(joined, UINT64_MAX) < 0 ? -1 : 0;
    *rows = source_rows(joined);
    if (status < 0)
        source_locate(joined);
    source_free(joined);
    return status;
}

static int open_tensor(struct cutter *cutter, struct cut_input input)
{
    struct source *files =
        cut_add_checksum(input, files_in_turn(input.operands, input.count, &cutter->options));

    cutter->in =
        input.count > 1 ? step_concat(cut_labels_align(files, cutter->options.labels)) : files;
    if (!cutter->in || operand_lone_record(cutter->in) < 0)
        return -1;

    struct record *record = &cutter->in->record;
    if (record_require_array(record) < 0)
        return -1;
    if (record->shape.rank == 0)
        return fail("found a scalar, expected rows to cut");
    if (input.count > 1 && record->open && !input.options->skip_bad && cut_input_is_files(input)) {
        if (count_rows(input, &record->shape.dims[0]) < 0)
            return -1;
        record->open = false;
    }
    if (cutter->plan->shards > 0 && spool_settle(cutter->in) < 0)
        return -1;
    cutter->row_size = record_row_size(record);
    return record_copy(&cutter->whole, record);
}

/* Sets where the shard begins and, unless the tensor is open, its length and whether it is last. */
static void place_shard(struct cutter *cutter)
{
    const struct cut_plan *plan = cutter->plan;
    struct shard *shard = &cutter->shard;
    uint64_t total =
        cutter->whole.open ? SIZE_LIMIT / cutter->row_size : cutter->whole.shape.dims[0];

    if (plan->shards > 0) {
        uint64_t longer = total % plan->shards;

        shard->first = shard->index * (total / plan->shards) + size_min(shard->index, longer);
        shard->length = total / plan->shards + (shard->index < longer);
        shard->last = shard->index == plan->shards - 1;
        return;
    }
    if (!size_mul(shard->index, plan->rows, &shard->first) || shard->first > total)
        shard->first = total;
    shard->length = size_min(plan->rows, total - shard->first);
    shard->last = shard->first + shard->length == total;
}

static int describe_part(struct cutter *cutter)
{
    const struct record *whole = &cutter->whole;
    struct record *part = &cutter->part;
    int64_t row = 0;

    tags_integers(&whole->tags, "row", &row, 1);
    if (__builtin_add_overflow(row, cutter->shard.first, &row))
        return fail("found rows numbered past 2^63");
    if (record_copy(part, whole) < 0 || tags_set_integer(&part->tags, "row", row) < 0)
        return -1;
    tags_remove(&part->tags, "rows");
    if (whole->open)
        return 0;
    part->shape.dims[0] = cutter->shard.length;
    return tags_set_integer(&part->tags, "rows", (int64_t)whole->shape.dims[0]);
}

static int write_part(struct cutter *cutter)
{
    struct row_labels *labels = cutter->options.labels;
    struct sink *out = cutter->out;
    uint64_t size = cutter->shard.length * cutter->row_size;

    if (row_labels_declared(labels))
        return cut_labels_write(out, &cutter->part, cutter->in, size, labels, cutter->shard.first);
    if (sink_begin(out, &cutter->part) < 0 || sink_copy(out, cutter->in, size) < 0)
        return -1;
    return sink_end(out);
}

static int write_shard(struct cutter *cutter)
{
    struct shard *shard = &cutter->shard;
    struct sink *out = cutter->out;

    if (describe_part(cutter) < 0 || sink_open_shard(out, shard) < 0 || write_part(cutter) < 0)
        return -1;
    if (cutter->whole.open) {
        shard->length = source_rows(cutter->in) - shard->first;
        if (source_payload_ended(cutter->in, &shard->last) < 0)
            return -1;
    }
    /* One shard may have a file to itself, which must not look complete if the input was cut
     * off. */
    if ((shard->last || cutter->plan->only != CUT_EVERY_SHARD) && operand_lone_end(cutter->in) < 0)
        return -1;
    return sink_close_shard(out, shard);
}

static int write_only_shard(struct cutter *cutter)
{
    const struct cut_plan *plan = cutter->plan;
    bool ended = false;

    cutter->shard.index = plan->only;
    place_shard(cutter);
    if (source_skip(cutter->in, cutter->shard.first * cutter->row_size) < 0 ||
        (cutter->whole.open && source_payload_ended(cutter->in, &ended) < 0))
        return -1;
    if (plan->rows > 0 && (ended || !cutter->whole.open) &&
        cut_check_reached(plan, (size_max(source_rows(cutter->in), 1) - 1) / plan->rows) < 0)
        return -1;
    return write_shard(cutter);
}

static int write_shards(struct cutter *cutter, struct cut_input input)
{
    if (cut_identify(cutter->plan, input, cutter->in, &cutter->shard) < 0)
        return -1;
    if (cutter->plan->only != CUT_EVERY_SHARD)
        return write_only_shard(cutter);
    for (; !cutter->shard.last; cutter->shard.index++) {
        place_shard(cutter);
        if (write_shard(cutter) < 0)
            return -1;
    }
    return 0;
}

int cut_by_rows(const struct cut_plan *plan, struct cut_input input, struct sink *out)
{
    struct cut_plan sized = *plan;
    struct cutter cutter = {.plan = &sized, .out = out, .shard.cut = CUT_ROWS};

    cutter.options = *input.options;
    cutter.options.labels = row_labels_new();

    int status = cutter.options.labels ? open_tensor(&cutter, input) : -1;
    if (plan->shards == 0 && plan->rows == 0)
        sized.rows = cutter.row_size > 0 ? size_div_up(SHARD_SIZE, cutter.row_size) : SIZE_LIMIT;
    if (status == 0)
        status = write_shards(&cutter, input);
    if (status < 0 && cutter.in)
        source_locate(cutter.in);
    source_free(cutter.in);
    row_labels_free(cutter.options.labels);
    record_free(&cutter.whole);
    record_free(&cutter.part);
    return status;
}
