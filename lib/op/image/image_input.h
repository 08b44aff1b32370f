/* The payload of a picture, in one piece of address space but only partly in memory. */
#ifndef OP_PICTURE_INPUT_H
#define OP_PICTURE_INPUT_H

#include "kernels/color/colormap.h"
#include "kernels/common/span.h"
#include "stream/source.h"

/* All zero is ready for use. It keeps its memory from one picture to the next. */
struct picture_input {
    struct block block; /* its size is what has come so far; its data never moves */
    size_t size;
};

/* Takes on the current record. What lies in a file is all there at once. */
MUST_CHECK int picture_input_open(struct picture_input *input, struct source *source);

/* Reads on until the first `size` bytes are there. Other threads may use those that were. At the
 * full size it also checks that the payload ends well. */
MUST_CHECK int picture_input_need(struct picture_input *input, struct source *source, size_t size);

/* Maps in the pages of these bytes, as a prefetch instruction would not. */
void picture_input_prefetch(const struct picture_input *input, struct span bytes);

/* Says that nothing will read these bytes again. A very large picture gives their memory back.
 * Returns how many of them, from the first, need not be named again. */
size_t picture_input_release(const struct picture_input *input, struct span bytes);

/* Unmapping a frame takes as long as a tenth of the work on it. So this leaves a mapping in
 * `spent`, for the caller to release where no other thread waits. */
void picture_input_close(struct picture_input *input, struct block *spent);

/* The least and greatest finite element of a payload that is all there. */
struct limits picture_input_limits(const struct picture_input *input, enum isa isa,
                                   enum dtype dtype);

#endif
