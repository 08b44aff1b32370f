/* Finds all the files that tensorutils' tools can read, given their arguments. */
#ifndef CMD_TRUN_TOOL_INPUTS_H
#define CMD_TRUN_TOOL_INPUTS_H

#include "cmd/trun/side_inputs.h"
#include "cmd/trun/tool_words.h"
#include "remote/plan.h"

/* Adds the local ones to `inputs`, or records there why they cannot be known. Appends to
 * `host_paths`, each with a NUL, the paths where another host could read a file that was not
 * sent. */
MUST_CHECK int tool_inputs_find(const struct tool_words *tools, const struct plan *plan,
                                struct side_inputs *inputs, struct buffer *host_paths);

#endif
