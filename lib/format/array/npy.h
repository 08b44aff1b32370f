/* The npy reader, for the members of an npz. */
#ifndef FORMAT_NPY_H
#define FORMAT_NPY_H

#include "format/array/npy_header.h"
#include "stream/source.h"

/* For an input whose first header has been read. Owns `input`, even on failure. */
MUST_CHECK struct source *npy_open_after_header(struct input *input,
                                                const struct npy_header *header);

#endif
