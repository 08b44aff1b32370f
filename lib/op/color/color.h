/* Images in another pixel format or in sRGB, and arrays as images. */
#ifndef OP_COLOR_COLOR_H
#define OP_COLOR_COLOR_H

#include "format/image/background.h"
#include "op/image/image_filter.h"

/* What a name such as rgb or rgb48 stands for. */
struct sample_format {
    const struct pixfmt *pixfmt;
    enum dtype dtype;
};

/* Failure is a usage error. */
MUST_CHECK int sample_format_parse(const char *text, struct sample_format *format);

struct color_options {
    struct sample_format format; /* may be left out with the next, or with a colour map */
    bool to_srgb;
    struct background background;

    /* These describe a YUV result, and then the input too where that has no tag. For any other
     * result they describe the input, whatever its tags. */
    enum color_matrix matrix;
    enum color_range range;
    enum chroma_siting siting;

    /* These describe the input in any case. */
    enum color_matrix from_matrix;
    enum color_range from_range;

    bool nearest_chroma;
    enum colormap colormap;
    struct limits limits; /* if they are equal, each array's own are taken */
};

struct colorer;

MUST_CHECK struct colorer *colorer_new(struct engine *engine, const struct color_options *options);
void colorer_free(struct colorer *colorer);

/* Refuses shards of rows unless each row of the result depends on one row of the input alone. */
MUST_CHECK int colorer_mark(const struct colorer *colorer, const struct shard *shard);

/* As images_run. */
MUST_CHECK int colorer_run(struct colorer *colorer, struct source *in, struct sink *out);

#endif
