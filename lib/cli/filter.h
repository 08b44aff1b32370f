/* The shared main loop. */
#ifndef CLI_FILTER_H
#define CLI_FILTER_H

#include "cli/cli.h"

/* Gives each record of the input to the tool, and makes each shard a run of its own. */
MUST_CHECK int filter_run(const struct cli_tool *tool, struct cli_run *run);

#endif
