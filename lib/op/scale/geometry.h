/* The size of a scaled image, and where its pixels lie in the input. */
#ifndef OP_SCALE_GEOMETRY_H
#define OP_SCALE_GEOMETRY_H

#include "kernels/scale/resample.h"
#include "stream/image.h"

struct extent {
    uint64_t width;
    uint64_t height;
};

/* At most one of the first five is not 0. */
struct scale_options {
    struct extent size; /* a side of 0 follows from the other */
    struct extent fit;  /* a side of 0 has no limit */
    struct extent fill;
    double factor;
    uint64_t short_side;
    struct extent crop; /* of the scaled image; 0 by 0 for all of it */
    enum filter filter;
};

/* One direction of one plane of the result: padding, the outputs of an axis, and padding again. */
struct side {
    struct resample_axis axis;
    size_t padding; /* before the outputs */
    size_t length;  /* of all three */
};

struct geometry {
    struct side x;
    struct side y;
};

/* Reads "640x480", "640x" or "x480". Failure is a usage error. */
MUST_CHECK int extent_parse(const char *text, struct extent *extent);

/* Of luma or packed pixels. It depends on the tags `aspect` and `field-order`. */
struct geometry geometry_of(const struct scale_options *options, const struct image *in,
                            const struct tags *tags);
struct geometry geometry_of_chroma(struct geometry luma, const struct image *in);

/* Whether the outputs are copies of consecutive inputs. */
bool axis_only_crops(const struct resample_axis *axis);
bool geometry_equal(const struct geometry *a, const struct geometry *b);

/* Turns the input's `aspect`, `field-order` and `view` into the result's. */
MUST_CHECK int geometry_update_tags(const struct scale_options *options, const struct image *in,
                                    struct tags *tags);

#endif
