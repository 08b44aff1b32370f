#include "op/array/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "kernels/array/convert.h"
#include "kernels/array/map_exact.h"
#include "op/array/batches.h"
#include "op/array/element.h"
#include "op/array/map_describe.h"
#include "op/array/map_precision.h"
#include "op/array/retype.h"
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
    struct record result; /* in the type of the work */
    struct retyping retyping;
    struct record written;
    enum dtype from;
    struct map_precision precision;
    size_t row; /* elements that must be kept together */
    const struct map_loops *loops;

    struct batches batches;
    struct block block;
    struct buffer values;
    struct buffer scratch;
    uint64_t units_left;
};

struct map *map_new(struct engine *engine, const struct chain *chain, struct map_options options)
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
    map->retyping = (struct retyping){options.dtype, options.saturate, map->host.isa};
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
    record_free(&map->written);
    batches_free(&map->batches);
    block_free(&map->block);
    buffer_free(&map->values);
    buffer_free(&map->scratch);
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

static int describe(struct map *map, const struct record *record)
{
    return map_describe(map->chain, map->operands, record, map->precision.dtype, &map->result);
}

static int prepare(struct map *map)
{
    const struct shape *shape = &map->result.shape;

    map->loops = map_loops_for(map->host.isa, map->result.dtype);
    map->row = map->chain->row_step ? shape->dims[shape->rank - 1] : 1;
    for (size_t i = 0; i < map->chain->count; i++) {
        const struct map_step *step = &map->chain->steps[i];

        if (step->word && map_operand_prepare(&map->operands[i], step, map->host.isa, &map->result,
                                              i < map->precision.split_steps) < 0)
            return -1;
    }
    return 0;
}

/* `pair` has the two operands. */
static void apply_where(const struct map *map, const struct map_operand pair[2], char *values,
                        uint64_t offset, size_t count)
{
    size_t size = dtype_size(map->result.dtype);
    double filled[2][MAP_STRIP];

    for (size_t at = 0; at < count; at += MAP_STRIP) {
        size_t step = size_min(count - at, MAP_STRIP);

        for (size_t i = 0; i < 2; i++)
            broadcast_fill(&pair[i].plan, pair[i].values.data, size, offset + at, step, filled[i]);
        map->loops->where(values + at * size, step, filled[0], filled[1]);
    }
}

/* Whether the first step can read the input where it lies, which saves a copy. */
static bool reads_directly(const struct map *map)
{
    const struct chain *chain = map->chain;

    return !map->precision.splits && map->from == map->result.dtype && chain->count > 0 &&
           chain->steps[0].op != MAP_WHERE && !map_takes_rows(chain->steps[0].op);
}

/* Applies the steps that are not exact to whole rows that lie at `offset` of the result. `in` is
 * `values`, unless the map reads directly. */
