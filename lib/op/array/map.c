#include "op/array/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "kernels/array/convert.h"
#include "kernels/array/map_exact.h"
#include "op/array/batches.h"
#include "op/array/element.h"
#include "op/array/map_operand.h"
#include "op/array/map_precision.h"
#include "op/array/meaning.h"
#include "stream/spool.h"

/* A record that broadcasting makes larger. */
struct held_record {
    enum dtype dtype; /* that of the work, or i64 or u64 if it is to be split */
    const void *values;
    struct buffer converted;
    struct broadcast plan;
};

struct map {
    struct host host;
    const struct chain *chain;
    bool hashed;
    uint64_t hash;
    struct map_precision precisions[DTYPE_COUNT]; /* for each type that has come */

    struct map_operand *operands; /* one for each step */
    struct held_record held;
    struct record result;
    enum dtype from;
    struct map_precision precision;
    size_t row; /* elements that must be kept together */
    const struct map_loops *loops;

    struct batches batches;
    struct block block;
    struct buffer values;
    uint64_t units_left;
};

struct map *map_new(struct engine *engine, const struct chain *chain)
{
    struct map *map = allocate(1, sizeof *map);

    if (!map)
        return NULL;
    map->chain = chain;
    map->operands = allocate(chain->count, sizeof *map->operands);
    if (!map->operands || elementwise_host(engine, "element-wise steps", &map->host) < 0) {
        map_free(map);
        return NULL;
    }
    return map;
}

void map_free(struct map *map)
{
    if (!map)
        return;
    for (size_t i = 0; map->operands && i < map->chain->count; i++)
        map_operand_free(&map->operands[i]);
    buffer_free(&map->held.converted);
    free(map->operands);
    record_free(&map->result);
    batches_free(&map->batches);
    block_free(&map->block);
    buffer_free(&map->values);
    free(map);
}

int map_mark(struct map *map, struct shard *shard)
{
    if (!map->hashed)
        map->hash = chain_hash(map->chain, 0);
    map->hashed = true;
    shard->fingerprint = hash_number(shard->fingerprint, map->hash);
    return 0;
}

static bool treats_rows_alike(const struct map *map, const struct record *record)
{
    unsigned rank = record->shape.rank;

    for (size_t i = 0; i < map->chain->count; i++) {
        const struct map_step *step = &map->chain->steps[i];
        struct shape shape = map_operand_shape(step, record);

        /* Whether a list runs along the channels is known only when all of them are there. */
        if (step->is_list && meaning_axis(record, "channel") == 0)
            return false;
        /* Nor do the names of a vector apply to a part of it. */
        if (rank == 1 && tags_has(&record->tags, "columns") && column_names_of(&step->record).count)
            return false;
        if (shape.rank > rank || (shape.rank == rank && rank > 0 && shape.dims[0] != 1))
            return false;
    }
    return !map->chain->normalizes || rank > 1;
}

/* Operands follow the names of the record. If it has none, or one column that is broadcast, they
 * follow the first of them that has several. */
static int pair_operands(struct map *map, const struct record *record)
{
    struct column_names names = column_names_of(record);

    for (size_t i = 0; i < map->chain->count; i++) {
        const struct map_step *step = &map->chain->steps[i];
        struct map_operand *operand = &map->operands[i];

        if (map_operand_pair(operand, step, record, names) < 0)
            return -1;

        struct column_names own = column_names_of(&step->record);
        if (names.count < 2 && own.count >= 2 && operand->paired_with.size == 0)
            names = own;
    }
    return 0;
}

static int describe_tags(struct record *result, const struct record *record)
{
    const struct shape *shape = &result->shape;
    size_t named = column_names_of(record).count;

    tags_remove(&result->tags, "range");
    if (shape_equal(shape, &record->shape, 0))
        return 0;
    tags_drop(&result->tags,
              shape->rank == record->shape.rank ? TAGS_LAYOUT & ~(unsigned)TAGS_ROWS : TAGS_LAYOUT);
    if (named == 0 || named != shape->dims[shape->rank - 1])
        return 0;
    return tags_adopt(&result->tags, &record->tags, "columns");
}

static int describe(struct map *map, const struct record *record)
{
    struct record *result = &map->result;
    uint64_t normalized = 0; /* the length of the last axis, once it has been */

    if (record_copy(result, record) < 0 || pair_operands(map, record) < 0)
        return -1;
    for (size_t i = 0; i < map->chain->count; i++) {
        const struct map_step *step = &map->chain->steps[i];
        const struct shape *shape = &map->operands[i].shape;

        if (step->op == MAP_NORMALIZE && result->shape.rank == 0)
            return fail("found a scalar, expected an axis to normalize");
        if (!broadcast_join(&result->shape, shape))
            return fail("found %s, which does not broadcast with %s, of shape %s",
                        record_phrase(record).text, step->word, shape_phrase(shape, false).text);
        if (normalized > 0 && result->shape.dims[result->shape.rank - 1] != normalized)
            return fail("found %s, whose last axis would grow after normalize: give %s to a second "
                        "tmap",
                        record_phrase(record).text, step->word);
        if (step->op == MAP_NORMALIZE)
            normalized = result->shape.dims[result->shape.rank - 1];
    }
    if (describe_tags(result, record) < 0)
        return -1;
    meaning_recompute(result, map->precision.dtype);
    return shape_check(&result->shape, result->dtype);
}

