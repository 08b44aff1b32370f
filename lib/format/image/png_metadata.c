#include "format/image/png_metadata.h"

#include <libdeflate.h>
#include <math.h>
#include <string.h>

#include "format/color/icc.h"
#include "format/image/bytes.h"
#include "format/image/decoded.h"
#include "format/image/exif.h"

/* The name of the profile, then the method of compression. */
#define ICCP_PREFIX "ICC profile\0"

#define USUAL_PROFILE_SIZE (16 * KIB)
#define LARGEST_PROFILE_SIZE (8 * MIB)

/* gAMA and cHRM count in these parts of 1. */
#define FIXED_POINT 100000.0

/* What encoders write for sRGB lies within these of its gamma and its chromaticities. */
#define SRGB_GAMMA (1 / 2.2)
#define GAMMA_TOLERANCE 0.01
#define CHROMATICITY_TOLERANCE 0.002

enum {
    UNIT_UNKNOWN = 0,
    PROFILE_LEVEL = 6,

    /* mDCV and cLLI count in these parts of 1 and of 1 cd/m^2. */
    CHROMATICITY_STEPS = 50000,
    LUMINANCE_STEPS = 10000
};

static double fixed_at(const unsigned char *data, size_t index)
{
    return (double)load_big_endian(data + 4 * index, 4) / FIXED_POINT;
}

/* The chunk has white first. */
static void keep_chromaticities(struct png_metadata *metadata, const unsigned char *data)
{
    metadata->has_chromaticities = true;
    for (size_t i = 0; i < 8; i++) {
        double value = fixed_at(data, (i + 2) % 8);

        metadata->chromaticities[i / 2][i % 2] = value;
        metadata->has_chromaticities &= value <= 1 && (value > 0 || i % 2 == 0);
    }
}

/* The chunk has the greatest luminance before the least. */
static void keep_mastering_display(struct png_metadata *metadata, const unsigned char *data)
{
    metadata->has_mastering_display = true;
    for (size_t i = 0; i < 8; i++)
        metadata->mastering_display[i] =
            (double)load_big_endian(data + 2 * i, 2) / CHROMATICITY_STEPS;
    metadata->mastering_display[8] = (double)load_big_endian(data + 20, 4) / LUMINANCE_STEPS;
    metadata->mastering_display[9] = (double)load_big_endian(data + 16, 4) / LUMINANCE_STEPS;
}

int png_metadata_keep(struct png_metadata *metadata, const char *name, const unsigned char *data,
                      size_t size)
{
    if (strcmp(name, "iCCP") == 0 && metadata->iccp.size == 0 && size > 0)
        return buffer_append(&metadata->iccp, data, size);
    if (strcmp(name, "eXIf") == 0) {
        metadata->orientation = exif_number(data, size, EXIF_ORIENTATION);
    } else if (strcmp(name, "pHYs") == 0 && size == 9 && data[8] == UNIT_UNKNOWN) {
        /* A density in metres is for printing, and screens ignore it. */
        metadata->density[0] = (uint32_t)load_big_endian(data, 4);
        metadata->density[1] = (uint32_t)load_big_endian(data + 4, 4);
    } else if (strcmp(name, "cICP") == 0 && size == 4) {
        metadata->cicp = (struct cicp){data[0], data[1]};
        metadata->is_narrow_range = data[3] == 0;
    } else if (strcmp(name, "sRGB") == 0) {
        metadata->is_srgb = true;
    } else if (strcmp(name, "gAMA") == 0 && size == 4) {
        metadata->gamma = fixed_at(data, 0);
    } else if (strcmp(name, "cHRM") == 0 && size == 32) {
        keep_chromaticities(metadata, data);
    } else if (strcmp(name, "mDCV") == 0 && size == 24) {
        keep_mastering_display(metadata, data);
    } else if (strcmp(name, "cLLI") == 0 && size == 8) {
        metadata->has_content_light = true;
        metadata->content_light[0] = (int64_t)load_big_endian(data, 4) / LUMINANCE_STEPS;
        metadata->content_light[1] = (int64_t)load_big_endian(data + 4, 4) / LUMINANCE_STEPS;
    }
    return 0;
}