static void apply_chain(const struct map *map, void *values, const void *in, uint64_t offset,
                        size_t count)
{
    for (size_t i = map->precision.split_steps; i < map->chain->count; i++, in = values) {
        const struct map_step *step = &map->chain->steps[i];
        const struct map_operand *operand = &map->operands[i];

        if (step->op == MAP_WHERE) {
            apply_where(map, operand, values, offset, count);
            i++;
        } else if (map_takes_rows(step->op)) {
            map->loops->apply_to_rows(step->op, values, map->row, count / map->row);
        } else if (!step->word) {
            map->loops->apply(step->op, values, in, count, NULL, true);
        } else {
            map_operand_apply(operand, &operand->values, map->loops, step->op, values, in, offset,
                              count);
        }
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

        map_operand_apply(operand, &operand->values, map->loops, op, low, low, offset, count);
        if (operand->high.data)
            map_operand_apply(operand, &operand->high, map->loops, op, high, high, offset, count);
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
    bool is_direct = in && reads_directly(map);

    for (size_t at = 0; at < count; at += strip) {
        size_t step = size_min(strip, count - at);
        void *values = (char *)out + at * dtype_size(map->result.dtype);
        const char *part = in ? (const char *)in + at * dtype_size(map->from) : NULL;
        size_t loaded = is_direct ? step : load(map, part, values, offset + at, step);

        if (loaded < step)
            return at + loaded;
        apply_chain(map, values, is_direct ? part : values, offset + at, step);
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

/* Writes the results for a piece in memory, which starts at `offset`, to `out`. The piece has no
 * data if the record is held. */
static int compute_piece(struct map *map, const struct piece *in, uint64_t offset, size_t count,
                         void *out, struct buffer *scratch)
{
    const struct record *result = &map->result;
    bool converts = map->written.dtype != result->dtype;

    if (converts && buffer_prepare(scratch, count, dtype_size(result->dtype)) < 0)
        return -1;

    void *values = converts ? scratch->data : out;
    size_t done = compute(map, in->data, values, offset, count);
    if (done < count)
        return fail_rounded(map, in->data, done, offset + element_offset(in, done));
    done = converts ? retyping_convert(&map->retyping, out, values, count) : count;
    if (done < count)
        return retyping_fail(&map->retyping,
                             element_phrase(result->dtype, values, done, &result->shape,
                                            offset + element_offset(in, done)));
    return 0;
}

static int compute_batch(void *context, struct batch *batch)
{
    struct map *map = context;
    struct piece in = piece_of_memory(batch->in.size ? batch->in.data : NULL, batch->in.size);

    return compute_piece(map, &in, batch->first * map->row, batch->count * map->row,
                         batch->out.data, &batch->scratch);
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
    if (map->chain->row_step || compute(map, &zero, &result, 0, 1) == 0)
        return false;
    memcpy(&bits, &result, dtype_size(map->result.dtype));
    return bits == 0;
}

static int map_sparse(struct map *map, struct source *in, struct sink *out)
{
    size_t from_size = dtype_size(map->from);
    size_t to_size = dtype_size(map->written.dtype);
    uint64_t start = 0;

    for (struct piece piece; source_take_piece(in, BATCH_SIZE, &map->block, &piece) == 0;) {
        size_t count =
            (piece.kind == PIECE_RUNS ? piece_values_size(&piece) : piece.size) / from_size;

        if (piece.size == 0)
            return 0;
        if (buffer_prepare(&map->values, count, to_size) < 0 ||
            compute_piece(map, &piece, start, count, map->values.data, &map->scratch) < 0)
            break;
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
        .out_unit = map->row * dtype_size(map->written.dtype),
        .read = segments ? count_batch : NULL,
        .compute = compute_batch,
        .context = map,
    };

    if (map->written.sparse)
        return map_sparse(map, in, out);
    if (segments && hold_record(map, in) < 0)
        return -1;
    return batches_run(&map->batches, &work, map->host.pool);
}

int map_record(struct map *map, struct source *in, struct sink *out)
{
    const struct record *record = &in->record;
    const struct record *result = &map->result;
    struct record *written = &map->written;

    if (record_require_array(record) < 0)
        return -1;
    if (!map_treats_rows_alike(map->chain, record)) {
        if (in->in_shard && in->shard.cut == CUT_ROWS)
            return fail("found shards cut by rows, but these steps do not treat every row of %s "
                        "alike: use tgather first",
                        record_phrase(record).text);
        if (spool_settle(in) < 0)
            return -1;
    }
    map->from = record->dtype;
    if (map->precisions[map->from].dtype == DTYPE_NONE)
        map->precisions[map->from] = map_precision_for(map->chain, map->from, map->retyping.to);
    map->precision = map->precisions[map->from];
    if (describe(map, record) < 0)
        return -1;

    bool segments = !shape_equal(&result->shape, &record->shape, 0);
    if (segments && record->open && (spool_settle(in) < 0 || describe(map, record) < 0))
        return -1;
    if (record_copy(written, result) < 0)
        return -1;
    if (map->retyping.to != DTYPE_NONE)
        retyping_start(&map->retyping, written, in->name);
    if (record_size(result) == 0)
        return sink_record(out, written, NULL);
    if (prepare(map) < 0)
        return -1;
    written->sparse = record->sparse && !segments && keeps_zeros(map);
    if (sink_begin(out, written) < 0 || write_payload(map, in, out, segments) < 0)
        return -1;
    return sink_end(out);
}
