/* The file of --labels: a line for each row, or a manifest, whose sources are the labels. */
#ifndef OP_SEARCH_LABEL_FILE_H
#define OP_SEARCH_LABEL_FILE_H

#include "stream/row_labels.h"

/* Set the first two members, and leave the rest zero. Without a path, the calls do nothing. */
struct label_file {
    const char *path;
    const char *encoding; /* or NULL */

    struct row_labels *labels; /* once it has been loaded */
    uint64_t count;            /* without the empty lines at the end */
    uint64_t empty_lines;      /* there, which may or may not be labels */
    uint64_t hash;
};

/* Does nothing the second time. Errors name the file. */
MUST_CHECK int label_file_load(struct label_file *file);

/* Fails unless there is a label for each of so many rows, and if those are `all`, no more. `what`
 * is the plural of what a row is. */
MUST_CHECK int label_file_check(const struct label_file *file, uint64_t rows, bool all,
                                const char *what);

void label_file_free(struct label_file *file);

#endif
