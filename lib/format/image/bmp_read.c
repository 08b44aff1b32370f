/* Decodes BMP: palettes of 1 to 8 bits, plain or in runs, and colours of 16, 24 or 32 bits. */
#include "format/image/bmp.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/image/bytes.h"
#include "format/image/decoded.h"

enum {
    MOST_COLORS = 256,

    /* What a run of length 0 means, by its second byte. Any other value counts literal pixels. */
    RLE_END_OF_ROW = 0,
    RLE_END = 1,
    RLE_MOVE = 2,

    /* Runs take 2 bytes for 255 pixels. This also allows for rows that end early. */
    RLE_MOST_PIXELS_PER_BYTE = 4096
};

struct bmp {
    struct input *input;
    uint64_t start; /* of the file, in the input */
    uint64_t data_offset;
    unsigned char info[BMP_V5_SIZE]; /* zero where the file's header is shorter */
    uint64_t width;
    uint64_t height;
    bool is_top_down;
    unsigned bits;
    uint32_t compression;
    uint32_t masks[4];                     /* of red, green, blue and alpha */
    unsigned char palette[MOST_COLORS][4]; /* blue, green and red; black where the file has none */
    unsigned channels;
};

static uint32_t field(const struct bmp *bmp, size_t offset)
{
    return (uint32_t)load_little_endian(bmp->info + offset, 4);
}

static uint64_t position_of(const struct bmp *bmp)
{
    return bmp->input->position - bmp->start;
}

static int skip_to(const struct bmp *bmp, uint64_t offset)
{
    if (offset < position_of(bmp))
        return fail("found a damaged BMP: its parts overlap");
    return input_skip(bmp->input, offset - position_of(bmp));
}

static void parse_info(struct bmp *bmp)
{
    if (field(bmp, 0) == BMP_CORE_SIZE) {
        bmp->width = load_little_endian(bmp->info + 4, 2);
        bmp->height = load_little_endian(bmp->info + 6, 2);
        bmp->bits = (unsigned)load_little_endian(bmp->info + 10, 2);
        return;
    }

    int64_t height = (int32_t)field(bmp, BMP_HEIGHT);
    bmp->width = field(bmp, BMP_WIDTH);
    bmp->height = (uint64_t)llabs(height);
    bmp->is_top_down = height < 0;
    bmp->bits = (unsigned)load_little_endian(bmp->info + BMP_BITS, 2);
    bmp->compression = field(bmp, BMP_COMPRESSION);
}

static bool is_supported(const struct bmp *bmp)
{
    switch (bmp->compression) {
    case BMP_UNCOMPRESSED:
        return bmp->bits == 24 || (bmp->bits <= 32 && __builtin_popcount(bmp->bits) == 1);
    case BMP_RLE8:
        return bmp->bits == 8;
    case BMP_RLE4:
        return bmp->bits == 4;
    case BMP_BITFIELDS:
    case BMP_ALPHA_BITFIELDS:
        return bmp->bits == 16 || bmp->bits == 32;
    default:
        return false;
    }
}

static int read_header(struct bmp *bmp)
{
    unsigned char header[BMP_FILE_HEADER_SIZE];

    if (input_read(bmp->input, header, sizeof header) < 0 ||
        input_read(bmp->input, bmp->info, 4) < 0)
        return -1;
    bmp->data_offset = load_little_endian(header + BMP_DATA_OFFSET, 4);

    uint32_t size = field(bmp, 0);
    if (size < BMP_CORE_SIZE || size > BMP_V5_SIZE)
        return fail("found a damaged BMP: its header has %" PRIu32 " bytes", size);
    if (input_read(bmp->input, bmp->info + 4, size - 4) < 0)
        return -1;
    parse_info(bmp);
    if (!is_supported(bmp))
        return fail("found a BMP of %u bits with compression %" PRIu32 ", which is not read",
                    bmp->bits, bmp->compression);
    return 0;
}

