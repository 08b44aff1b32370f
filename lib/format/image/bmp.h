/* The layout of BMP, for its decoder and its encoder. */
#ifndef FORMAT_BMP_H
#define FORMAT_BMP_H

#include "format/image/bitmap.h"

/* The file header, and offsets in it. */
enum {
    BMP_FILE_HEADER_SIZE = 14,
    BMP_FILE_SIZE = 2,
    BMP_DATA_OFFSET = 10
};

/* Sizes of the information header that follows it, and offsets in all but the core header. */
enum {
    BMP_CORE_SIZE = 12,
    BMP_INFO_SIZE = 40,
    BMP_V5_SIZE = 124,

    BMP_WIDTH = 4,
    BMP_HEIGHT = 8,
    BMP_PLANES = 12,
    BMP_BITS = 14,
    BMP_COMPRESSION = 16,
    BMP_DATA_SIZE = 20,
    BMP_DENSITY_X = 24,
    BMP_DENSITY_Y = 28,
    BMP_COLORS = 32,
    BMP_MASKS = 40,
    BMP_COLOR_SPACE = 56,
    BMP_PROFILE_OFFSET = 112,
    BMP_PROFILE_SIZE = 116
};

enum bmp_compression {
    BMP_UNCOMPRESSED = 0,
    BMP_RLE8 = 1,
    BMP_RLE4 = 2,
    BMP_BITFIELDS = 3,
    BMP_ALPHA_BITFIELDS = 6
};

enum {
    BMP_SPACE_SRGB = 's' << 24 | 'R' << 16 | 'G' << 8 | 'B',
    BMP_SPACE_EMBEDDED = 'M' << 24 | 'B' << 16 | 'E' << 8 | 'D'
};

/* The `decode` of its codec. */
MUST_CHECK int bmp_decode(struct input *input, const struct read_options *options,
                          struct bitmap *bitmap);

#endif
