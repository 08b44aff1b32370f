/* The checksum of all that a source gives, however its payloads are divided. */
#ifndef OP_INPUT_CHECKSUM_H
#define OP_INPUT_CHECKSUM_H

#include "stream/source.h"

/* A step that changes nothing, but reads even what is skipped, and folds it into *checksum. Owns
 * `in`, which may be NULL after a failure. */
MUST_CHECK struct source *input_checksum_step(struct source *in, uint32_t *checksum);

#endif
