/* Bytes in memory as an input that behaves as a regular file. */
#ifndef STREAM_MEMORY_INPUT_H
#define STREAM_MEMORY_INPUT_H

#include "stream/input.h"

/* Borrows `data`. */
MUST_CHECK struct input *input_of_memory(const void *data, size_t size, const char *name);

#endif
