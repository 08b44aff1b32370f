#include "op/array/fold.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "kernels/array/convert.h"
#include "kernels/array/convert_check.h"
#include "op/array/batches.h"
#include "op/array/columns.h"
#include "op/array/element.h"
#include "op/array/meaning.h"
#include "op/array/steps.h"
#include "stream/content.h"
#include "stream/image.h"
#include "stream/spool.h"

const char *const fold_names[] = {"sum", "mean", "min", "max", "std", "argmin", "argmax", NULL};

/* Saved values are converted this many at a time. */
enum {
    STEP = 1024
};

struct saved {
    bool loaded;
    struct record record;
    struct runs runs;
    uint64_t count; /* of the records that it averages, if it is a mean; else 1 */
};

struct fold {
    struct host host;
    enum fold_op op;
    bool scan;
    struct saved saved;

    bool started;
    struct record terms; /* the first, with only the tags that all share */
    struct record result;
    struct accumulator accumulator;
    struct segment_reader reader;
    struct segment_writer writer;
};

bool fold_works_in_f64(enum fold_op op)
{
    return op == FOLD_MEAN || op == FOLD_STD;
}

void fold_describe(struct record *record, enum fold_op op)
{
    meaning_recompute(record, fold_result_type(op, record->dtype));
    if (op == FOLD_SUM || op == FOLD_STD || fold_finds_position(op))
        tags_remove(&record->tags, "range");
    if (fold_finds_position(op)) {
        tags_remove(&record->tags, "pixfmt");
        image_drop_colors(&record->tags);
    }
}

static int write_record(struct accumulator *accumulator, const struct record *record,
                        enum fold_output output, struct segment_writer *writer, struct sink *out)
{
    if (segment_writer_begin(writer, out, record) < 0 ||
        accumulator_write(accumulator, output, writer, 0) < 0)
        return -1;
    return segment_writer_end(writer, accumulator->width);
}

int fold_write(struct accumulator *accumulator, struct record *result, bool across_cut,
               struct segment_writer *writer, struct sink *out)
{
    static const enum partial partials[] = {
        [FOLD_SUM] = PARTIAL_SUM,       [FOLD_MEAN] = PARTIAL_MEAN, [FOLD_MIN] = PARTIAL_MIN,
        [FOLD_MAX] = PARTIAL_MAX,       [FOLD_STD] = PARTIAL_STD,   [FOLD_ARGMIN] = PARTIAL_ARGMIN,
        [FOLD_ARGMAX] = PARTIAL_ARGMAX,
    };
    enum fold_op op = accumulator->kernel.op;
    bool finds_position = fold_finds_position(op);

    if (!across_cut)
        return write_record(accumulator, result, FOLD_RESULTS, writer, out);
    result->partial = partials[op];
    result->final_dtype = result->dtype;
    result->dtype = fold_state_type(
        FOLD_SUM, finds_position ? accumulator->kernel.from : result->dtype, UINT64_MAX);
    if (content_of(result) & CONTENT_STATE &&
        tags_set_integer(&result->tags, "partial-terms", (int64_t)accumulator->layers) < 0)
        return -1;
    if (write_record(accumulator, result, FOLD_FIRST_PARTIAL, writer, out) < 0)
        return -1;
    if (op != FOLD_STD && !finds_position)
        return 0;
    result->dtype = finds_position ? DTYPE_I64 : DTYPE_F64;
    return write_record(accumulator, result, FOLD_SECOND_PARTIAL, writer, out);
}

struct fold *fold_new(struct engine *engine, enum fold_op op, bool scan)
{
    struct host host;
    struct fold *fold =
        elementwise_host(engine, fold_names[op], &host) == 0 ? allocate(1, sizeof *fold) : NULL;

    if (fold)
        *fold = (struct fold){host, op, scan};
    return fold;
}

