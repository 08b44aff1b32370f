/* The files of a sharded model, for code that must know all that an operand opens. */
#ifndef FORMAT_SAFETENSORS_INDEX_H
#define FORMAT_SAFETENSORS_INDEX_H

#include "base/name_list.h"

/* If the regular file `path` is the index of a model, adds the paths of its shards. A file that
 * cannot be read as one adds none, and is no error. */
MUST_CHECK int safetensors_index_files(const char *path, struct name_list *files);

#endif
