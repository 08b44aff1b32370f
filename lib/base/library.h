/* Shared libraries that are loaded on first use. */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

#include "base/error.h"

/* The value of an environment variable that names another library file, or NULL. */
const char *library_override(const char *variable);

/* Loads the file that `variable` names, or else `usual`. `variable` may be NULL. The error is the
 * dynamic linker's. */
MUST_CHECK void *library_open(const char *variable, const char *usual);

/* Sets the function pointer at `function`. */
MUST_CHECK int library_find(void *library, const char *name, void *function);

#endif