static int read_masks(struct bmp *bmp)
{
    static const uint32_t usual[][4] = {
        {0x7c00, 0x3e0, 0x1f},
        {0xff0000, 0xff00, 0xff},
        {0xff0000, 0xff00, 0xff, 0xff000000},
    };
    size_t count = bmp->compression == BMP_ALPHA_BITFIELDS ? 4 : 3;

    if (bmp->compression == BMP_UNCOMPRESSED)
        memcpy(bmp->masks, usual[bmp->bits / 8 - 2], sizeof *usual);
    else if (field(bmp, 0) > BMP_INFO_SIZE)
        memcpy(bmp->masks, bmp->info + BMP_MASKS, sizeof bmp->masks);
    else if (input_read(bmp->input, bmp->masks, count * sizeof *bmp->masks) < 0)
        return -1;
    bmp->channels = bmp->masks[3] ? 4 : 3;
    return 0;
}

static int read_palette(struct bmp *bmp)
{
    size_t entry_size = field(bmp, 0) == BMP_CORE_SIZE ? 3 : 4;
    uint32_t stated = field(bmp, BMP_COLORS);
    size_t count = size_min(stated ? stated : MOST_COLORS, 1U << bmp->bits);

    bmp->channels = 1;
    for (size_t i = 0; i < count && position_of(bmp) + entry_size <= bmp->data_offset; i++) {
        unsigned char *color = bmp->palette[i];

        if (input_read(bmp->input, color, entry_size) < 0)
            return -1;
        if (color[0] != color[1] || color[1] != color[2])
            bmp->channels = 3;
    }
    return 0;
}

/* `y` counts rows as they are stored. */
static unsigned char *row_of(const struct bmp *bmp, const struct bitmap *bitmap, size_t y)
{
    return bitmap->pixels.data +
           (bmp->is_top_down ? y : bmp->height - 1 - y) * bmp->width * bmp->channels;
}

static unsigned index_at(const unsigned char *packed, size_t x, unsigned bits)
{
    return (unsigned)packed[x * bits / 8] >> (8 - bits - x * bits % 8) & ((1U << bits) - 1);
}

static void paint(const struct bmp *bmp, unsigned char *row, size_t x, unsigned index)
{
    for (unsigned channel = 0; channel < bmp->channels; channel++)
        row[x * bmp->channels + channel] = bmp->palette[index][2 - channel];
}

static void unpack_masked(const struct bmp *bmp, unsigned channel, unsigned char *row,
                          const unsigned char *packed)
{
    uint32_t mask = bmp->masks[channel];
    int shift = mask ? __builtin_ctz(mask) : 0;
    uint64_t maximum = size_max(mask >> shift, 1);
    size_t size = bmp->bits / 8;

    row += channel;
    if (maximum == UINT8_MAX && shift % 8 == 0 && (size_t)shift < bmp->bits) {
        for (size_t x = 0; x < bmp->width; x++)
            row[x * bmp->channels] = packed[x * size + (size_t)shift / 8];
        return;
    }
    for (size_t x = 0; x < bmp->width; x++) {
        uint64_t value = (load_little_endian(packed + x * size, size) & mask) >> shift;

        row[x * bmp->channels] = (unsigned char)((value * UINT8_MAX + maximum / 2) / maximum);
    }
}

static int read_rows(const struct bmp *bmp, struct bitmap *bitmap)
{
    struct buffer *packed = &bitmap->scratch;

    if (buffer_prepare(packed, size_div_up(bmp->width * bmp->bits, 32), 4) < 0)
        return -1;
    for (size_t y = 0; y < bmp->height; y++) {
        unsigned char *row = row_of(bmp, bitmap, y);

        if (input_read(bmp->input, packed->data, packed->size) < 0)
            return -1;
        for (size_t x = 0; bmp->bits <= 8 && x < bmp->width; x++)
            paint(bmp, row, x, index_at(packed->data, x, bmp->bits));
        for (unsigned channel = 0; bmp->bits > 8 && channel < bmp->channels; channel++)
            unpack_masked(bmp, channel, row, packed->data);
    }
    return 0;
}

