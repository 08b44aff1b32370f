/* Identifies a version of tshard's input files without reading all of them. */
#ifndef OP_INPUT_FILES_H
#define OP_INPUT_FILES_H

#include <stddef.h>

#include "format/format.h"
#include "stream/shard.h"

struct input_files {
    bool has_pipe;    /* some operand is no file or folder, and is left out of the hashes */
    uint64_t samples; /* a hash of sizes and sampled blocks, the same for equal copies */
    int64_t state[SHARD_INPUT_PAIRS][2]; /* which files they are and their times, as in a shard */
};

/* An operand that cannot be opened is left out: reading it will report the error. */
MUST_CHECK int input_files_examine(struct input_files *files, char *const *operands, size_t count,
                                   const struct read_options *options);

/* The same, but it reads no samples. */
MUST_CHECK int input_files_examine_state(struct input_files *files, char *const *operands,
                                         size_t count, const struct read_options *options);

#endif
