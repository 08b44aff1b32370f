#include "op/array/slice_sparse.h"

#include <stdlib.h>
#include <string.h>

struct walk {
    struct sparse_slicer *slicer;
    const struct indices *spans;
    struct shape shape; /* of at least one axis */
    size_t element_size;
    bool in_order;
};

/* Whether a span takes an index, and as which of its own. */
static bool span_index(const struct indices *span, uint64_t index, uint64_t *place)
{
    uint64_t distance = span->step > 0 ? index - span->start : span->start - index;
    uint64_t pitch = (uint64_t)llabs(span->step);

    *place = distance / pitch;
    return distance <= SIZE_LIMIT && distance % pitch == 0 && *place < span->count;
}

/* Whether a line along the last axis is taken, and the offset in the result where it starts. */
static bool line_offset(const struct walk *walk, uint64_t line, uint64_t *offset)
{
    uint64_t stride = walk->spans[walk->shape.rank - 1].count;

    *offset = 0;
    for (unsigned axis = walk->shape.rank - 1; axis-- > 0; line /= walk->shape.dims[axis]) {
        uint64_t place;

        if (!span_index(&walk->spans[axis], line % walk->shape.dims[axis], &place))
            return false;
        *offset += place * stride;
        stride *= walk->spans[axis].count;
    }
    return true;
}

/* Out of order, elements come one at a time. */
static int emit(const struct walk *walk, uint64_t offset, const void *values, size_t count)
{
    if (!walk->in_order)
        return scatter_add(&walk->slicer->scatter, offset, values, walk->element_size);

    void *room = segment_writer_room(&walk->slicer->writer, offset, count);
    if (!room)
        return -1;
    memcpy(room, values, count * walk->element_size);
    return 0;
}

static int take_segment(const struct walk *walk, struct segment rest)
{
    const struct indices *span = &walk->spans[walk->shape.rank - 1];
    uint64_t length = walk->shape.dims[walk->shape.rank - 1];

    while (rest.length > 0) {
        uint64_t column = rest.offset % length;
        struct segment part = segment_split(&rest, length - column, walk->element_size);
        uint64_t start;

        if (!line_offset(walk, part.offset / length, &start))
            continue;
        for (size_t i = 0, count; i < part.length; i += count) {
            const void *values = (const char *)part.data + i * walk->element_size;
            uint64_t place;

            count = 1;
            if (!span_index(span, column + i, &place))
                continue;
            if (walk->in_order && span->step == 1)
                count = size_min(part.length - i, span->count - place);
            if (emit(walk, start + place, values, count) < 0)
                return -1;
        }
    }
    return 0;
}

static int emit_sorted(struct walk *walk)
{
    struct scatter *scatter = &walk->slicer->scatter;

    scatter_sort(scatter);
    walk->in_order = true;
    for (size_t i = 0; i < scatter_count(scatter); i++) {
        const struct scattered *element = &scatter_elements(scatter)[i];

        if (emit(walk, element->offset, element->value, 1) < 0)
            return -1;
    }
    return 0;
}

int slice_sparse(struct sparse_slicer *slicer, const struct window *window, struct source *in,
                 const struct record *result, struct sink *out)
{
    static const struct indices only = {0, 1, 1};
    struct walk walk = {slicer, window->spans, in->record.shape, dtype_size(result->dtype), true};
    struct segment segment;

    if (walk.shape.rank == 0) {
        walk.shape = (struct shape){1, {1}};
        walk.spans = &only;
    }
    for (unsigned axis = 0; axis < walk.shape.rank; axis++)
        walk.in_order &= walk.spans[axis].step > 0;
    scatter_clear(&slicer->scatter);
    segment_reader_start(&slicer->reader, in);
    if (segment_writer_begin(&slicer->writer, out, result) < 0)
        return -1;
    do {
        if (segment_read(&slicer->reader, &segment) < 0 || take_segment(&walk, segment) < 0)
            return -1;
    } while (segment.length > 0);
    if (emit_sorted(&walk) < 0)
        return -1;
    return segment_writer_end(&slicer->writer, shape_product(&result->shape, 0));
}

void sparse_slicer_free(struct sparse_slicer *slicer)
{
    segment_reader_free(&slicer->reader);
    segment_writer_free(&slicer->writer);
    scatter_free(&slicer->scatter);
}