/* Leaves `profile` empty if the chunk is damaged. */
static int inflate_profile(const struct buffer *chunk, struct libdeflate_decompressor *decompressor,
                           struct buffer *profile)
{
    size_t start = strnlen((const char *)chunk->data, chunk->size) + 2;
    enum libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;

    for (size_t room = USUAL_PROFILE_SIZE; start < chunk->size && room <= LARGEST_PROFILE_SIZE &&
                                           result == LIBDEFLATE_INSUFFICIENT_SPACE;
         room *= 8) {
        if (buffer_prepare(profile, room, 1) < 0)
            return -1;
        result = libdeflate_zlib_decompress(decompressor, chunk->data + start, chunk->size - start,
                                            profile->data, room, &profile->size);
    }
    if (result != LIBDEFLATE_SUCCESS)
        profile->size = 0;
    return 0;
}

static int apply_profile(const struct buffer *chunk, struct bitmap *bitmap, const char *file)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    struct buffer *profile = &bitmap->scratch;
    int status = decompressor ? inflate_profile(chunk, decompressor, profile) : fail_memory();

    libdeflate_free_decompressor(decompressor);
    if (status < 0)
        return -1;
    if (profile->size == 0)
        warning("%s: found a damaged colour profile, which is ignored", file);
    return decoded_set_profile(bitmap, profile->data, profile->size);
}

static bool is_near_srgb(const struct primaries *primaries)
{
    for (size_t i = 0; i < 8; i++) {
        if (fabs(primaries->xy[i / 2][i % 2] - srgb_primaries.xy[i / 2][i % 2]) >
            CHROMATICITY_TOLERANCE)
            return false;
    }
    return true;
}

/* Makes a profile of gAMA and cHRM, unless they stand for sRGB, as in most files that have them. */
static int apply_gamma(const struct png_metadata *metadata, struct bitmap *bitmap, const char *file)
{
    bool is_gray = bitmap->image.pixfmt->channels < 3;
    bool has_curve = metadata->gamma >= 0.01 && metadata->gamma <= 100 &&
                     fabs(metadata->gamma - SRGB_GAMMA) > GAMMA_TOLERANCE;
    struct primaries primaries = srgb_primaries;

    if (metadata->has_chromaticities && !is_gray)
        memcpy(primaries.xy, metadata->chromaticities, sizeof primaries.xy);
    if (!has_curve && is_near_srgb(&primaries))
        return 0;
    /* The values are still what a program that computes with them wants. */
    if (icc_create(&bitmap->tags, &primaries, has_curve ? 1 / metadata->gamma : 0, is_gray) < 0) {
        if (error_last()->kind == ERROR_RESOURCE)
            return -1;
        warning("%s: its gamma and primaries are ignored: %s", file, error_last()->text);
    }
    return 0;
}

/* RGB is always full range here. Alpha is so in the file too. */
static void widen_range(struct bitmap *bitmap)
{
    const struct image *image = &bitmap->image;
    size_t channels = image->pixfmt->channels;
    bool is_wide = image->dtype == DTYPE_U16;
    uint64_t black = is_wide ? 16 << 8 : 16;
    uint64_t span = is_wide ? 219 << 8 : 219;
    uint16_t *words = (uint16_t *)bitmap->pixels.data;

    for (size_t i = 0; i < image->width * image->height * channels; i++) {
        uint64_t value =
            size_clamp(is_wide ? words[i] : bitmap->pixels.data[i], black, black + span);

        if (image->pixfmt->has_alpha && i % channels == channels - 1)
            continue;
        if (is_wide)
            words[i] = (uint16_t)(((value - black) * UINT16_MAX + span / 2) / span);
        else
            bitmap->pixels.data[i] = (uint8_t)(((value - black) * UINT8_MAX + span / 2) / span);
    }
}

