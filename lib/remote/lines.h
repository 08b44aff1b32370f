/* Reads small configuration files: host files, ssh_config and known_hosts. */
#ifndef REMOTE_LINES_H
#define REMOTE_LINES_H

#include "base/buffer.h"
#include "base/size.h"

#define LINES_LARGEST_FILE (64 * MIB)

/* The whole of a file, without a byte-order mark and with every line ended by "\n" alone. Release
 * it with free(). */
MUST_CHECK char *lines_load(const char *path);

/* Splits the next word off a line, in place, and removes its quotes. NULL at the end of the line or
 * at a comment. */
char *lines_next_word(char **line);

/* Drops the blanks at both ends, in place. */
char *lines_trim(char *text);

#endif
