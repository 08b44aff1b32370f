/* --skip-bad: finding a bad file before any of it is used, and going on without it. */
#ifndef IO_SKIP_BAD_H
#define IO_SKIP_BAD_H

#include "format/format.h"

/* As operand_open, but with --skip-bad a regular file is first read through, so that none of a bad
 * one is passed on. Among images, it is bad if it holds anything else. */
MUST_CHECK struct source *operand_open_checked(const char *text,
                                               const struct read_options *options);

/* For a file that has failed before any of it was passed on: with --skip-bad, turns the last error
 * into a warning and returns 0. */
MUST_CHECK int skip_bad_file(const struct read_options *options);

#endif
