/* A record is seen as [groups, length, width], and each group is folded along its length. Which
 * kernel does that depends on the shape alone, so sparsity, threads and cuts change no bit. Axes
 * that are not adjacent are first permuted together. */
#include "op/array/reduce.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "op/array/accumulator.h"
#include "op/array/batches.h"
#include "op/array/meaning.h"
#include "op/array/permuter.h"
#include "stream/image.h"

/* A group up to this size is folded in one go. */
#define WHOLE_GROUP (4 * MIB)

struct reduce {
    struct host host;
    enum fold_op op;
    const char *axes;
    bool lacked_terms; /* in the current shard */

    bool across_cut; /* the terms go on in other shards */
    unsigned folded; /* a bit for each axis */
    unsigned first;  /* the lowest of them */
    uint64_t length;
    uint64_t width;
    struct fold_kernel kernel;
    struct record result;

    struct batches batches;
    struct buffer fibre;
    struct buffer scratch;
    struct accumulator accumulator;
    struct segment_reader reader;
    struct segment_writer writer;
};

struct reduce *reduce_new(struct engine *engine, enum fold_op op, const char *axes)
{
    struct host host;
    struct reduce *reduce =
        elementwise_host(engine, fold_names[op], &host) == 0 ? allocate(1, sizeof *reduce) : NULL;

    if (reduce)
        *reduce = (struct reduce){host, op, axes};
    return reduce;
}

void reduce_free(struct reduce *reduce)
{
    if (!reduce)
        return;
    record_free(&reduce->result);
    batches_free(&reduce->batches);
    buffer_free(&reduce->fibre);
    buffer_free(&reduce->scratch);
    accumulator_free(&reduce->accumulator);
    segment_reader_free(&reduce->reader);
    segment_writer_free(&reduce->writer);
    free(reduce);
}

static int find_axis(const struct record *record, const char *text, size_t size, unsigned *axis)
{
    int64_t rank = record->shape.rank;
    struct phrase name;
    int64_t number;

    snprintf(name.text, sizeof name.text, "%.*s", (int)size, text);
    if (!text_to_i64(name.text, &number))
        number = size > 0 ? meaning_axis(record, name.text) : MAX_RANK;
    if (number < -rank || number >= rank)
        return fail("found %s, which has no axis '%s'", record_phrase(record).text, name.text);
    *axis = (unsigned)(number < 0 ? number + rank : number);
    return 0;
}

static bool is_folded(const struct reduce *reduce, unsigned axis)
{
    return reduce->folded >> axis & 1;
}

static int find_axes(struct reduce *reduce, const struct record *record)
{
    reduce->folded = 0;
    for (const char *item = reduce->axes;; item++) {
        size_t size = strcspn(item, ",");
        unsigned axis;

        if (find_axis(record, item, size, &axis) < 0)
            return -1;
        if (is_folded(reduce, axis))
            return fail_usage("--axis: found '%s', expected different axes", reduce->axes);
        reduce->folded |= 1U << axis;
        item += size;
        if (!*item)
            break;
    }
    reduce->first = (unsigned)__builtin_ctz(reduce->folded);
    return 0;
}

/* An order of the axes in which the folded ones follow the first of them. Returns whether that
 * moves any. */
static bool gather_axes(const struct reduce *reduce, unsigned rank, unsigned order[MAX_RANK])
{
    unsigned next_folded = reduce->first;
    unsigned next_kept = reduce->first + (unsigned)__builtin_popcount(reduce->folded);
    bool moves = false;

    for (unsigned axis = 0; axis < rank; axis++) {
        unsigned place = axis;

        if (axis >= reduce->first)
            place = is_folded(reduce, axis) ? next_folded++ : next_kept++;
        order[place] = axis;
        moves |= place != axis;
    }
    return moves;
}

static void measure_groups(struct reduce *reduce, const struct shape *shape)
{
    reduce->length = reduce->width = 1;
    for (unsigned axis = reduce->first; axis < shape->rank; axis++) {
        if (is_folded(reduce, axis))
            reduce->length *= shape->dims[axis];
        else
            reduce->width *= shape->dims[axis];
    }
}

