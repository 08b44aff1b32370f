/* The line with which a tool that fails ends its output: see "Pipes" in tsr(5). */
#ifndef STREAM_FAILURE_LINE_H
#define STREAM_FAILURE_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* The quote that is never closed stops readers of CSV, and the control character stops our own
 * readers. It is shorter than a block's header, so a stream that ends with it reads as cut off. */
#define FAILURE_LINE "\"\x18tensorutils: a tool failed, so this output is incomplete\n"
#define FAILURE_LINE_SIZE (sizeof FAILURE_LINE - 1)

/* What a reader says on finding it. */
#define FAILURE_CAUSE "a program before this one failed"

static inline bool has_failure_line(const void *bytes, size_t size)
{
    return size >= FAILURE_LINE_SIZE && memmem(bytes, size, FAILURE_LINE, FAILURE_LINE_SIZE);
}

#endif
