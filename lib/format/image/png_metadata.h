/* The chunks of a PNG that say how its pixels are shown. */
#ifndef FORMAT_PNG_METADATA_H
#define FORMAT_PNG_METADATA_H

#include "format/image/bitmap.h"
#include "format/image/cicp.h"

/* All zero is a file without any. */
struct png_metadata {
    uint32_t orientation;
    uint32_t density[2]; /* across and down, if pHYs gives them as a bare ratio */
    struct cicp cicp;
    bool is_narrow_range;
    struct buffer iccp; /* the chunk's data */
    bool is_srgb;
    double gamma; /* as stored, 0.45455 for a display's 2.2; or 0 */
    bool has_chromaticities;
    double chromaticities[4][2]; /* x and y of red, green, blue and white */
    bool has_mastering_display;
    double mastering_display[10];
    bool has_content_light;
    int64_t content_light[2];
};

/* Takes any chunk, and passes over those that it does not know or that are malformed. */
MUST_CHECK int png_metadata_keep(struct png_metadata *metadata, const char *name,
                                 const unsigned char *data, size_t size);

/* Sets a decoded image upright and tags it. `file` is for warnings. */
MUST_CHECK int png_metadata_apply(const struct png_metadata *metadata, struct bitmap *bitmap,
                                  const char *file);

void png_metadata_free(struct png_metadata *metadata);

typedef void png_chunk_writer(void *context, const char *name, const unsigned char *data,
                              size_t size);

/* Writes the chunks that describe the colours of a bitmap. `write` need not return. */
MUST_CHECK int png_metadata_write(struct bitmap *bitmap, png_chunk_writer *write, void *context);

#endif
