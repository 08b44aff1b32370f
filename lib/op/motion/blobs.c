#include "op/motion/blobs.h"

#include <math.h>

#include "kernels/motion/motion.h"
#include "op/voxel/spans_read.h"

static void add_span(struct blob *blob, struct row_span span, const float *values)
{
    double sum = 0;

    blob->low[0] = size_min(blob->low[0], span.begin);
    blob->low[1] = size_min(blob->low[1], span.row);
    blob->high[0] = size_max(blob->high[0], span.end);
    blob->high[1] = span.row + 1;
    blob->pixels += span.end - span.begin;
    for (size_t i = 0; i < span.end - span.begin; i++) {
        sum += values[i];
        if (values[i] > blob->peak) {
            blob->peak = values[i];
            blob->peak_at[0] = span.begin + i;
            blob->peak_at[1] = span.row;
        }
    }
    blob->mass += sum;
}

static int read_spans(struct spans *spans, const struct runs *image, enum dtype dtype, enum isa isa)
{
    const unsigned char *values = image->values.data;

    for (size_t i = 0; i < runs_count(image); i++) {
        const struct run run = runs_table(image)[i];

        if (spans_add_elements(spans, run.offset, values, run.length, dtype, isa) < 0)
            return -1;
        values += run.length * dtype_size(dtype);
    }
    return 0;
}

int blobs_find(struct blobs *blobs, const struct runs *image, size_t width, enum dtype dtype,
               enum isa isa)
{
    const struct spans *spans = &blobs->image;

    spans_reset(&blobs->image, width);
    if (read_spans(&blobs->image, image, dtype, isa) < 0 ||
        buffer_prepare(&blobs->labels, spans_count(spans), sizeof(size_t)) < 0 ||
        buffer_prepare(&blobs->found, spans_label(spans, (void *)blobs->labels.data),
                       sizeof(struct blob)) < 0)
        return -1;

    struct blob *found = (void *)blobs->found.data;
    for (size_t i = 0; i < blobs_count(blobs); i++)
        found[i] = (struct blob){.low = {SIZE_MAX, SIZE_MAX}};
    for (size_t i = 0; i < spans_count(spans); i++) {
        const struct row_span span = spans_table(spans)[i];

        add_span(&found[blobs_label(blobs, i)], span, spans_values(spans) + span.first);
    }
    return 0;
}

void blobs_free(struct blobs *blobs)
{
    spans_free(&blobs->image);
    buffer_free(&blobs->labels);
    buffer_free(&blobs->found);
}

int runs_append_above(struct runs *image, enum dtype dtype, uint64_t offset, const float *values,
                      size_t count, float least)
{
    const float most = motion_threshold(dtype, INFINITY);
    const float rounding = dtype == DTYPE_F32 ? 0 : 0.5F;
    struct buffer *stored = &image->values;

    for (size_t begin = 0, end = 0; begin < count; begin = ++end) {
        while (end < count && values[end] > least)
            end++;
        if (end == begin)
            continue;

        size_t size = (end - begin) * dtype_size(dtype);
        if (runs_extend(image, offset + begin, end - begin) < 0 ||
            buffer_reserve(stored, stored->size + size) < 0)
            return -1;
        for (size_t i = begin; i < end; i++)
            motion_set_pixel(dtype, stored->data + stored->size, i - begin,
                             values[i] < most ? values[i] + rounding : most);
        stored->size += size;
    }
    return 0;
}
