/* All the files that our own tools can read, given their arguments. */
#ifndef REMOTE_TOOL_INPUTS_H
#define REMOTE_TOOL_INPUTS_H

#include "remote/plan.h"
#include "remote/side_inputs.h"
#include "remote/tool_words.h"

/* Adds those on this machine to `inputs`, or says there why it cannot. Appends to `host_paths`,
 * each with a NUL, the paths at which another host would find a file that was not sent to it. */
MUST_CHECK int tool_inputs_find(const struct tool_words *tools, const struct plan *plan,
                                struct side_inputs *inputs, struct buffer *host_paths);

#endif
