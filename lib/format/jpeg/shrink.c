#include "format/jpeg/shrink.h"

#include <stdlib.h>

#include "format/image/exif.h"
#include "format/jpeg/scaler.h"
#include "format/jpeg/scan.h"
#include "format/jpeg/segments.h"

/* Room for rows of MCUs: one if the frame is sequential, and all if it is progressive. */
struct coefficients {
    unsigned char *memory;
    size_t groups; /* in a row */
    size_t row_size;
    bool progressive;
};

static int coefficients_init(struct coefficients *coefficients, const struct jpeg_frame *frame,
                             struct buffer *memory)
{
    size_t groups = jpeg_first_group(frame, frame->count);
    size_t masks_size = frame->progressive ? DCT_LANES * sizeof(uint64_t) : 0;
    size_t row_size = groups * (sizeof(struct dct_group) + masks_size);

    if (buffer_prepare(memory, frame->progressive ? jpeg_mcu_rows(frame) : 1, row_size) < 0)
        return -1;
    *coefficients = (struct coefficients){memory->data, groups, row_size, frame->progressive};
    return 0;
}

/* Memory is touched only as the first scan reaches it, because the header's size may be a lie. */
static struct mcu_row row_at(const struct coefficients *coefficients, size_t y, bool in_first_scan)
{
    void *memory =
        coefficients->memory + (coefficients->progressive ? y : 0) * coefficients->row_size;
    struct dct_group *groups = memory;

    if (coefficients->progressive && in_first_scan)
        memset(memory, 0, coefficients->row_size);
    return (struct mcu_row){groups, (uint64_t *)(groups + coefficients->groups)};
}

static bool decode_scans(struct scan_decoder *decoder, struct jpeg_frame *frame,
                         const struct coefficients *coefficients, struct jpeg_scaler *scaler)
{
    unsigned marker;

    for (bool is_first = true; scan_begin(decoder); is_first = false) {
        bool is_last = scan_is_last(decoder);

        for (size_t y = 0; y < jpeg_mcu_rows(frame); y++) {
            struct mcu_row row = row_at(coefficients, y, is_first);

            if (!scan_decode_row(decoder, y, row))
                return false;
            if (is_last)
                jpeg_scaler_push(scaler, row.groups);
        }
        if (is_last)
            return jpeg_stream_marker(&decoder->stream, &marker) && marker == MARKER_EOI;
        if (!jpeg_next_scan(&decoder->stream, frame))
            return false;
    }
    return false;
}

/* Returns as jpeg_shrink does. */
static int decode(struct input *input, struct jpeg_frame *frame, struct jpeg_scaler *scaler,
                  struct buffer *memory)
{
    struct coefficients coefficients;

    if (coefficients_init(&coefficients, frame, memory) < 0)
        return -1;

    struct scan_decoder *decoder = allocate(1, sizeof *decoder);
    if (!decoder)
        return -1;
    decoder->frame = frame;

    int status = jpeg_stream_open(&decoder->stream, input);
    if (status == 0 && decode_scans(decoder, frame, &coefficients, scaler))
        status = jpeg_stream_commit(&decoder->stream) < 0 ? -1 : 1;
    else if (decoder->stream.failed)
        status = -1;
    jpeg_stream_close(&decoder->stream);
    free(decoder);
    return status;
}

static struct resample_problem as_stored(const struct resample_problem *upright,
                                         struct exif_transform transform)
{
    struct resample_problem stored = *upright;

    stored.x = transform.transposes ? upright->y : upright->x;
    stored.y = transform.transposes ? upright->x : upright->y;
    stored.x.reversed = transform.from_right;
    stored.y.reversed = transform.from_bottom;
    return stored;
}

static int mark_as_scaled(struct tags *tags, const struct resample_problem *upright)
{
    const struct resample_axis *x = &upright->x;
    const struct resample_axis *y = &upright->y;

    if (image_move_view(tags, x->inputs, y->inputs, x->origin, y->origin, x->step, y->step) < 0)
        return -1;
    return tags_set(tags, SHRINK_TAG, TAG_BYTES, "", 0);
}

int jpeg_shrink(struct input *input, struct jpeg_frame *frame, uint32_t orientation,
                const struct shrink_request *request, struct bitmap *bitmap)
{
    struct exif_transform transform = exif_transform(orientation);
    struct resample_problem upright = {0};

    if (!request->plan(request->context, transform.transposes ? frame->height : frame->width,
                       transform.transposes ? frame->width : frame->height, &upright))
        return 0;

    struct resample_problem stored = as_stored(&upright, transform);
    struct jpeg_scaler *scaler =
        jpeg_scaler_new(frame, &stored, transform.transposes, request->isa);
    int status = scaler ? decode(input, frame, scaler, &bitmap->scratch) : -1;

    if (status > 0 && (bitmap_prepare(bitmap, input, stored.x.outputs, stored.y.outputs,
                                      frame->count, DTYPE_U8, UINT64_MAX) < 0 ||
                       jpeg_scaler_finish(scaler, bitmap->pixels.data) < 0 ||
                       bitmap_set_upright(bitmap, orientation) < 0 ||
                       mark_as_scaled(&bitmap->tags, &upright) < 0))
        status = -1;
    jpeg_scaler_free(scaler);
    return status;
}