void fold_free(struct fold *fold)
{
    if (!fold)
        return;
    record_free(&fold->saved.record);
    runs_free(&fold->saved.runs);
    record_free(&fold->terms);
    record_free(&fold->result);
    accumulator_free(&fold->accumulator);
    segment_reader_free(&fold->reader);
    segment_writer_free(&fold->writer);
    free(fold);
}

int fold_load(struct fold *fold, struct source *source)
{
    struct saved *saved = &fold->saved;
    int64_t count = 1;

    if (fold->op == FOLD_MEAN &&
        (!tags_integers(&source->record.tags, "count", &count, 1) || count < 1))
        return fail("found no count of records, expected a mean that tfold saved as .tsr");
    if (spool_settle(source) < 0 || record_copy(&saved->record, &source->record) < 0)
        return -1;
    saved->count = (uint64_t)count;
    segment_reader_start(&fold->reader, source);
    for (struct segment segment; segment_read(&fold->reader, &segment) == 0;) {
        saved->loaded = segment.length == 0;
        if (saved->loaded)
            return 0;
        if (runs_append(&saved->runs, segment.offset, segment.length, segment.data,
                        dtype_size(saved->record.dtype)) < 0)
            break;
    }
    return -1;
}

struct source *fold_pair_columns(const struct fold *fold, struct source *in)
{
    return step_same_columns(in, &fold->saved.record);
}

int fold_mark(struct fold *fold, struct shard *shard)
{
    const struct runs *saved = &fold->saved.runs;
    struct column_names names = column_names_of(&fold->saved.record);

    if (shard->cut == CUT_ROWS)
        return fail("found shards cut by rows, which would change what a fold of records gives: "
                    "use tshard --frames, or --axis");
    if (fold->scan)
        return fail("found shards, but --scan needs all the records in one run: use tgather first");
    shard->fingerprint = hash_number(shard->fingerprint, fold->saved.record.dtype);
    shard->fingerprint = hash_bytes(shard->fingerprint, saved->table.data, saved->table.size);
    shard->fingerprint = hash_bytes(shard->fingerprint, saved->values.data, saved->values.size);
    if (names.count > 0)
        shard->fingerprint = hash_bytes(shard->fingerprint, names.texts, names.size);
    return 0;
}

/* Converts saved values to terms. Only a float may be rounded, to a float that is finite. */
static int restore(const struct fold *fold, struct segment *segment, enum dtype to, double *terms)
{
    const struct record *saved = &fold->saved.record;
    bool may_round = dtype_is_float(saved->dtype) && dtype_is_float(to);

    convert(fold->host.isa, to, terms, saved->dtype, segment->data, segment->length);
    for (size_t i = 0; saved->dtype != to && i < segment->length; i++) {
        long double before = convert_element(saved->dtype, segment->data, i);
        long double after = convert_element(to, terms, i);

        if (may_round ? isinf(after) && !isinf(before) : after != before)
            return fail("found %.20Lg, expected a value of %s", before, dtype_name(to));
    }
    for (size_t i = 0; fold->op == FOLD_MEAN && i < segment->length; i++)
        terms[i] *= (double)fold->saved.count;
    segment->data = terms;
    return 0;
}

static int add_saved(struct fold *fold, enum dtype dtype)
{
    const struct saved *saved = &fold->saved;
    const struct run *runs = runs_table(&saved->runs);
    struct segment rest = {.data = saved->runs.values.data};
    double terms[STEP];

    for (size_t i = 0; i < runs_count(&saved->runs); i++) {
        for (rest = (struct segment){runs[i].offset, runs[i].length, rest.data}; rest.length > 0;) {
            struct segment part = segment_split(&rest, STEP, dtype_size(saved->record.dtype));

            if (restore(fold, &part, dtype, terms) < 0 ||
                accumulator_add(&fold->accumulator, 0, part) < 0)
                return -1;
        }
    }
    return accumulator_complete(&fold->accumulator, 1);
}

/* The type in which a saved result is the first term. */
static enum dtype saved_type(enum fold_op op, enum dtype from)
{
    if (op == FOLD_SUM)
        return fold_state_type(op, from, UINT64_MAX);
    return op == FOLD_MEAN ? DTYPE_F64 : from;
}