static int describe(struct reduce *reduce, const struct record *record)
{
    struct record *result = &reduce->result;
    struct image_axes image = meaning_image(record);

    if (record_copy(result, record) < 0)
        return -1;
    tags_drop(&result->tags, TAGS_GRID);
    if (image.y == MAX_RANK || is_folded(reduce, image.y) || is_folded(reduce, image.x))
        tags_drop(&result->tags, TAGS_PIXELS);
    if (is_folded(reduce, image.channel)) {
        tags_remove(&result->tags, "pixfmt");
        image_drop_colors(&result->tags);
    }
    for (unsigned axis = record->shape.rank; axis-- > 0;) {
        if (is_folded(reduce, axis) && record_remove_axis(result, axis) < 0)
            return -1;
    }
    /* The x and y that are left of a grid are not those of an image. */
    if (tags_has(&record->tags, "voxel"))
        tags_remove(&result->tags, "axes");
    fold_describe(result, reduce->op);
    return 0;
}

static int fail_no_terms(const struct reduce *reduce)
{
    return fail("found an axis of length 0, which has no %s", fold_names[reduce->op]);
}

static int fold_first_axis(struct reduce *reduce, struct source *in, struct sink *out)
{
    struct accumulator *accumulator = &reduce->accumulator;
    struct segment segment;

    accumulator_start(accumulator, reduce->host, reduce->op, in->record.dtype, reduce->width,
                      in->record.sparse);
    do {
        if (segment_read(&reduce->reader, &segment) < 0 ||
            accumulator_add(accumulator, 0, segment) < 0)
            return -1;
    } while (segment.length > 0);

    uint64_t length = reduce->width > 0 ? segment.offset / reduce->width : reduce->length;
    reduce->lacked_terms = length == 0 && reduce->op != FOLD_SUM;
    if (reduce->lacked_terms)
        return reduce->across_cut ? 0 : fail_no_terms(reduce);
    if (accumulator_complete(accumulator, length) < 0)
        return -1;
    return fold_write(accumulator, &reduce->result, reduce->across_cut, &reduce->writer, out);
}

/* Folds whole groups in memory. */
static int fold_groups(const struct reduce *reduce, const void *in, size_t groups, void *out,
                       struct buffer *scratch)
{
    const struct fold_kernel *kernel = &reduce->kernel;
    size_t count = groups * reduce->width;
    bool fits = true;

    if (buffer_prepare(scratch, count, (1 + FOLD_MAX_EXTRAS) * sizeof(double)) < 0)
        return -1;

    struct fold_state all = {scratch->data};
    for (unsigned i = 0; i < fold_extra_count(kernel); i++)
        all.extras[i] = scratch->data + (i + 1) * count * sizeof(double);
    if (reduce->width == 1)
        fits = fold_across(kernel, all, in, reduce->length, groups);
    for (size_t at = 0; reduce->width > 1 && at < count; at += reduce->width)
        fits &= fold_down(kernel, fold_state_from(kernel, all, at),
                          (const char *)in + at * reduce->length * dtype_size(kernel->from),
                          reduce->width, reduce->length, reduce->width);
    if (!fits)
        return fold_fail_overflow(kernel);
    all.seen = reduce->length;
    fold_finish(kernel, all, count, FOLD_RESULTS, reduce->result.dtype, out);
    return 0;
}

static int fold_batch(void *context, struct batch *batch)
{
    return fold_groups(context, batch->in.data, batch->count, batch->out.data, &batch->scratch);
}

static int fold_batches(struct reduce *reduce, struct source *in, struct sink *out)
{
    struct batch_work work = {
        .in = in,
        .out = out,
        .in_unit = reduce->length * reduce->width * dtype_size(in->record.dtype),
        .out_unit = reduce->width * dtype_size(reduce->result.dtype),
        .compute = fold_batch,
        .context = reduce,
    };

    if (sink_begin(out, &reduce->result) < 0 ||
        batches_run(&reduce->batches, &work, reduce->host.pool) < 0)
        return -1;
    return sink_end(out);
}

/* Groups that are large or sparse are folded one at a time, and those with nothing stored cost
 * nothing. A `fibre` is a small group of width 1, which is gathered and then folded whole. */

static int begin_group(struct reduce *reduce, const struct record *record, bool is_fibre)
{
    struct buffer *fibre = &reduce->fibre;

    if (!is_fibre) {
        accumulator_start(&reduce->accumulator, reduce->host, reduce->op, record->dtype,
                          reduce->width, record->sparse);
        return 0;
    }
    if (buffer_prepare(fibre, reduce->length, dtype_size(record->dtype)) < 0)
        return -1;
    memset(fibre->data, 0, fibre->size);
    return 0;
}

