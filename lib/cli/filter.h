/* The shared main loop. */
#ifndef CLI_FILTER_H
#define CLI_FILTER_H

#include "cli/cli.h"

/* Passes each input record to the tool, and processes each shard independently. */
MUST_CHECK int filter_run(const struct cli_tool *tool, struct cli_run *run);

#endif
