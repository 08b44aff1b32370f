/* The stored elements of a sparse result that do not come in the order of their offsets. */
#ifndef OP_SCATTER_H
#define OP_SCATTER_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/dtype.h"

struct scattered {
    uint64_t offset; /* in elements */
    unsigned char value[DTYPE_MAX_SIZE];
};

/* All zero is empty. */
struct scatter {
    struct buffer elements;
};

static inline size_t scatter_count(const struct scatter *scatter)
{
    return scatter->elements.size / sizeof(struct scattered);
}

static inline const struct scattered *scatter_elements(const struct scatter *scatter)
{
    return (const void *)scatter->elements.data;
}

/* No offset may come twice. */
MUST_CHECK int scatter_add(struct scatter *scatter, uint64_t offset, const void *value,
                           size_t element_size);

/* By ascending offset. */
void scatter_sort(struct scatter *scatter);

/* Keeps the memory. */
void scatter_clear(struct scatter *scatter);
void scatter_free(struct scatter *scatter);

#endif
