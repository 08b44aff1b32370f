/* Lines on standard error. Each begins with the tool's name and has no control characters. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include "base/error.h"

/* Also sends the library's warnings here, and makes `stdout` wait for a non-blocking pipe. That
 * leaves it without a fileno(). */
void message_set_up(const char *tool_name);

void message_error(const struct error *error);
void message_note(const char *text);

/* Draws a line that the next status or message overwrites. "" erases it. */
void message_status(const char *text);

/* Flushes what has been printed to stdout, and fails if any of it was lost. */
MUST_CHECK int message_flush_output(void);

#endif