/* Reads a run that begins with `code`, and moves *x past it. Some encoders also code the padding
 * of a row, which is dropped. */
static int read_run(const struct bmp *bmp, const unsigned char code[2], unsigned char *row,
                    size_t *x)
{
    unsigned char packed[UINT8_MAX + 1];
    size_t count = code[0] ? code[0] : code[1];

    if (code[0])
        memset(packed, code[1], count);
    else if (input_read(bmp->input, packed, size_div_up(count * bmp->bits, 16) * 2) < 0)
        return -1;
    for (size_t i = 0; i < count && *x + i < bmp->width; i++)
        paint(bmp, row, *x + i, index_at(packed, i, bmp->bits));
    *x += count;
    return 0;
}

/* Pixels that the runs pass over have the first colour. */
static int read_runs(const struct bmp *bmp, struct bitmap *bitmap)
{
    unsigned char code[2];

    for (size_t i = 0; i < bmp->width * bmp->height; i++)
        paint(bmp, bitmap->pixels.data, i, 0);
    for (size_t x = 0, y = 0;;) {
        if (input_read(bmp->input, code, sizeof code) < 0)
            return -1;
        if (code[0] == 0 && code[1] == RLE_END)
            return 0;
        if (code[0] == 0 && code[1] == RLE_END_OF_ROW) {
            x = 0;
            y++;
        } else if (code[0] == 0 && code[1] == RLE_MOVE) {
            if (input_read(bmp->input, code, sizeof code) < 0)
                return -1;
            x += code[0];
            y += code[1];
        } else if (y >= bmp->height) {
            return fail("found a damaged BMP: it has more rows than its header says");
        } else if (read_run(bmp, code, row_of(bmp, bitmap, y), &x) < 0) {
            return -1;
        }
    }
}

/* Reads an embedded profile, if it comes next or later but before `limit`. A profile that is only
 * named by a path is never opened. */
static int read_profile(const struct bmp *bmp, uint64_t limit, struct bitmap *bitmap)
{
    uint64_t offset = BMP_FILE_HEADER_SIZE + (uint64_t)field(bmp, BMP_PROFILE_OFFSET);
    struct buffer *profile = &bitmap->scratch;

    if (field(bmp, BMP_COLOR_SPACE) != BMP_SPACE_EMBEDDED || offset < position_of(bmp) ||
        offset >= limit)
        return 0;
    profile->size = 0;
    if (skip_to(bmp, offset) < 0 ||
        input_append(bmp->input, field(bmp, BMP_PROFILE_SIZE), profile) < 0)
        return -1;
    return decoded_set_profile(bitmap, profile->data, profile->size);
}

int bmp_decode(struct input *input, const struct read_options *options, struct bitmap *bitmap)
{
    struct bmp bmp = {.input = input, .start = input->position};

    (void)options;
    if (read_header(&bmp) < 0 || (bmp.bits <= 8 ? read_palette(&bmp) : read_masks(&bmp)) < 0)
        return -1;

    bool has_runs = bmp.compression == BMP_RLE8 || bmp.compression == BMP_RLE4;
    uint64_t most_per_byte = has_runs ? RLE_MOST_PIXELS_PER_BYTE : size_div_up(8, bmp.bits);
    if (bitmap_prepare(bitmap, input, bmp.width, bmp.height, bmp.channels, DTYPE_U8,
                       most_per_byte) < 0 ||
        read_profile(&bmp, bmp.data_offset, bitmap) < 0 || skip_to(&bmp, bmp.data_offset) < 0 ||
        (has_runs ? read_runs(&bmp, bitmap) : read_rows(&bmp, bitmap)) < 0)
        return -1;
    /* Without masks the fourth byte is unused, but some programs store alpha in it. */
    if (bmp.compression == BMP_UNCOMPRESSED) {
        decoded_drop_alpha_if(bitmap, 0);
        decoded_drop_alpha_if(bitmap, UINT8_MAX);
    }
    return read_profile(&bmp, UINT64_MAX, bitmap);
}