static int start(struct fold *fold, const struct record *first, const struct shard *shard)
{
    bool resumes = fold->saved.loaded && (!shard || shard->index == 0);
    enum dtype dtype = first->dtype;
    struct record expected = *first;

    if ((fold_result_type(fold->op, dtype) != dtype || fold_finds_position(fold->op)) &&
        record_require_array(first) < 0)
        return -1;
    if (record_copy(&fold->terms, first) < 0)
        return -1;
    if (resumes)
        dtype = saved_type(fold->op, dtype);
    accumulator_start(&fold->accumulator, fold->host, fold->op, dtype,
                      shape_product(&first->shape, 0), first->sparse);
    fold->started = true;
    if (!resumes)
        return 0;

    expected.dtype = fold->saved.record.dtype;
    if (record_require_aligned(&fold->saved.record, &expected) < 0 || add_saved(fold, dtype) < 0)
        return fail_at("--init");
    accumulator_continue(&fold->accumulator, first->dtype, fold->saved.count);
    return 0;
}

/* A running result takes its frame and time from `newest`. */
static int write_result(struct fold *fold, const struct tags *newest, bool in_shard,
                        struct sink *out)
{
    struct record *result = &fold->result;
    struct tags *tags = &result->tags;

    if (record_copy(result, &fold->terms) < 0)
        return -1;
    fold_describe(result, fold->op);
    tags_drop(tags, TAGS_MOMENT);
    if (newest && (tags_adopt(tags, newest, "frame") < 0 || tags_adopt(tags, newest, "time") < 0))
        return -1;
    if (fold->op == FOLD_MEAN &&
        tags_set_integer(tags, "count", (int64_t)fold->accumulator.layers) < 0)
        return -1;
    return fold_write(&fold->accumulator, result, in_shard, &fold->writer, out);
}

static int add_record(struct fold *fold, struct source *in)
{
    struct accumulator *accumulator = &fold->accumulator;
    uint64_t layer = accumulator->layers;
    struct segment segment;

    segment_reader_start(&fold->reader, in);
    do {
        if (segment_read(&fold->reader, &segment) < 0)
            return -1;
        if (segment.offset + segment.length > accumulator->width)
            break;
        if (fold_works_in_f64(fold->op) &&
            elements_require_f64(in->record.dtype, segment.data, segment.length, &fold->terms.shape,
                                 segment.offset) < 0)
            return -1;
        if (accumulator_add(accumulator, layer, segment) < 0)
            return -1;
    } while (segment.length > 0);

    /* Only now is it known whether an open record is too short or too long. */
    if (segment.offset + segment.length != accumulator->width) {
        struct record found = in->record;

        if (source_skip(in, UINT64_MAX) < 0)
            return -1;
        found.shape.dims[0] = source_rows(in);
        found.open = false;
        return record_require_alike(&found, &fold->terms, 0);
    }
    return accumulator_complete(accumulator, layer + 1);
}

int fold_record(struct fold *fold, struct source *in, struct sink *out)
{
    if (in->record.lead_in)
        return 0;
    if (!fold->started &&
        (spool_settle(in) < 0 || start(fold, &in->record, in->in_shard ? &in->shard : NULL) < 0))
        return -1;
    if (record_require_aligned(&in->record, &fold->terms) < 0 || add_record(fold, in) < 0)
        return -1;
    tags_keep_shared(&fold->terms.tags, &in->record.tags);
    return fold->scan ? write_result(fold, &in->record.tags, false, out) : 0;
}

int fold_flush(struct fold *fold, const struct shard *shard, struct sink *out)
{
    bool resumes = fold->saved.loaded && !fold->scan && (!shard || shard->index == 0);

    if (!fold->started && resumes && start(fold, &fold->saved.record, shard) < 0)
        return -1;

    bool has_result = fold->started && !fold->scan;
    fold->started = false;
    return has_result ? write_result(fold, NULL, shard, out) : 0;
}