static int apply_cicp(const struct png_metadata *metadata, struct bitmap *bitmap)
{
    struct tags *tags = &bitmap->tags;

    if (metadata->is_narrow_range)
        widen_range(bitmap);
    if ((metadata->has_mastering_display &&
         tags_set(tags, "mastering-display", TAG_REALS, metadata->mastering_display,
                  sizeof metadata->mastering_display) < 0) ||
        (metadata->has_content_light &&
         tags_set(tags, "content-light", TAG_INTEGERS, metadata->content_light,
                  sizeof metadata->content_light) < 0))
        return -1;
    return cicp_to_tags(metadata->cicp, tags);
}

/* The order of precedence is that of the PNG specification, third edition. */
int png_metadata_apply(const struct png_metadata *metadata, struct bitmap *bitmap, const char *file)
{
    if (bitmap_set_upright(bitmap, metadata->orientation) < 0 ||
        decoded_set_density(bitmap, metadata->density[0], metadata->density[1],
                            metadata->orientation) < 0)
        return -1;
    if (cicp_is_known(metadata->cicp))
        return apply_cicp(metadata, bitmap);
    if (metadata->iccp.size > 0 && apply_profile(&metadata->iccp, bitmap, file) < 0)
        return -1;
    if (metadata->is_srgb || tags_has(&bitmap->tags, "icc"))
        return 0;
    return apply_gamma(metadata, bitmap, file);
}

void png_metadata_free(struct png_metadata *metadata)
{
    buffer_free(&metadata->iccp);
}

static int make_iccp(const struct tag *profile, struct buffer *data)
{
    size_t bound = libdeflate_zlib_compress_bound(NULL, profile->size);

    if (buffer_prepare(data, sizeof ICCP_PREFIX + bound, 1) < 0)
        return -1;

    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(PROFILE_LEVEL);
    if (!compressor)
        return fail_memory();
    memcpy(data->data, ICCP_PREFIX, sizeof ICCP_PREFIX);
    data->size =
        sizeof ICCP_PREFIX + libdeflate_zlib_compress(compressor, profile->value, profile->size,
                                                      data->data + sizeof ICCP_PREFIX, bound);
    libdeflate_free_compressor(compressor);
    return 0;
}

static void append_big_endian(unsigned char **cursor, size_t size, double value)
{
    double largest = size == 2 ? UINT16_MAX : UINT32_MAX;
    uint64_t number = (uint64_t)llround(fmin(fmax(value, 0), largest));

    for (size_t i = size; i-- > 0;)
        *(*cursor)++ = (unsigned char)(number >> 8 * i);
}

static void write_hdr(const struct tags *tags, png_chunk_writer *write, void *context)
{
    double display[10];
    int64_t light[2];
    unsigned char data[24];
    unsigned char *cursor = data;

    if (tags_reals(tags, "mastering-display", display, COUNT_OF(display))) {
        for (size_t i = 0; i < 8; i++)
            append_big_endian(&cursor, 2, display[i] * CHROMATICITY_STEPS);
        append_big_endian(&cursor, 4, display[9] * LUMINANCE_STEPS);
        append_big_endian(&cursor, 4, display[8] * LUMINANCE_STEPS);
        write(context, "mDCV", data, (size_t)(cursor - data));
    }
    if (tags_integers(tags, "content-light", light, COUNT_OF(light))) {
        cursor = data;
        append_big_endian(&cursor, 4, (double)light[0] * LUMINANCE_STEPS);
        append_big_endian(&cursor, 4, (double)light[1] * LUMINANCE_STEPS);
        write(context, "cLLI", data, (size_t)(cursor - data));
    }
}

int png_metadata_write(struct bitmap *bitmap, png_chunk_writer *write, void *context)
{
    struct tag profile;
    struct cicp cicp;

    if (cicp_from_tags(&bitmap->tags, &cicp)) {
        const unsigned char rgb_in_full_range[] = {(uint8_t)cicp.primaries, (uint8_t)cicp.transfer,
                                                   0, 1};

        write(context, "cICP", rgb_in_full_range, sizeof rgb_in_full_range);
        write_hdr(&bitmap->tags, write, context);
    }
    if (!tags_find(&bitmap->tags, "icc", &profile))
        return 0;
    if (make_iccp(&profile, &bitmap->scratch) < 0)
        return -1;
    write(context, "iCCP", bitmap->scratch.data, bitmap->scratch.size);
    return 0;
}
