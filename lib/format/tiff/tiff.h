/* TIFF and BigTIFF: the numbers of their specifications, and the two halves of the format. */
#ifndef FORMAT_TIFF_H
#define FORMAT_TIFF_H

#include "format/image/pages.h"

enum tiff_tag {
    TIFF_SUBFILE_TYPE = 254,
    TIFF_WIDTH = 256,
    TIFF_HEIGHT = 257,
    TIFF_BITS_PER_SAMPLE = 258,
    TIFF_COMPRESSION = 259,
    TIFF_PHOTOMETRIC = 262,
    TIFF_DESCRIPTION = 270,
    TIFF_STRIP_OFFSETS = 273,
    TIFF_ORIENTATION = 274,
    TIFF_SAMPLES_PER_PIXEL = 277,
    TIFF_ROWS_PER_STRIP = 278,
    TIFF_STRIP_SIZES = 279,
    TIFF_RESOLUTION_X = 282,
    TIFF_RESOLUTION_Y = 283,
    TIFF_PLANAR_CONFIGURATION = 284,
    TIFF_RESOLUTION_UNIT = 296,
    TIFF_PREDICTOR = 317,
    TIFF_COLOR_MAP = 320,
    TIFF_TILE_WIDTH = 322,
    TIFF_TILE_HEIGHT = 323,
    TIFF_SUBDIRECTORIES = 330,
    TIFF_INK_SET = 332,
    TIFF_EXTRA_SAMPLES = 338,
    TIFF_SAMPLE_FORMAT = 339,
    TIFF_EXIF_DIRECTORY = 34665,
    TIFF_ICC_PROFILE = 34675
};

enum tiff_compression {
    TIFF_UNCOMPRESSED = 1,
    TIFF_LZW = 5,
    TIFF_OLD_JPEG = 6,
    TIFF_JPEG = 7,
    TIFF_DEFLATE = 8,
    TIFF_PACKBITS = 32773,
    TIFF_OLD_DEFLATE = 32946
};

enum tiff_photometric {
    TIFF_WHITE_IS_ZERO = 0,
    TIFF_BLACK_IS_ZERO = 1,
    TIFF_RGB = 2,
    TIFF_PALETTE = 3,
    TIFF_INKS = 5,
    TIFF_YCBCR = 6,
    TIFF_LAB = 8,
    TIFF_LOG_LUMINANCE = 32844,
    TIFF_LOG_LUV = 32845
};

enum tiff_extra_sample {
    TIFF_UNSPECIFIED = 0,
    TIFF_ASSOCIATED_ALPHA = 1,
    TIFF_UNASSOCIATED_ALPHA = 2
};

enum tiff_sample_format {
    TIFF_UNSIGNED = 1,
    TIFF_SIGNED = 2,
    TIFF_FLOAT = 3,
    TIFF_UNTYPED = 4
};

/* The `open_pages` of the format. The input must be a file. */
MUST_CHECK struct pages *tiff_open_pages(struct input *input, const struct read_options *options);

#endif
