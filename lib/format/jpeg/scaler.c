#include "format/jpeg/scaler.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "kernels/scale/resample_tiled.h"

enum {
    /* A row of MCUs, and the rows before it that wait for its chroma. */
    SAMPLE_ROWS = 4 * DCT_SIDE
};

/* Rows of each component, or of red, green and blue, of which only the latest are kept. */
struct rings {
    struct buffer memory;
    size_t rows;
};

struct jpeg_scaler {
    const struct jpeg_frame *frame;
    const struct jpeg_kernels *kernels;
    enum isa isa;
    size_t stride; /* of all rows at the full size */
    struct rings samples;
    struct rings colors;
    struct buffer quantizers; /* of each component */
    struct buffer scratch;
    size_t decoded; /* rows of the image */
    size_t converted;

    struct resampler resampler;
    struct buffer scaled; /* planes */

    /* Either streams do both passes, or `resampler` goes down and `across` finishes. Samples are
     * clipped between the passes, so their order shows at sharp corners. */
    bool down_first;
    struct resample_stream *streams[JPEG_MOST_COMPONENTS];
    struct resampler across;
    struct buffer shortened; /* planes of the full width */
    size_t shortened_rows;
};

static uint8_t *plane_of(const struct jpeg_scaler *scaler, const struct buffer *planes,
                         size_t index)
{
    return planes->data + index * (planes->size / scaler->frame->count);
}

static uint8_t *row_of(const struct jpeg_scaler *scaler, const struct rings *rings, size_t index,
                       size_t y)
{
    return rings->memory.data + (index * rings->rows + y % rings->rows) * scaler->stride;
}

static int init_rings(const struct jpeg_scaler *scaler, struct rings *rings, size_t rows)
{
    rings->rows = rows;
    return buffer_prepare(&rings->memory, scaler->frame->count * rows, scaler->stride);
}

static int init_decoding(struct jpeg_scaler *scaler)
{
    const struct jpeg_frame *frame = scaler->frame;

    if (init_rings(scaler, &scaler->samples, SAMPLE_ROWS) < 0 ||
        buffer_prepare(&scaler->scratch, ycc_scratch_count(frame->width), sizeof(int16_t)) < 0 ||
        buffer_prepare(&scaler->quantizers, frame->count, sizeof(struct dct_quantizers)) < 0)
        return -1;

    struct dct_quantizers *quantizers = (struct dct_quantizers *)scaler->quantizers.data;
    for (size_t i = 0; i < frame->count; i++) {
        for (size_t k = 0; k < DCT_TERMS; k++) {
            for (size_t lane = 0; lane < DCT_LANES; lane++)
                quantizers[i].terms[k][lane] = frame->components[i].quantizers[k];
        }
    }
    return 0;
}

static int init_streams(struct jpeg_scaler *scaler)
{
    for (size_t i = 0; i < scaler->frame->count; i++) {
        scaler->streams[i] = resample_stream_new(scaler->isa, &scaler->resampler,
                                                 plane_of(scaler, &scaler->scaled, i));
        if (!scaler->streams[i])
            return -1;
    }
    return init_rings(scaler, &scaler->colors, RESAMPLE_BAND);
}

static int init_down_first(struct jpeg_scaler *scaler)
{
    struct resample_problem problem = scaler->resampler.problem;
    size_t height = problem.y.outputs;
    size_t tallest = 0;

    for (size_t y = 0; y < height; y++)
        tallest = size_max(tallest,
                           resample_reach(problem.filter, &problem.y, (struct span){y, 1}).count);
    problem.y = (struct resample_axis){height, height, 0, 1};
    if (resampler_init(&scaler->across, &problem) < 0 ||
        init_rings(scaler, &scaler->colors, size_round_up(tallest, 2)) < 0)
        return -1;
    return buffer_prepare(&scaler->shortened, scaler->frame->count,
                          height * problem.x.inputs + RESAMPLE_SLACK);
}

struct jpeg_scaler *jpeg_scaler_new(const struct jpeg_frame *frame,
                                    const struct resample_problem *problem, bool down_first,
                                    enum isa isa)
{
    const struct resample_problem plane = {problem->filter,      DTYPE_U8,        1,
                                           .largest = UINT8_MAX, .x = problem->x, .y = problem->y};
    struct jpeg_scaler *scaler = allocate(1, sizeof *scaler);

    if (!scaler)
        return NULL;
    *scaler = (struct jpeg_scaler){
        .frame = frame,
        .kernels = jpeg_kernels_for(isa),
        .isa = isa,
        .stride = jpeg_row_groups(frame, 0) * DCT_GROUP_WIDTH + RESAMPLE_SLACK,
        .down_first = down_first,
    };
    if (init_decoding(scaler) < 0 || resampler_init(&scaler->resampler, &plane) < 0 ||
        buffer_prepare(&scaler->scaled, frame->count, plane.x.outputs * plane.y.outputs) < 0 ||
        (down_first ? init_down_first(scaler) : init_streams(scaler)) < 0) {
        jpeg_scaler_free(scaler);
        return NULL;
    }
    return scaler;
}

