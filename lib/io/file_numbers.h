/* The numbers in the names of a camera's images, as frame numbers that all cameras share: see
 * "Cameras" in tensorutils-folders(7). */
#ifndef IO_FILE_NUMBERS_H
#define IO_FILE_NUMBERS_H

#include "stream/tags.h"

/* All zero is a camera that is not made of image files. */
struct file_numbers {
    size_t count;     /* of its files */
    bool is_numbered; /* the rest is set only then */
    size_t prefix;    /* the length of what comes before the number in each name */
    int64_t first;
    int64_t last;
    int64_t usual_step;
    int64_t least_step;

    /* Set by file_numbers_agree. A frame is (number - origin) / step. */
    int64_t origin;
    int64_t step;
};

/* Looks at the last part of each path. */
MUST_CHECK int file_numbers_find(struct file_numbers *numbers, char *const *paths, size_t count);

/* Unless every camera of several files is numbered, leaves none of them numbered. Prints a warning
 * if their numbers have nothing to do with each other. */
void file_numbers_agree(struct file_numbers *cameras, size_t count);

/* Sets the tag `frame` from the tag `source`, to `least` at least. */
MUST_CHECK int file_numbers_apply(const struct file_numbers *numbers, int64_t least,
                                  struct tags *tags);

#endif
