#include "format/ffmpeg/ffmpeg_matrix.h"

/* The weights of red and blue in luma. */
struct luma_weights {
    float red;
    float blue;
};

static const struct luma_weights bt709 = {0.2126F, 0.0722F};

/* What one step of an old chroma sample adds to the new luma, Cb and Cr. Grey stays as it is in
 * every matrix, so the old luma adds only to the new luma. */
struct contribution {
    float y;
    float cb;
    float cr;
};

bool matrix_needs_conversion(enum AVColorSpace matrix)
{
    return matrix == AVCOL_SPC_FCC || matrix == AVCOL_SPC_SMPTE240M || matrix == AVCOL_SPC_YCGCO;
}

enum color_matrix matrix_tag(enum AVColorSpace matrix, enum AVColorPrimaries primaries)
{
    bool is_derived = matrix == AVCOL_SPC_CHROMA_DERIVED_NCL;

    if (matrix == AVCOL_SPC_BT709 || matrix_needs_conversion(matrix) ||
        (is_derived && primaries == AVCOL_PRI_BT709))
        return MATRIX_709;
    if (matrix == AVCOL_SPC_BT2020_NCL || (is_derived && primaries == AVCOL_PRI_BT2020))
        return MATRIX_2020;
    return matrix == AVCOL_SPC_BT470BG || matrix == AVCOL_SPC_SMPTE170M ? MATRIX_601
                                                                        : MATRIX_UNTAGGED;
}

/* Of a step that adds so much to red, green and blue, in steps of luma. */
static struct contribution contribution_of(float red, float green, float blue, float chroma_scale)
{
    float y = bt709.red * red + (1 - bt709.red - bt709.blue) * green + bt709.blue * blue;

    return (struct contribution){y, chroma_scale * (blue - y) / (2 - 2 * bt709.blue),
                                 chroma_scale * (red - y) / (2 - 2 * bt709.red)};
}

static void find_contributions(enum AVColorSpace matrix, bool is_full_range,
                               struct contribution of[2])
{
    /* In limited range chroma has 224 steps and luma 219, but YCgCo has 219 for both. */
    float scale = is_full_range ? 1 : 224.0F / 219;
    struct luma_weights old = matrix == AVCOL_SPC_FCC ? (struct luma_weights){0.30F, 0.11F}
                                                      : (struct luma_weights){0.212F, 0.087F};
    float green = 1 - old.red - old.blue;
    float blue = (2 - 2 * old.blue) / scale;
    float red = (2 - 2 * old.red) / scale;

    if (matrix == AVCOL_SPC_YCGCO) {
        of[0] = contribution_of(-1, 1, -1, scale);
        of[1] = contribution_of(1, 0, -1, scale);
    } else {
        of[0] = contribution_of(0, -blue * old.blue / green, blue, scale);
        of[1] = contribution_of(red, -red * old.red / green, 0, scale);
    }
}

static float get_sample(const uint8_t *row, int x, int depth)
{
    return depth > 8 ? (float)((const uint16_t *)(const void *)row)[x] : (float)row[x];
}

static void set_sample(uint8_t *row, int x, int depth, float value)
{
    int top = (1 << depth) - 1;
    int sample = av_clip((int)(value + 0.5F), 0, top);

    if (depth > 8)
        ((uint16_t *)(void *)row)[x] = (uint16_t)sample;
    else
        row[x] = (uint8_t)sample;
}

static uint8_t *row_of(const AVFrame *frame, int plane, int y)
{
    return frame->data[plane] + (ptrdiff_t)y * frame->linesize[plane];
}

void matrix_convert(AVFrame *frame, enum AVColorSpace matrix, bool is_full_range)
{
    const AVPixFmtDescriptor *format = ffmpeg.av_pix_fmt_desc_get(frame->format);
    int depth = format->comp[0].depth;
    float gray = (float)(1 << (depth - 1));
    struct contribution of[2];

    if (!matrix_needs_conversion(matrix))
        return;
    find_contributions(matrix, is_full_range, of);
    for (int y = 0; y < frame->height; y++) {
        uint8_t *luma = row_of(frame, 0, y);
        const uint8_t *cb = row_of(frame, 1, y >> format->log2_chroma_h);
        const uint8_t *cr = row_of(frame, 2, y >> format->log2_chroma_h);

        for (int x = 0; x < frame->width; x++) {
            float u = get_sample(cb, x >> format->log2_chroma_w, depth) - gray;
            float v = get_sample(cr, x >> format->log2_chroma_w, depth) - gray;

            set_sample(luma, x, depth, get_sample(luma, x, depth) + of[0].y * u + of[1].y * v);
        }
    }
    for (int y = 0; y < AV_CEIL_RSHIFT(frame->height, format->log2_chroma_h); y++) {
        uint8_t *cb = row_of(frame, 1, y);
        uint8_t *cr = row_of(frame, 2, y);

        for (int x = 0; x < AV_CEIL_RSHIFT(frame->width, format->log2_chroma_w); x++) {
            float u = get_sample(cb, x, depth) - gray;
            float v = get_sample(cr, x, depth) - gray;

            set_sample(cb, x, depth, gray + of[0].cb * u + of[1].cb * v);
            set_sample(cr, x, depth, gray + of[0].cr * u + of[1].cr * v);
        }
    }
}