void jpeg_scaler_free(struct jpeg_scaler *scaler)
{
    if (!scaler)
        return;
    for (size_t i = 0; i < COUNT_OF(scaler->streams); i++)
        resample_stream_free(scaler->streams[i]);
    resampler_free(&scaler->resampler);
    resampler_free(&scaler->across);
    buffer_free(&scaler->samples.memory);
    buffer_free(&scaler->colors.memory);
    buffer_free(&scaler->quantizers);
    buffer_free(&scaler->scratch);
    buffer_free(&scaler->scaled);
    buffer_free(&scaler->shortened);
    free(scaler);
}

static void transform_component(const struct jpeg_scaler *scaler, unsigned index,
                                const struct dct_group *group)
{
    const struct jpeg_frame *frame = scaler->frame;
    const struct dct_quantizers *quantizers = (struct dct_quantizers *)scaler->quantizers.data;
    size_t down = frame->components[index].down;
    size_t top = scaler->decoded / frame->components[0].down * down;
    size_t groups = jpeg_row_groups(frame, index);

    for (size_t y = 0; y < down; y++) {
        uint8_t *row = row_of(scaler, &scaler->samples, index, top + y * DCT_SIDE);

        for (size_t x = 0; x < groups; x++)
            scaler->kernels->inverse_dct(row + x * DCT_GROUP_WIDTH, scaler->stride, group++,
                                         &quantizers[index]);
    }
}

static struct chroma_rows chroma_for(const struct jpeg_scaler *scaler, size_t component, size_t y)
{
    size_t near = y;
    size_t far = y;

    if (scaler->frame->components[0].down == 2) {
        near = y / 2;
        far = y % 2 ? size_min(near + 1, (scaler->frame->height - 1) / 2) : near - (near > 0);
    }
    return (struct chroma_rows){row_of(scaler, &scaler->samples, component, near),
                                row_of(scaler, &scaler->samples, component, far)};
}

static void convert_row(const struct jpeg_scaler *scaler, size_t y)
{
    const struct jpeg_frame *frame = scaler->frame;
    const uint8_t *luma = row_of(scaler, &scaler->samples, 0, y);
    uint8_t *out = row_of(scaler, &scaler->colors, 0, y);

    if (frame->count == 1) {
        memcpy(out, luma, frame->width);
        return;
    }

    struct ycc_row row = {
        .luma = luma,
        .chroma = {chroma_for(scaler, 1, y), chroma_for(scaler, 2, y)},
        .width = frame->width,
        .half_width = frame->components[0].across == 2,
        .scratch = (int16_t *)scaler->scratch.data,
    };
    scaler->kernels->to_rgb(out, scaler->colors.rows * scaler->stride, &row);
}

static void push_band(const struct jpeg_scaler *scaler)
{
    for (size_t i = 0; i < scaler->frame->count; i++)
        resample_stream_push(scaler->streams[i], row_of(scaler, &scaler->colors, i, 0),
                             scaler->stride);
}

/* Makes the rows whose inputs have all been converted. */
static void filter_down(struct jpeg_scaler *scaler)
{
    const struct taps *taps = &scaler->resampler.y;
    size_t width = scaler->frame->width;

    for (; scaler->shortened_rows < scaler->resampler.problem.y.outputs; scaler->shortened_rows++) {
        size_t y = scaler->shortened_rows;

        if (taps->spans[y].first + taps->spans[y].count > scaler->converted)
            return;
        for (size_t i = 0; i < scaler->frame->count; i++) {
            struct resample_ring ring = {row_of(scaler, &scaler->colors, i, 0), scaler->colors.rows,
                                         scaler->stride, width};

            resample_ring_down(scaler->isa, plane_of(scaler, &scaler->shortened, i) + y * width,
                               &ring, taps, y);
        }
    }
}

void jpeg_scaler_push(struct jpeg_scaler *scaler, const struct dct_group *groups)
{
    const struct jpeg_frame *frame = scaler->frame;

    for (unsigned i = 0; i < frame->count; i++)
        transform_component(scaler, i, groups + jpeg_first_group(frame, i));
    scaler->decoded += (size_t)DCT_SIDE * frame->components[0].down;

    /* The last row may need the next row of chroma. */
    size_t ready = scaler->decoded < frame->height ? scaler->decoded - 1 : frame->height;
    while (scaler->converted < ready) {
        convert_row(scaler, scaler->converted++);
        if (scaler->down_first)
            filter_down(scaler);
        else if (scaler->converted % RESAMPLE_BAND == 0 || scaler->converted == frame->height)
            push_band(scaler);
    }
}

int jpeg_scaler_finish(struct jpeg_scaler *scaler, uint8_t *pixels)
{
    const struct resample_problem *problem = &scaler->resampler.problem;
    size_t count = scaler->frame->count;
    size_t size = problem->x.outputs * problem->y.outputs;

    for (size_t channel = 0; channel < count; channel++) {
        uint8_t *plane = plane_of(scaler, &scaler->scaled, channel);

        if (scaler->down_first) {
            struct resample_job job = {plane_of(scaler, &scaler->shortened, channel), plane, 0,
                                       problem->y.outputs};

            if (resample_tiled(scaler->isa, &scaler->across, &job) < 0)
                return -1;
        }
        for (size_t i = 0; i < size; i++)
            pixels[i * count + channel] = plane[i];
    }
    return 0;
}
