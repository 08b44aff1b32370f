/* Shared libraries that are loaded on first use. */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

#include <stdatomic.h>

#include "base/error.h"

struct library_symbol {
    const char *name;
    void *pointer; /* the address of a function pointer */
};

/* A table of functions is a struct with a LIBRARY_POINTER for each, and an array with a
 * LIBRARY_SYMBOL. If a header's macro renames a function, as from cuMemAlloc to cuMemAlloc_v2, the
 * new name is looked up. */
#define LIBRARY_QUOTED(text) #text
#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_SYMBOL(table, function) {LIBRARY_QUOTED(function), &(table).function},

struct library {
    const struct library_symbol *symbols; /* ends with {0} */
    const char *variable;                 /* an environment variable that may name the file */
    int (*start)(void);                   /* runs once the pointers are set, and loads no other */
    atomic_bool loaded;
};

/* The value of an environment variable that names another library file, or NULL. */
const char *library_override(const char *variable);

/* Unless an earlier call has succeeded: loads the override or else `file`, sets the pointers, and
 * calls `start` if there is one. The library then stays for the life of the process. Safe from any
 * thread. The error is ERROR_RESOURCE, as no input is at fault. */
MUST_CHECK int library_load(struct library *library, const char *file);

#endif
