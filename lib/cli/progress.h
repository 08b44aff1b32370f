/* A progress bar for long work on files, if standard error is a terminal. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "io/folder_options.h"

/* Returns the counter that readers should add their bytes to, or NULL if there will be no bar. The
 * operands must last until progress_stop. */
_Atomic uint64_t *progress_start(char *const *operands, size_t count,
                                 struct folder_options folders);

/* Erases the bar. */
void progress_stop(void);

#endif
