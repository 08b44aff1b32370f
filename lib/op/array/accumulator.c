#include "op/array/accumulator.h"

#include <string.h>

#include "kernels/array/convert.h"

/* Elements in a page: about as many as an object is across in a grid. */
enum {
    PAGE = 16
};

/* Up to this many elements a layer, dense state is small and quicker than pages. */
#define PAGED_WIDTH (4 * MIB)

/* The least that is worth another thread, in bytes of terms and in columns. */
#define SHARE_SIZE (256 * KIB)
#define SHARE_WIDTH KIB

/* States that are finished and written at a time. */
#define WRITE_STEP (32 * KIB)

static const double zeros[4 * KIB];

void accumulator_start(struct accumulator *accumulator, struct host host, enum fold_op op,
                       enum dtype from, uint64_t width, bool sparse)
{
    accumulator->kernel = (struct fold_kernel){host.isa, op, from, fold_state_type(op, from, 1)};
    accumulator->pool = host.pool;
    accumulator->width = width;
    accumulator->layers = accumulator->column = 0;
    accumulator->values.size = accumulator->layer.size = 0;
    for (size_t i = 0; i < FOLD_MAX_EXTRAS; i++)
        accumulator->extras[i].size = 0;
    accumulator->paged = sparse && width > PAGED_WIDTH;
    page_map_clear(&accumulator->pages);
}

static bool ignores_zeros(const struct accumulator *accumulator)
{
    return fold_ignores_zeros(accumulator->kernel.op, accumulator->kernel.from);
}

static size_t state_count(const struct accumulator *accumulator)
{
    return accumulator->values.size / dtype_size(accumulator->kernel.state);
}

static struct fold_state state_at(const struct accumulator *accumulator, size_t index)
{
    struct fold_state state = {accumulator->values.data, .seen = accumulator->layers};

    for (unsigned i = 0; i < fold_extra_count(&accumulator->kernel); i++)
        state.extras[i] = accumulator->extras[i].data;
    return fold_state_from(&accumulator->kernel, state, index);
}

static int extend(struct buffer *buffer, size_t count, size_t element_size, bool zeroed)
{
    uint64_t size;

    if (!size_mul(count, element_size, &size))
        return fail("found %zu elements to fold, which is too many", count);
    if (size <= buffer->size)
        return 0;
    if (buffer_reserve(buffer, size) < 0)
        return -1;
    if (zeroed)
        memset(buffer->data + buffer->size, 0, size - buffer->size);
    buffer->size = size;
    return 0;
}

/* State grows as its first terms arrive, and not to the size that a header claims. */
static int make_states(struct accumulator *accumulator, size_t count)
{
    const struct fold_kernel *kernel = &accumulator->kernel;
    bool paged = accumulator->paged;

    if (extend(&accumulator->values, count, dtype_size(kernel->state), paged) < 0)
        return -1;
    for (unsigned i = 0; i < fold_extra_count(kernel); i++) {
        if (extend(&accumulator->extras[i], count, sizeof(double), paged) < 0)
            return -1;
    }
    if (paged && !ignores_zeros(accumulator))
        return extend(&accumulator->layer, count, dtype_size(kernel->from), true);
    return 0;
}

/* Makes the state wide enough for so many layers in all. */
static int widen(struct accumulator *accumulator, uint64_t layers)
{
    struct fold_kernel *kernel = &accumulator->kernel;
    enum dtype needed = fold_state_type(kernel->op, kernel->from, layers);
    size_t count = state_count(accumulator);

    if (dtype_size(needed) <= dtype_size(kernel->state))
        return 0;
    if (buffer_prepare(&accumulator->spare, count, dtype_size(needed)) < 0)
        return -1;
    convert(kernel->isa, needed, accumulator->spare.data, kernel->state, accumulator->values.data,
            count);

    struct buffer narrow = accumulator->values;
    accumulator->values = accumulator->spare;
    accumulator->spare = narrow;
    kernel->state = needed;
    return 0;
}