static int prepare(struct map *map)
{
    const struct shape *shape = &map->result.shape;

    map->loops = map_loops_for(map->host.isa, map->result.dtype);
    map->row = map->chain->normalizes ? shape->dims[shape->rank - 1] : 1;
    for (size_t i = 0; i < map->chain->count; i++) {
        const struct map_step *step = &map->chain->steps[i];

        if (step->word && map_operand_prepare(&map->operands[i], step, map->host.isa, &map->result,
                                              i < map->precision.split_steps) < 0)
            return -1;
    }
    return 0;
}

/* Applies the steps that are not exact to whole rows that lie at `offset` of the result. */
static void apply_chain(const struct map *map, void *values, uint64_t offset, size_t count)
{
    for (size_t i = map->precision.split_steps; i < map->chain->count; i++) {
        const struct map_step *step = &map->chain->steps[i];
        const struct map_operand *operand = &map->operands[i];

        if (step->op == MAP_NORMALIZE)
            map->loops->normalize(values, map->row, count / map->row);
        else if (!step->word)
            map->loops->apply(step->op, values, count, NULL, true);
        else
            map_operand_apply(operand, &operand->values, map->loops, step->op, values, offset,
                              count);
    }
}

/* Takes up to MAP_STRIP integers through the exact steps. Returns how many come before the first
 * result that f64 cannot hold. */
static size_t load_strip_exactly(const struct map *map, const void *in, double *out,
                                 uint64_t offset, size_t count)
{
    uint64_t filled[MAP_STRIP];
    double high[MAP_STRIP];
    double low[MAP_STRIP];

    if (!in)
        broadcast_fill(&map->held.plan, map->held.values, sizeof *filled, offset, count, filled);
    exact_split(high, low, in ? map->from : map->held.dtype, in ? in : filled, count);
    for (size_t i = 0; i < map->precision.split_steps; i++) {
        const struct map_operand *operand = &map->operands[i];
        enum map_op op = map->chain->steps[i].op;

        map_operand_apply(operand, &operand->values, map->loops, op, low, offset, count);
        if (operand->high.data)
            map_operand_apply(operand, &operand->high, map->loops, op, high, offset, count);
    }
    return exact_join(out, high, low, count);
}

/* Converts elements to the working type. Returns a count, as load_strip_exactly does. */
static size_t load(const struct map *map, const char *in, void *out, uint64_t offset, size_t count)
{
    enum dtype dtype = map->result.dtype;

    if (!map->precision.splits) {
        if (in)
            convert(map->host.isa, dtype, out, map->from, in, count);
        else
            broadcast_fill(&map->held.plan, map->held.values, dtype_size(dtype), offset, count,
                           out);
        return count;
    }
    for (size_t at = 0; at < count; at += MAP_STRIP) {
        size_t step = size_min(count - at, MAP_STRIP);
        size_t exact = load_strip_exactly(map, in ? in + at * dtype_size(map->from) : NULL,
                                          (double *)out + at, offset + at, step);

        if (exact < step)
            return at + exact;
    }
    return count;
}

/* `in` is NULL if the record is held. Returns `count`, or the index of an integer that f64 would
 * change. */
static size_t compute(const struct map *map, const void *in, void *out, uint64_t offset,
                      size_t count)
{
    size_t strip = size_max(size_round_down(MAP_STRIP, map->row), map->row);

    for (size_t at = 0; at < count; at += strip) {
        size_t step = size_min(strip, count - at);
        void *values = (char *)out + at * dtype_size(map->result.dtype);
        size_t loaded = load(map, in ? (const char *)in + at * dtype_size(map->from) : NULL, values,
                             offset + at, step);

        if (loaded < step)
            return at + loaded;
        apply_chain(map, values, offset + at, step);
    }
    return count;
}

/* For element `index` of `in`, or of the held record, which lies at `offset` of the result. */
static int fail_rounded(const struct map *map, const void *in, size_t index, uint64_t offset)
{
    const struct shape *shape = &map->result.shape;
    uint64_t held = 0;

    if (!in)
        broadcast_fill(&map->held.plan, map->held.values, sizeof held, offset, 1, &held);

    struct phrase element = in ? element_phrase(map->from, in, index, shape, offset)
                               : element_phrase(map->held.dtype, &held, 0, shape, offset);
    if (map->precision.split_steps == 0)
        return element_fail_rounded(element);
    return fail("found %s, which add and sub make an integer that f64 would change: bring it "
                "within 2^53, or round with tcat --dtype f64",
                element.text);
}

