/* The list of --files-from. */
#ifndef IO_FILES_FROM_H
#define IO_FILES_FROM_H

#include "base/name_list.h"

struct files_from {
    const char *path;     /* or "-" */
    bool null;            /* names end in NUL, not with their line */
    const char *encoding; /* or NULL for any bytes */
};

/* Adds the names as operands, in order. A folder is left out if a file in it is named too, as find
 * names both. Errors name the list. */
MUST_CHECK int files_from_read(const struct files_from *list, struct name_list *names);

#endif
