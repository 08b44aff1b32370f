/* What the reader and the writer of safetensors, and the reader of a sharded model, share. */
#ifndef FORMAT_SAFETENSORS_H
#define FORMAT_SAFETENSORS_H

#include "base/json.h"
#include "format/format.h"
#include "format/tensor_choice.h"

#define SAFETENSORS_METADATA "__metadata__"

enum {
    SAFETENSORS_MAX_HEADER = 100000000, /* the format's own limit */
    SAFETENSORS_LENGTH_SIZE = 8
};

extern const char *const safetensors_type_names[DTYPE_COUNT];
extern const struct writer_ops safetensors_writer;

/* Opens one file of a sharded model, which must have all the tensors that are keys of `names`, and
 * gives those that are chosen. It borrows both, and does not finish the choice. Errors name the
 * file. */
MUST_CHECK struct source *safetensors_open_shard(const char *path, json_t *names,
                                                 struct tensor_choice *choice);

#endif