static int end_group(struct reduce *reduce, uint64_t group, bool is_fibre)
{
    struct segment_writer *writer = &reduce->writer;

    if (is_fibre) {
        void *room = segment_writer_room(writer, group, 1);

        return room ? fold_groups(reduce, reduce->fibre.data, 1, room, &reduce->scratch) : -1;
    }
    if (accumulator_complete(&reduce->accumulator, reduce->length) < 0 ||
        accumulator_write(&reduce->accumulator, FOLD_RESULTS, writer, group * reduce->width) < 0)
        return -1;
    return reduce->result.sparse ? 0 : segment_writer_flush(writer, (group + 1) * reduce->width);
}

static int fold_one_by_one(struct reduce *reduce, struct source *in, bool is_fibre)
{
    size_t element_size = dtype_size(in->record.dtype);
    uint64_t group_size = reduce->length * reduce->width;
    struct segment rest;

    if (segment_read(&reduce->reader, &rest) < 0)
        return -1;
    while (group_size > 0 && rest.length > 0) {
        uint64_t start = size_round_down(rest.offset, group_size);

        if (begin_group(reduce, &in->record, is_fibre) < 0)
            return -1;
        while (rest.length > 0 && rest.offset < start + group_size) {
            struct segment part =
                segment_split(&rest, start + group_size - rest.offset, element_size);

            part.offset -= start;
            if (is_fibre)
                memcpy(reduce->fibre.data + part.offset * element_size, part.data,
                       part.length * element_size);
            else if (accumulator_add(&reduce->accumulator, 0, part) < 0)
                return -1;
            /* A finished group is written before more is waited for. */
            if (rest.length == 0 && rest.offset < start + group_size &&
                segment_read(&reduce->reader, &rest) < 0)
                return -1;
        }

        bool was_filled = rest.length == 0 && rest.offset == start + group_size;
        if (end_group(reduce, start / group_size, is_fibre) < 0 ||
            (was_filled && segment_read(&reduce->reader, &rest) < 0))
            return -1;
    }
    return segment_writer_end(&reduce->writer, reduce->result.open && group_size > 0
                                                   ? rest.offset / reduce->length
                                                   : shape_product(&reduce->result.shape, 0));
}

/* In `in`, the folded axes are next to one another. */
static int fold_payload(struct reduce *reduce, struct source *in, struct sink *out)
{
    const struct record *record = &in->record;

    segment_reader_start(&reduce->reader, in);
    if (reduce->first == 0)
        return fold_first_axis(reduce, in, out);
    if (reduce->length == 0 && reduce->op != FOLD_SUM)
        return fail_no_terms(reduce);

    uint64_t group_size = reduce->length * reduce->width * dtype_size(record->dtype);
    bool is_small = group_size > 0 && group_size <= WHOLE_GROUP;
    reduce->kernel =
        (struct fold_kernel){reduce->host.isa, reduce->op, record->dtype,
                             fold_state_type(reduce->op, record->dtype, reduce->length)};
    if (is_small && !record->sparse)
        return fold_batches(reduce, in, out);
    if (segment_writer_begin(&reduce->writer, out, &reduce->result) < 0)
        return -1;
    return fold_one_by_one(reduce, in, is_small && reduce->width == 1);
}

int reduce_record(struct reduce *reduce, struct source *in, struct sink *out)
{
    const struct record *record = &in->record;
    struct source *gathered = NULL;
    unsigned order[MAX_RANK];

    if (record_require_array(record) < 0 || find_axes(reduce, record) < 0)
        return -1;
    reduce->across_cut = reduce->first == 0 && in->in_shard && in->shard.cut == CUT_ROWS;
    /* This comes first, as it may settle an open record. */
    if (gather_axes(reduce, record->shape.rank, order) && !(gathered = permuted_record(in, order)))
        return -1;
    measure_groups(reduce, &record->shape);

    int status = describe(reduce, record);
    if (status == 0)
        status = fold_payload(reduce, gathered ? gathered : in, out);
    source_free(gathered);
    return status;
}

int reduce_close_shard(struct reduce *reduce, const struct shard *shard)
{
    bool lacked_terms = reduce->lacked_terms;

    reduce->lacked_terms = false;
    if (lacked_terms && (shard->length > 0 || (shard->last && shard->first == 0)))
        return fail_no_terms(reduce);
    return 0;
}
