#include "op/array/generate.h"

#include "base/hash.h"
#include "base/pipeline.h"
#include "kernels/array/convert.h"
#include "kernels/array/random.h"

#define BLOCK_SIZE (512 * KIB)

/* Doubles made at a time, within the level 1 cache. */
enum {
    STEP = 1024,
    MAX_WORKERS = 16
};

struct slot {
    struct buffer data;
    uint64_t first;
    size_t count;
};

struct flow {
    const struct generation *generation;
    struct sink *out;
    enum isa isa;
    uint64_t key;
    uint64_t elements;
    uint64_t next;
    struct slot slots[MAX_WORKERS * PIPELINE_SLOTS_PER_WORKER];
};

/* The bits of a float's significand, so that no uniform number rounds up to 1. */
static unsigned precision_of(enum dtype dtype)
{
    static const unsigned bits[DTYPE_COUNT] = {
        [DTYPE_BOOL] = 1, [DTYPE_F16] = 11, [DTYPE_BF16] = 8, [DTYPE_F32] = 24, [DTYPE_F64] = 53};

    return bits[dtype];
}

static void make_identity(double *values, size_t count, const struct shape *shape, uint64_t first)
{
    uint64_t columns = shape->dims[shape->rank - 1];
    uint64_t rows = shape->dims[shape->rank - 2];

    for (size_t i = 0; i < count; i++)
        values[i] = (first + i) % columns == (first + i) / columns % rows;
}

static void make_values(const struct flow *flow, double *values, size_t count, uint64_t first)
{
    const struct generation *generation = flow->generation;

    if (generation->pattern == GENERATE_UNIFORM) {
        random_uniform(values, count, flow->key, first, precision_of(generation->dtype));
    } else if (generation->pattern == GENERATE_NORMAL) {
        random_normal(values, count, flow->key, first);
    } else if (generation->pattern == GENERATE_EYE) {
        make_identity(values, count, &generation->shape, first);
    } else {
        for (size_t i = 0; i < count; i++)
            values[i] = generation->pattern == GENERATE_ONES;
    }
}

static int claim_block(void *context, unsigned index, bool *ended)
{
    struct flow *flow = context;
    struct slot *slot = &flow->slots[index];

    slot->first = flow->next;
    slot->count =
        size_min(flow->elements - flow->next, BLOCK_SIZE / dtype_size(flow->generation->dtype));
    flow->next += slot->count;
    *ended = slot->count == 0;
    return 0;
}

static int make_block(void *context, unsigned index, unsigned worker)
{
    struct flow *flow = context;
    struct slot *slot = &flow->slots[index];
    enum dtype dtype = flow->generation->dtype;
    double values[STEP];

    (void)worker;
    if (buffer_prepare(&slot->data, slot->count, dtype_size(dtype)) < 0)
        return -1;
    if (flow->generation->pattern == GENERATE_UNIFORM && precision_of(dtype) == 0) {
        random_integers(slot->data.data, slot->count, dtype_size(dtype), flow->key, slot->first);
        return 0;
    }
    for (size_t at = 0; at < slot->count; at += STEP) {
        size_t count = size_min(slot->count - at, STEP);

        make_values(flow, values, count, slot->first + at);
        convert(flow->isa, dtype, slot->data.data + at * dtype_size(dtype), DTYPE_F64, values,
                count);
    }
    return 0;
}

static int write_block(void *context, unsigned index)
{
    const struct flow *flow = context;

    return sink_write(flow->out, flow->slots[index].data.data, flow->slots[index].data.size);
}

int generate(const struct generation *generation, struct pool *pool, struct sink *out)
{
    const struct record record = {.dtype = generation->dtype, .shape = generation->shape};
    struct flow flow = {.generation = generation, .out = out};
    int status = record_check(&record) < 0 ? -1 : isa_choose(&flow.isa);
    uint64_t workers =
        size_min(size_min(pool_threads(pool), MAX_WORKERS), record_size(&record) / BLOCK_SIZE);
    struct pipeline pipeline = {claim_block, make_block, write_block, &flow, (unsigned)workers};

    flow.elements = shape_product(&record.shape, 0);
    for (uint64_t number = 0; status == 0 && number < generation->records; number++) {
        flow.key = hash_number(generation->seed, number);
        flow.next = 0;
        if (sink_begin(out, &record) < 0 || pipeline_run(&pipeline, pool) < 0 || sink_end(out) < 0)
            status = -1;
    }
    for (size_t i = 0; i < COUNT_OF(flow.slots); i++)
        buffer_free(&flow.slots[i].data);
    return status;
}
