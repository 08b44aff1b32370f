/* Temporary storage for bytes, in an unlinked file in $TMPDIR. */
#ifndef STREAM_SPILL_H
#define STREAM_SPILL_H

#include "stream/output.h"

/* All zero is a spill whose file has not been made yet. One thread writes; any may read or discard
 * the ranges that it has finished. */
struct spill {
    struct output output;
    bool opened;
};

struct spill_range {
    uint64_t offset;
    uint64_t size;
};

/* Makes the file, unless that has been done. Then write to spill->output. */
MUST_CHECK int spill_open(struct spill *spill);

/* For a spill of several ranges: call these before and after writing each. */
MUST_CHECK int spill_begin(struct spill *spill, struct spill_range *range);
MUST_CHECK int spill_end(struct spill *spill, struct spill_range *range);

/* The input stays valid after the spill is freed. `name` is for its messages. */
MUST_CHECK struct input *spill_read(const struct spill *spill, struct spill_range range,
                                    const char *name);

/* All that has been written, as an input or copied to an output. */
MUST_CHECK struct input *spill_read_all(struct spill *spill);
MUST_CHECK int spill_replay(struct spill *spill, struct output *output);

/* Moves the rest of an input to a temporary file, and returns that as an input, which can seek.
 * Without a `name` it has that of its folder. */
MUST_CHECK struct input *spill_rest(struct input *input, const char *name);

/* Gives the disk space of a range back. */
void spill_discard(const struct spill *spill, struct spill_range range);

void spill_free(struct spill *spill);

#endif
