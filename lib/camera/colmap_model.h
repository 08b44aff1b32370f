/* What COLMAP's text and binary files hold: lenses, and the pose of each image.
 *
 * The files rigs and frames are not needed, because COLMAP writes each image's whole pose too. */
#ifndef CAMERA_COLMAP_MODEL_H
#define CAMERA_COLMAP_MODEL_H

#include "camera/rig.h"
#include "camera/words.h"

enum {
    COLMAP_MOST_PARAMETERS = 16
};

/* The parameters are one or two focal lengths, the principal point, and the terms. */
struct colmap_lens_type {
    const char *name;
    unsigned focal_lengths; /* 0 for a type that we cannot represent */
    bool fisheye;
    const char *terms; /* for each, its index among OpenCV's coefficients, or - if it has none */
};

struct colmap_shot {
    double number;
    double quaternion[4];
    double translation[3];
    double lens_number;
    struct words image; /* borrowed, as is the path */
    const char *path;   /* of its file */
    size_t line;        /* 0 in a binary file */
};

/* All zero is empty. Free `lenses`. */
struct colmap_model {
    struct buffer lenses;
    struct colmap_shot shots[RIG_MAX_CAMERAS];
    size_t shot_count;
};

/* These fail for a type that we cannot represent. */
MUST_CHECK const struct colmap_lens_type *colmap_type_named(struct words name);
MUST_CHECK const struct colmap_lens_type *colmap_type_numbered(uint64_t number);

size_t colmap_parameter_count(const struct colmap_lens_type *type);

/* `values` are the width, the height and the parameters. */
MUST_CHECK int colmap_add_lens(struct colmap_model *model, double number,
                               const struct colmap_lens_type *type, const double *values);
MUST_CHECK int colmap_add_shot(struct colmap_model *model, struct colmap_shot shot);

/* Each shot becomes a camera. For lenses alone there may be none: each lens is then a camera,
 * named by its number. */
MUST_CHECK int colmap_to_rig(const struct colmap_model *model, struct rig *rig);

#endif