int fold_fail_overflow(const struct fold_kernel *kernel)
{
    return fail("a sum overflows %s: convert with tcat --dtype f64", dtype_name(kernel->state));
}

/* Terms for adjacent states, shared among threads by columns. */
struct block_of_terms {
    const struct accumulator *accumulator;
    size_t index; /* of the first state */
    const void *terms;
    size_t width;
    size_t rows;
    size_t share;
};

static int fold_share(void *context, size_t share, unsigned worker)
{
    const struct block_of_terms *block = context;
    const struct fold_kernel *kernel = &block->accumulator->kernel;
    size_t start = share * block->share;
    struct fold_state state = state_at(block->accumulator, block->index + start);

    (void)worker;
    if (!fold_down(kernel, state, (const char *)block->terms + start * dtype_size(kernel->from),
                   size_min(block->share, block->width - start), block->rows, block->width))
        return fold_fail_overflow(kernel);
    return 0;
}

static int fold_block(const struct accumulator *accumulator, size_t index, const void *terms,
                      size_t width, size_t rows)
{
    struct block_of_terms block = {accumulator, index, terms, width, rows, width};
    size_t size = width * rows * dtype_size(accumulator->kernel.from);
    size_t shares = size_min(size / SHARE_SIZE, width / SHARE_WIDTH);

    if (shares < 2 || !accumulator->pool)
        return width > 0 ? fold_share(&block, 0, 0) : 0;
    shares = size_min(shares, pool_threads(accumulator->pool));
    block.share = size_round_up(size_div_up(width, shares), BUFFER_ALIGNMENT);
    return pool_run(accumulator->pool, size_div_up(width, block.share), fold_share, &block);
}

/* Takes terms that end within the next layer, or are whole layers from its start. */
static int add_dense(struct accumulator *accumulator, const void *terms, size_t width, size_t rows)
{
    if (widen(accumulator, accumulator->layers + rows) < 0 ||
        make_states(accumulator, accumulator->column + width) < 0 ||
        fold_block(accumulator, accumulator->column, terms, width, rows) < 0)
        return -1;
    accumulator->column += width;
    if (accumulator->column == accumulator->width) {
        accumulator->column = 0;
        accumulator->layers += rows;
    }
    return 0;
}

static int add_to_page(struct accumulator *accumulator, uint64_t column, const void *terms,
                       size_t count)
{
    size_t element_size = dtype_size(accumulator->kernel.from);
    size_t slot;

    if (memcmp(terms, zeros, count * element_size) == 0)
        return 0;
    if (page_map_slot(&accumulator->pages, column / PAGE, &slot) < 0 ||
        make_states(accumulator, accumulator->pages.count * PAGE) < 0)
        return -1;

    size_t index = slot * PAGE + column % PAGE;
    if (ignores_zeros(accumulator))
        return fold_block(accumulator, index, terms, count, 1);
    memcpy(accumulator->layer.data + index * element_size, terms, count * element_size);
    return 0;
}

static int end_paged_layer(struct accumulator *accumulator)
{
    struct buffer *layer = &accumulator->layer;

    if (layer->size > 0) {
        if (fold_block(accumulator, 0, layer->data, state_count(accumulator), 1) < 0)
            return -1;
        memset(layer->data, 0, layer->size);
    }
    accumulator->layers++;
    return 0;
}

/* After one whole layer of zeros, only a deviation is changed by more. */
static int skip_paged(struct accumulator *accumulator, uint64_t layers)
{
    bool counts_each = accumulator->kernel.op == FOLD_STD && accumulator->pages.count > 0;
    uint64_t settled = counts_each ? layers : size_min(accumulator->layers + 2, layers);

    while (accumulator->layers < settled) {
        if (end_paged_layer(accumulator) < 0)
            return -1;
    }
    accumulator->layers = layers;
    return widen(accumulator, layers + 1);
}

