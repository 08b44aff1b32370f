/* A whole still picture in memory, on its way from a file or to one. */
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
struct picture {
    struct image image; /* grey or RGB, with or without alpha; u8 or u16 */
    struct buffer pixels;
    struct buffer scratch; /* for the codec */
    struct attachments attachments;
};

/* What a format of stills has, besides its reader and writer. Any thread may call these. */
struct codec {
    bool holds_alpha;
    bool holds_u16;
    bool allows_trailer; /* unrelated bytes may follow the picture */

    /* Reads one picture, and no more of the input. */
    int (*decode)(struct input *input, struct picture *picture);

    /* May change the pixels. */
    int (*encode)(struct picture *picture, const struct write_options *options,
                  struct output *output);
};

/* For a decoder: describes the picture and makes room for its pixels. It fails at once if the rest
 * of the input is too short for them even at `most_per_byte`, the best that the format can do. */
MUST_CHECK int picture_prepare(struct picture *picture, struct input *input, uint64_t width,
                               uint64_t height, unsigned channels, enum dtype dtype,
                               uint64_t most_per_byte);

size_t picture_pixel_size(const struct picture *picture);

/* Undoes an EXIF orientation. Values other than 2 to 8 change nothing. */
MUST_CHECK int picture_set_upright(struct picture *picture, uint32_t orientation);

/* For a format of stills, before and after a record is appended to the pixels. They fail if the
 * format cannot hold it. */
MUST_CHECK int picture_begin(struct picture *picture, const struct record *record,
                             const struct format *format);
MUST_CHECK int picture_end(struct picture *picture, const struct record *record,
                           const struct format *format);

void picture_free(struct picture *picture);

#endif
