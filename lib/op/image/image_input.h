/* The payload of an image, in one piece of address space but only partly in memory. */
#ifndef OP_IMAGE_INPUT_H
#define OP_IMAGE_INPUT_H

#include "kernels/color/colormap.h"
#include "kernels/common/span.h"
#include "stream/source.h"

/* All zero is ready for use. It keeps its memory from one image to the next. */
struct image_input {
    struct block block; /* its size is what has come so far; its data never moves */
    size_t size;
};

/* Takes on the current record. What lies in a file is all there at once. */
MUST_CHECK int image_input_open(struct image_input *input, struct source *source);

/* Reads on until the first `size` bytes are there. Other threads may use those that were. At the
 * full size it also checks that the payload ends well. */
MUST_CHECK int image_input_need(struct image_input *input, struct source *source, size_t size);

/* Maps in the pages of these bytes, as a prefetch instruction would not. */
void image_input_prefetch(const struct image_input *input, struct span bytes);

/* Says that nothing will read these bytes again. A very large image gives their memory back.
 * Returns how many of them, from the first, need not be named again. */
size_t image_input_release(const struct image_input *input, struct span bytes);

/* Unmapping a frame takes as long as a tenth of the work on it. So this leaves a mapping in
 * `spent`, for the caller to release where no other thread waits. */
void image_input_close(struct image_input *input, struct block *spent);

/* The least and greatest finite element of a payload that is all there. */
struct limits image_input_limits(const struct image_input *input, enum isa isa, enum dtype dtype);

#endif