/* Folds in the zeros before `column` of layer `layers`, until more would change no state. */
static int skip_dense(struct accumulator *accumulator, uint64_t layers, uint64_t column)
{
    uint64_t width = accumulator->width;
    size_t most = sizeof zeros / dtype_size(accumulator->kernel.from);
    uint64_t settled = accumulator->layers + 2;

    if (ignores_zeros(accumulator))
        settled = 1;
    else if (accumulator->kernel.op == FOLD_STD)
        settled = UINT64_MAX;
    while (accumulator->layers < settled &&
           (accumulator->layers < layers || accumulator->column < column)) {
        uint64_t end = accumulator->layers < layers ? width : column;
        size_t count = size_min(end - accumulator->column, most);
        size_t rows = count == width ? size_min(most / width, layers - accumulator->layers) : 1;

        if (add_dense(accumulator, zeros, count, rows) < 0)
            return -1;
    }
    accumulator->layers = layers;
    accumulator->column = column;
    return 0;
}

int accumulator_complete(struct accumulator *accumulator, uint64_t layers)
{
    if (accumulator->paged || accumulator->width == 0)
        return skip_paged(accumulator, layers);
    return skip_dense(accumulator, layers, 0);
}

static int add_paged(struct accumulator *accumulator, uint64_t layer, uint64_t column,
                     struct segment *rest)
{
    uint64_t most = size_min(PAGE - column % PAGE, accumulator->width - column);
    struct segment part = segment_split(rest, most, dtype_size(accumulator->kernel.from));

    if (layer > accumulator->layers && skip_paged(accumulator, layer) < 0)
        return -1;
    return add_to_page(accumulator, column, part.data, part.length);
}

int accumulator_add(struct accumulator *accumulator, uint64_t base, struct segment segment)
{
    uint64_t width = accumulator->width;

    while (segment.length > 0) {
        uint64_t layer = base + segment.offset / width;
        uint64_t column = segment.offset % width;

        if (accumulator->paged) {
            if (add_paged(accumulator, layer, column, &segment) < 0)
                return -1;
            continue;
        }

        size_t count = size_min(segment.length, width - column);
        size_t rows = column == 0 ? segment.length / count : 1;
        struct segment part =
            segment_split(&segment, count * rows, dtype_size(accumulator->kernel.from));
        if (skip_dense(accumulator, layer, column) < 0 ||
            add_dense(accumulator, part.data, count, rows) < 0)
            return -1;
    }
    return 0;
}

void accumulator_continue(struct accumulator *accumulator, enum dtype from, uint64_t layers)
{
    accumulator->kernel.from = from;
    accumulator->layers = layers;
}

static int write_states(struct accumulator *accumulator, enum fold_output output,
                        struct segment_writer *writer, uint64_t offset, size_t index, size_t count)
{
    void *room = segment_writer_room(writer, offset, count);

    if (!room)
        return -1;
    fold_finish(&accumulator->kernel, state_at(accumulator, index), count, output,
                writer->sink->record.dtype, room);
    return 0;
}

int accumulator_write(struct accumulator *accumulator, enum fold_output output,
                      struct segment_writer *writer, uint64_t offset)
{
    if (!accumulator->paged) {
        for (size_t at = 0, count = state_count(accumulator); at < count; at += WRITE_STEP) {
            if (write_states(accumulator, output, writer, offset + at, at,
                             size_min(WRITE_STEP, count - at)) < 0)
                return -1;
        }
        return 0;
    }

    const struct page *pages = page_map_sorted(&accumulator->pages);
    for (size_t i = 0; pages && i < accumulator->pages.count; i++) {
        uint64_t column = pages[i].number * PAGE;

        if (write_states(accumulator, output, writer, offset + column, pages[i].slot * PAGE,
                         size_min(PAGE, accumulator->width - column)) < 0)
            return -1;
    }
    return pages ? 0 : -1;
}

void accumulator_free(struct accumulator *accumulator)
{
    buffer_free(&accumulator->values);
    for (size_t i = 0; i < FOLD_MAX_EXTRAS; i++)
        buffer_free(&accumulator->extras[i]);
    buffer_free(&accumulator->spare);
    buffer_free(&accumulator->layer);
    page_map_free(&accumulator->pages);
}