static int compute_batch(void *context, struct batch *batch)
{
    const struct map *map = context;
    const void *in = batch->in.size ? batch->in.data : NULL;
    uint64_t offset = batch->first * map->row;
    size_t count = batch->count * map->row;
    size_t done = compute(map, in, batch->out.data, offset, count);

    return done < count ? fail_rounded(map, in, done, offset + done) : 0;
}

static int count_batch(void *context, struct batch *batch)
{
    struct map *map = context;

    batch->count = size_min(map->units_left, size_div_up(BATCH_SIZE / sizeof(double), map->row));
    map->units_left -= batch->count;
    return 0;
}

static int hold_record(struct map *map, struct source *in)
{
    struct held_record *held = &map->held;
    size_t count = shape_product(&in->record.shape, 0);

    held->plan = broadcast_plan(&in->record.shape, &map->result.shape);
    held->dtype = map->result.dtype;
    if (map->precision.splits)
        held->dtype = map->from == DTYPE_U64 ? DTYPE_U64 : DTYPE_I64;
    map->units_left = shape_product(&map->result.shape, 0) / map->row;
    if (source_load(in, &map->block) < 0)
        return -1;
    held->values = map->block.data;
    if (held->dtype == map->from)
        return 0;
    if (buffer_prepare(&held->converted, count, dtype_size(held->dtype)) < 0)
        return -1;
    convert(map->host.isa, held->dtype, held->converted.data, map->from, map->block.data, count);
    held->values = held->converted.data;
    return 0;
}

static bool keeps_zeros(const struct map *map)
{
    const uint64_t zero = 0;
    uint64_t bits = 0;
    union {
        float f32;
        double f64;
    } result = {.f64 = 0};

    for (size_t i = 0; i < map->chain->count; i++) {
        if (map->chain->steps[i].word && map->operands[i].period != 1)
            return false;
    }
    if (map->chain->normalizes || compute(map, &zero, &result, 0, 1) == 0)
        return false;
    memcpy(&bits, &result, dtype_size(map->result.dtype));
    return bits == 0;
}

static int map_sparse(struct map *map, struct source *in, struct sink *out)
{
    size_t from_size = dtype_size(map->from);
    size_t to_size = dtype_size(map->result.dtype);
    uint64_t start = 0;

    for (struct piece piece; source_take_piece(in, BATCH_SIZE, &map->block, &piece) == 0;) {
        size_t count =
            (piece.kind == PIECE_RUNS ? piece_values_size(&piece) : piece.size) / from_size;

        if (piece.size == 0)
            return 0;
        if (buffer_prepare(&map->values, count, to_size) < 0)
            break;

        size_t done = compute(map, piece.data, map->values.data, 0, count);
        if (done < count)
            return fail_rounded(map, piece.data, done, start + element_offset(&piece, done));
        start += piece.size / from_size;
        piece.size = piece.size / from_size * to_size;
        piece.data = map->values.data;
        piece.element_size = to_size;
        if (sink_put(out, &piece) < 0)
            break;
    }
    return -1;
}

static int write_payload(struct map *map, struct source *in, struct sink *out, bool segments)
{
    struct batch_work work = {
        .in = in,
        .out = out,
        .in_unit = map->row * dtype_size(map->from),
        .out_unit = map->row * dtype_size(map->result.dtype),
        .read = segments ? count_batch : NULL,
        .compute = compute_batch,
        .context = map,
    };

    if (map->result.sparse)
        return map_sparse(map, in, out);
    if (segments && hold_record(map, in) < 0)
        return -1;
    return batches_run(&map->batches, &work, map->host.pool);
}

int map_record(struct map *map, struct source *in, struct sink *out)
{
    const struct record *record = &in->record;
    struct record *result = &map->result;

    if (record_require_array(record) < 0)
        return -1;
    if (!treats_rows_alike(map, record)) {
        if (in->in_shard && in->shard.cut == CUT_ROWS)
            return fail("found shards cut by rows, but these steps do not treat every row of %s "
                        "alike: use tgather first",
                        record_phrase(record).text);
        if (spool_settle(in) < 0)
            return -1;
    }
    map->from = record->dtype;
    if (map->precisions[map->from].dtype == DTYPE_NONE)
        map->precisions[map->from] = map_precision_for(map->chain, map->from);
    map->precision = map->precisions[map->from];
    if (describe(map, record) < 0)
        return -1;

    bool segments = !shape_equal(&result->shape, &record->shape, 0);
    if (segments && record->open && (spool_settle(in) < 0 || describe(map, record) < 0))
        return -1;
    if (record_size(result) == 0)
        return sink_record(out, result, NULL);
    if (prepare(map) < 0)
        return -1;
    result->sparse = record->sparse && !segments && keeps_zeros(map);
    if (sink_begin(out, result) < 0 || write_payload(map, in, out, segments) < 0)
        return -1;
    return sink_end(out);
}
