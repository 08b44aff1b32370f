/* A whole still image in memory, on its way from a file or to one. */
#ifndef FORMAT_BITMAP_H
#define FORMAT_BITMAP_H

#include "format/format.h"
#include "stream/image.h"

/* The images that a photo's MPF header lists after the main one: previews, depth and gain maps. */
struct attachments {
    uint32_t count;
    uint32_t sizes[8]; /* of the first ones, in bytes; 0 if unknown */
};

/* All zero is empty. Fill one again and again: it keeps its memory. */
struct bitmap {
    struct image image; /* for a codec: grey or RGB, with or without alpha */
    struct buffer pixels;
    struct tags tags; /* how to show the pixels: icc, primaries, transfer, aspect and the like */
    struct buffer scratch; /* for the codec */
    struct attachments attachments;
};

/* What a format of stills has, besides its reader and writer. Any thread may call these. */
struct codec {
    bool holds_alpha;
    bool holds_u16;
    bool holds_f32;
    bool holds_only_rgb; /* and no grey */
    bool holds_icc;
    bool holds_cicp;     /* the tags primaries and transfer, which it is given for HDR only */
    bool allows_trailer; /* unrelated bytes may follow the image */

    /* Reads one image, and no more of the input. */
    int (*decode)(struct input *input, const struct read_options *options, struct bitmap *bitmap);

    /* Call it through bitmap_encode. It writes what is left in the tags, and may change the pixels.
     */
    int (*encode)(struct bitmap *bitmap, const struct write_options *options,
                  struct output *output);
};

/* For a decoder: describes the image and makes room for its pixels. It fails at once if the rest
 * of the input is too short for them even at `most_per_byte`, the best that the format can do. */
MUST_CHECK int bitmap_prepare(struct bitmap *bitmap, struct input *input, uint64_t width,
                              uint64_t height, unsigned channels, enum dtype dtype,
                              uint64_t most_per_byte);

/* Describes a decoded image in a cleared record. */
MUST_CHECK int bitmap_to_record(const struct bitmap *bitmap, struct record *record);

size_t bitmap_pixel_size(const struct bitmap *bitmap);

/* The ratio of a pixel's width to its height. */
double bitmap_aspect(const struct bitmap *bitmap);

/* Undoes an EXIF orientation, and says so in a tag. Values other than 2 to 8 change nothing. */
MUST_CHECK int bitmap_set_upright(struct bitmap *bitmap, uint32_t orientation);

/* For a format of stills, before and after a record is appended to the pixels. They fail if it is
 * no image that bitmap_convert takes. */
MUST_CHECK int bitmap_begin(struct bitmap *bitmap, const struct record *record,
                            const struct format *format);
MUST_CHECK int bitmap_from_record(struct bitmap *bitmap, const struct record *record,
                                  const struct format *format);

void bitmap_free(struct bitmap *bitmap);

#endif
