/* The steps from one image to another of the same size, for icolor and for writers.
 *
 * The last step is a change of pixel format, which the caller runs on a device of its choice. If
 * colours change or alpha is composited, earlier steps do that to a packed copy of the rows. */
#ifndef FORMAT_COLOR_STEPS_H
#define FORMAT_COLOR_STEPS_H

#include "format/color/srgb_transform.h"
#include "format/image/background.h"
#include "kernels/color/recolor.h"

struct color_request {
    struct image in; /* YUV on either side states its matrix, range and siting */
    struct image out;
    struct color_space space; /* of `in` */
    bool to_srgb;
    struct background background;
    enum color_matrix gray_matrix; /* the weights for grey that is made of RGB */
    bool nearest_chroma;
    enum colormap colormap;
};

/* Whether the result cannot stay in the input's space: its profile would no longer suit it, or
 * HDR or linear light would have 8 bits. */
bool color_request_needs_srgb(const struct color_request *request);

/* The matrix for a result in YUV, if nothing else chooses it: the input's, unless its colours
 * change; or else the one that is usual for the primaries or the height. */
enum color_matrix color_request_matrix(const struct color_request *request);

struct color_steps {
    struct recolor_problem last;

    struct image in;
    struct image packed; /* what `last` reads; without a pixfmt if that is the input */
    bool checks_floats;
    bool unpacks;
    struct conversion first;
    struct srgb_transform *transform;
    bool composites;
    float background[3];
};

/* Keeps no pointer into the request. Free the steps even if this fails. */
MUST_CHECK int color_steps_init(struct color_steps *steps, const struct color_request *request);
void color_steps_free(struct color_steps *steps);

/* The bytes that the steps read and write on the way, for the whole image. */
size_t color_steps_scratch_size(const struct color_steps *steps);

/* The rows of an input plane that these rows of the result may depend on. */
struct span color_steps_reach(const struct color_steps *steps, unsigned plane, struct span rows);

/* Takes a job whose input is the image, runs all steps but the last, and leaves the job for that
 * one. Fails for floats that cannot be meant to go from 0 to 1. Any thread may call it, with its
 * own `scratch`. */
MUST_CHECK int color_steps_prepare(const struct color_steps *steps, enum isa isa,
                                   struct recolor_job *job, struct buffer *scratch);

#endif
