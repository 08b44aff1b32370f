/* The options that tools share, with --help, --version and --completion. */
#ifndef CLI_COMMON_H
#define CLI_COMMON_H

#include "cli/cli.h"
#include "io/files_from.h"

struct common_options {
    struct read_options reading;
    struct write_options writing;
    struct engine_options computing;
    bool recursive;
    struct files_from list;
    const char *manifest;
    const char *path;
    const struct format *format;
};

/* As cli_parse, over the tool's options and the common ones. *common is left NULL if --help,
 * --version or --completion has been handled and the tool should exit. */
MUST_CHECK int common_parse(const struct cli_tool *tool, char **arguments, size_t *operand_count,
                            uint64_t *hash, struct common_options **common);

#endif
