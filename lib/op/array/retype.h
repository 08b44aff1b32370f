/* Converts values by the rules of --dtype: see step_dtype in steps.h. */
#ifndef OP_RETYPE_H
#define OP_RETYPE_H

#include <stdatomic.h>

#include "base/cpu.h"
#include "stream/record.h"

/* Set the first three members, and leave the rest zero. */
struct retyping {
    enum dtype to;
    bool saturate;
    enum isa isa;

    enum dtype from;
    bool has_pixels;
    const char *name;
    atomic_bool warned;
};

/* Prepares for the values of a record, and gives it the new type. `name` is borrowed, for warnings.
 */
void retyping_start(struct retyping *retyping, struct record *record, const char *name);

/* Returns `count`, or the index of a value that does not fit and may not saturate. Safe from
 * several threads at once. */
size_t retyping_convert(struct retyping *retyping, void *out, const void *in, size_t count);

/* Sets the error for that value, and returns -1. */
int retyping_fail(const struct retyping *retyping, struct phrase element);

#endif
