/* Records as images: pixel formats, planes and colour tags. See "Images" in tsr(5). */
#ifndef STREAM_IMAGE_H
#define STREAM_IMAGE_H

#include "stream/record.h"

enum {
    IMAGE_MAX_PLANES = 3,
    IMAGE_MAX_SIDE = 1 << 24
};

struct pixfmt {
    const char *name;
    unsigned channels; /* of the first plane, interleaved */
    unsigned planes;   /* 1 is packed; 2 is luma, then Cb and Cr interleaved; 3 is Y, Cb, Cr */
    unsigned shift_x;  /* log2 of the luma samples to one chroma sample */
    unsigned shift_y;
    unsigned depth; /* the low bits in use; 0 if that is all that the record's type has */
    bool has_alpha; /* the last channel, not premultiplied */
    bool is_bgr;
};

/* NULL if there is none of that name, or of that layout. */
const struct pixfmt *pixfmt_named(const char *name);
const struct pixfmt *pixfmt_planar(unsigned shift_x, unsigned shift_y, unsigned depth);

/* Grey, grey and alpha, RGB or RGBA, for 1 to 4 channels. */
const struct pixfmt *pixfmt_packed(unsigned channels);

/* The first value of each means that the record does not say. */
enum color_matrix {
    MATRIX_UNTAGGED,
    MATRIX_601,
    MATRIX_709,
    MATRIX_2020
};
enum color_range {
    RANGE_UNTAGGED,
    RANGE_LIMITED,
    RANGE_FULL
};
enum chroma_siting {
    SITING_UNTAGGED,
    SITING_CENTER,
    SITING_LEFT,
    SITING_TOP_LEFT
};

struct image {
    const struct pixfmt *pixfmt;
    enum dtype dtype;
    size_t width;
    size_t height;
    bool channel_axis; /* a packed image of one channel is [H,W,1], not [H,W] */
    enum color_matrix matrix;
    enum color_range range;
    enum chroma_siting siting;
};

struct plane {
    size_t offset; /* bytes into the payload; rows follow one another without padding */
    size_t width;
    size_t height;
    unsigned channels;
};

/* Reads a record as an image, or says why it is none. The record must not be open. */
MUST_CHECK int image_from_record(const struct record *record, struct image *image);

/* Sets type and shape, and the tags axes, pixfmt, size, matrix, range and siting. Drops those on
 * rows, columns and grids, and leaves all others. */
MUST_CHECK int image_to_record(const struct image *image, struct record *record);

struct plane image_plane(const struct image *image, unsigned index);
size_t image_size(const struct image *image); /* bytes */
size_t image_row_size(const struct image *image, unsigned plane);
bool image_equal(const struct image *a, const struct image *b);
bool image_is_yuv(const struct image *image);
bool image_is_gray(const struct image *image); /* with or without alpha */

/* Removes the tags primaries, transfer, mastering-display and content-light. */
void image_drop_colorimetry(struct tags *tags);

/* These are for those four tags and icc. */
void image_drop_colors(struct tags *tags);
MUST_CHECK int image_adopt_colors(struct tags *tags, const struct tags *from);

/* The bits of a sample that are in use, or 0 for floats. */
unsigned image_depth(const struct image *image);

/* What the tags say of YUV or else what is usual: BT.709 above 576 lines and BT.601 up to them;
 * chroma on the left for 4:2:2 and in the centre for the others. */
enum color_matrix image_matrix(const struct image *image);
enum chroma_siting image_siting(const struct image *image);

/* Updates the `view` tag, given that pixel edge (x,y) of the new image lies at
 * (left + x * step_x, top + y * step_y) of the old one, which is `width` by `height`. */
MUST_CHECK int image_move_view(struct tags *tags, size_t width, size_t height, double left,
                               double top, double step_x, double step_y);

/* Sets the pixel aspect that results from scaling the two axes differently on request. */
MUST_CHECK int image_set_stretched(struct tags *tags, const int64_t aspect[2]);

#endif
