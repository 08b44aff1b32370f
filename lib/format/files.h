/* All the operands of a tool as one source. The operands and the options must outlive it. */
#ifndef FORMAT_FILES_H
#define FORMAT_FILES_H

#include "format/format.h"

/* Takes them in turn, opening each when it is reached. */
MUST_CHECK struct source *files_in_turn(char *const *operands, size_t count,
                                        const struct read_options *options);

/* Takes them frame by frame, always from the one whose next frame number is lowest. Each operand is
 * a camera: records without them get its stem as `camera`, and their count as `frame`. A single
 * operand is left as it is. */
MUST_CHECK struct source *files_interleaved(char *const *operands, size_t count,
                                            const struct read_options *options);

#endif
