/* Which of a file's named tensors to give: the NAME of FILE:NAME, or else all that can be read. */
#ifndef FORMAT_TENSOR_CHOICE_H
#define FORMAT_TENSOR_CHOICE_H

#include "base/error.h"
#include "base/text.h"

/* All zero but `wanted` is ready. */
struct tensor_choice {
    const char *wanted; /* or NULL for all */
    size_t chosen;
    size_t unreadable;   /* of those */
    struct phrase cause; /* for the first of them */
    struct phrase names; /* of the others, as far as they fit */
};

/* Whether the tensor of this name is chosen. Call it once for each. */
bool tensor_choice_includes(struct tensor_choice *choice, const char *name);

/* For a chosen tensor whose type or shape no record can have, as the last error says. Fails if it
 * was asked for by name; otherwise the caller passes over it. */
MUST_CHECK int tensor_choice_skip(struct tensor_choice *choice, const char *name);

/* Fails if the wanted tensor was not there, or if all were skipped. Warns if some were. */
MUST_CHECK int tensor_choice_finish(const struct tensor_choice *choice, const char *file);

#endif
